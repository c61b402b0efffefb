package words

import (
	"slices"

	"github.com/topospread/topospread/internal/text/rule"
)

// A Trouble is a cause of failures, as many workloads may share it.
type Trouble struct {
	// ID is stable. Title says what is wrong, and Cure what to do.
	ID, Title, Cure string
	// IsPlain says that it takes no story to see why.
	IsPlain bool
}

// AskSuggest is the cure of the troubles that other constraints may end.
const AskSuggest = "run topospread suggest for the constraints to write"

// The troubles. Each check says which of them a failure has.
var (
	OneReplica = Trouble{
		"one-replica", "one replica, which any drain or loss takes down",
		"run two or more, if the application allows it", true,
	}
	OneReplicaOnClaim = Trouble{
		"one-replica-on-claim", "one replica on a ReadWriteOnce claim, which any drain or loss takes down",
		"accept that, or give each of several pods its own claim in a StatefulSet, if the application allows it", true,
	}
	RolloutAwaitsClaim = Trouble{
		"rollout-awaits-claim", "a rollout can stall, since the old pod holds the ReadWriteOnce claim",
		"set the strategy Recreate, which stops the old pod first", false,
	}
	BudgetHoldsUnready = Trouble{
		"budget-holds-unready", "a budget blocks drains, since pods are not ready",
		"repair those pods, and give the PodDisruptionBudget unhealthyPodEvictionPolicy: AlwaysAllow", false,
	}
	DoNotDisrupt = Trouble{
		"do-not-disrupt", "karpenter.sh/do-not-disrupt keeps Karpenter from draining the pods' nodes",
		"remove the annotation, and let a PodDisruptionBudget set the pace", true,
	}
	NoSpareReplica = Trouble{
		"no-spare-replica", "no replica to spare", "run more, if the application allows it, or demand fewer", false,
	}
	NoBudget = Trouble{
		"no-budget", "no PodDisruptionBudget, so a node upgrade can evict every pod at once",
		"add a PodDisruptionBudget with maxUnavailable: 1", true,
	}
	Recreate = Trouble{
		"recreate", "the strategy Recreate stops all pods in each rollout",
		"use RollingUpdate, if two revisions can run side by side", true,
	}
	LooseStrategy = Trouble{"loose-strategy", "a rollout can stop too many pods", "lower maxUnavailable", false}
	LooseBudget   = Trouble{
		"loose-budget", "a budget lets too many pods go at once",
		"give the pods a budget of their own, with maxUnavailable: 1", false,
	}
	BudgetBlocksDrain = Trouble{
		"budget-blocks-drain", "a budget blocks drains",
		"let one budget cover these pods alone, with maxUnavailable: 1", false,
	}
	ForcedDrains = Trouble{
		"forced-drains", "an evicted pod finds no node while several are drained, so a budget blocks the upgrade",
		"add nodes where the pods have the fewest, or upgrade one node at a time", false,
	}
	Switchover = Trouble{
		"switchover", "the operator switches over and lets the primary go while other pods are down",
		"drain one node at a time, and wait until all the pods are ready before the next", false,
	}
	BudgetHoldsJob = Trouble{
		"budget-holds-job", "a budget blocks drains, since it takes in pods that nothing replaces",
		"keep the pods of Jobs, and bare Pods, out of its selector", false,
	}
	NotSpread = Trouble{"not-spread", "too many pods can be on one node or in one zone", AskSuggest, false}
	NoNode    = Trouble{"no-node", "pods can stay Pending", AskSuggest, false}
	NoRoom    = Trouble{
		"no-room", "the nodes have no room for a pod", "add nodes, or lower the pods' requests", false,
	}
	HeldByVolume = Trouble{
		"held-by-volume", "a volume holds a pod to nodes that cannot take it",
		"use a StorageClass whose volumes reach other zones, or replicate the data in a StatefulSet", false,
	}
	UnreadyPods = Trouble{
		"unready-pods", "pods are not ready in the cluster", "repair them; kubectl describe pod says why", false,
	}
	ReplicasReset = Trouble{
		"replicas-reset", "each apply resets replicas below the autoscaler's minimum",
		"remove replicas from the manifest", false,
	}
	NotReplaced = Trouble{
		"not-replaced", "lost pods are not replaced while their node or zone is down", AskSuggest, false,
	}
	Stuck = Trouble{
		"stuck", "pods do not start or do not leave", "run topospread suggest for what to change", false,
	}
	WebhookDeadlock = Trouble{
		"webhook-deadlock", "a webhook that fails closed refuses the pods that serve it",
		"leave their namespace out of the webhook's namespaceSelector", false,
	}
	NoReadinessProbe = Trouble{
		rule.NoReadinessProbe, "no readinessProbe, so a pod counts as ready as soon as it starts",
		"give the container that serves a readinessProbe", true,
	}
	LocalTraffic = Trouble{
		rule.LocalTraffic, "the Service has a Local traffic policy, and not every node has a pod",
		"set the policy to Cluster, or run the pods as a DaemonSet", true,
	}
	CannotBeJudged = Trouble{
		"unknown", "it cannot be judged", "add what it depends on to the input, or verify it with --live", false,
	}
)

// Troubles lists them all.
var Troubles = []Trouble{
	WebhookDeadlock,
	BudgetBlocksDrain, BudgetHoldsJob, BudgetHoldsUnready, UnreadyPods, NoRoom, NoNode, RolloutAwaitsClaim, Stuck,
	ReplicasReset, NotSpread, LooseStrategy, LooseBudget, ForcedDrains, Switchover, NoBudget, DoNotDisrupt, Recreate,
	HeldByVolume, OneReplica, OneReplicaOnClaim, NoSpareReplica, NotReplaced,
	LocalTraffic, NoReadinessProbe, CannotBeJudged,
}

// Unknown is the ID of the trouble of a check that cannot be judged.
var Unknown = CannotBeJudged.ID

// Unjudged starts the reason of a check that is unknown.
const Unjudged = "it cannot be judged, since it depends on "

// IsInBudget reports whether the cause lies in a PodDisruptionBudget that exists.
func (t Trouble) IsInBudget() bool {
	inBudget := []string{BudgetBlocksDrain.ID, BudgetHoldsJob.ID, BudgetHoldsUnready.ID, LooseBudget.ID}
	return slices.Contains(inBudget, t.ID)
}
