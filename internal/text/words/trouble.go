package words

import (
	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
)

// A Trouble is a cause of failures, as many workloads may share it.
type Trouble struct {
	// ID is stable. Title says what is wrong, and Cure what to do.
	ID, Title, Cure string
	// IsPlain says that it takes no story to see why.
	IsPlain bool
}

const askSuggest = "run topospread suggest for the constraints to write"

var (
	oneReplica = Trouble{
		"one-replica", "one replica, which any drain or loss takes down",
		"run two or more, if the application allows it", true,
	}
	noSpare = Trouble{
		"no-spare-replica", "no replica to spare", "run more, if the application allows it, or demand fewer", false,
	}
	noBudget = Trouble{
		"no-budget", "no PodDisruptionBudget, so a node upgrade can evict every pod at once",
		"add one, as topospread suggest --budgets does", true,
	}
	recreate = Trouble{
		"recreate", "the strategy Recreate stops all pods in each rollout",
		"use RollingUpdate, if two revisions can run side by side", true,
	}
	looseStrategy = Trouble{"loose-strategy", "a rollout can stop too many pods", "lower maxUnavailable", false}
	looseBudget   = Trouble{
		"loose-budget", "a budget lets too many pods go at once",
		"give the pods a budget of their own, with maxUnavailable: 1", false,
	}
	budgetBlocks = Trouble{
		"budget-blocks-drain", "a budget blocks drains",
		"let one budget cover these pods alone, with maxUnavailable: 1", false,
	}
	budgetHoldsJob = Trouble{
		"budget-holds-job", "a budget blocks drains, since it takes in pods that nothing replaces",
		"keep the pods of Jobs, and bare Pods, out of its selector", false,
	}
	unspread = Trouble{"not-spread", "too many pods can be on one node or in one zone", askSuggest, false}
	noNode   = Trouble{"no-node", "pods can stay Pending", askSuggest, false}
	waits    = Trouble{"not-replaced", "lost pods are not replaced while their node or zone is down", askSuggest, false}
	stuck    = Trouble{"stuck", "pods do not start or do not leave", "run topospread suggest for what to change", false}
	unjudged = Trouble{
		"unknown", "it cannot be judged", "add what it depends on to the input, or verify it with --live", false,
	}
)

// Troubles lists them all.
var Troubles = []Trouble{
	budgetBlocks, budgetHoldsJob, noNode, stuck, unspread, looseStrategy, looseBudget, noBudget, recreate, oneReplica,
	noSpare, waits,
	unjudged,
}

// Unknown is the ID of the trouble of a check that cannot be judged.
var Unknown = unjudged.ID

// TroubleOf returns that of an outcome, which is the zero value if it holds.
func TroubleOf(w *inventory.Deployed, o check.Result) Trouble {
	f := o.Failure
	least, _ := w.Counts()
	switch {
	case o.Verdict() == check.Unknown:
		return unjudged
	case f == nil:
		return Trouble{}
	case o.Check == check.Recovers && least == 1 && f.Status.Replicas == 1:
		return oneReplica
	case o.Check == check.Recovers:
		return waits
	case least == 1 && f.Replicas <= 1 && (o.Check.IsOfSurvival() && f.Before > 0 || f.Excuse == check.TooFewReplicas):
		return oneReplica
	case f.Excuse == check.TooFewReplicas:
		return noSpare
	case f.Excuse == check.Recreate:
		return recreate
	case f.Cause.Kind == actor.NoNodeFits, o.Check.IsOfSurvival() && f.Before < f.Needed:
		return noNode
	case o.Check.IsLoss():
		return unspread
	case o.Check == check.SurvivesRollout:
		return looseStrategy
	case o.Check == check.SurvivesUpgrade && f.Budget == "":
		return noBudget
	case o.Check == check.SurvivesUpgrade:
		return looseBudget
	case f.Cause.Kind == actor.BudgetHoldsPods && (!actor.Scales(w.Kind) || f.Cause.Unscalable != ""):
		return budgetHoldsJob
	case f.Cause.Kind == actor.BudgetHoldsPods:
		return budgetBlocks
	}
	return stuck
}
