package check

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// SurvivesRollout holds if enough pods are ready at every moment of a rollout, even if no new pod ever is.
const SurvivesRollout Name = "survives-rollout"

var survivesRolloutCheck = &Property{
	Name:     SurvivesRollout,
	Severity: diag.Error,
	Summary:  "A rollout can take the workload down",
	Doc: "The strategy lets too many old pods go before new ones are ready. " +
		"It is a warning for one replica, and for Recreate.",

	moment:    atEveryStep,
	event:     actor.Rollout,
	appliesTo: hasRollouts,
	survivors: (*scenario).survivorsOfRollout,
	prove:     (*prover).survivesRollout,
	rate: func(v violation) rating {
		if recreates(v.members[v.member]) {
			return rateDip(v, Recreate)
		}
		return rateDip(v, Unmitigated)
	},
	dependsOn: []actor.Aspect{actor.Rollouts},

	addDetails: func(f *Failure, s *scenario, w *actor.World, member int) {
		all, _ := s.countPods(w, member)
		ready, replicas := w.Ready(member)
		stated, resets := s.members[member].AppliedReplicas()
		if resets && all-ready+w.FewestInRollout(member, replicas, ready) >= f.Needed {
			f.ResetsReplicasTo = &stated
		}
	},
	reason: func(f *Failure) string { return dipReason("the rollout", f, rolloutCure(f)) },
	trouble: func(w *inventory.Deployed, f *Failure) words.Trouble {
		if f.ResetsReplicasTo != nil {
			return words.ReplicasReset
		}
		if f.Mitigation == Recreate {
			return words.Recreate
		}
		return survivalTrouble(w, f, words.LooseStrategy)
	},
}

func recreates(w *inventory.Deployed) bool {
	d, isDeployment := w.Typed.(*appsv1.Deployment)
	return isDeployment && d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
}

func rolloutCure(f *Failure) string {
	if f.ResetsReplicasTo != nil {
		return fmt.Sprintf("each apply sets replicas: %d until the autoscaler's next pass; "+
			"remove replicas from the manifest", *f.ResetsReplicasTo)
	}
	switch f.Mitigation {
	case Recreate:
		return "Recreate stops all the old pods first; " +
			f.unlessOnOneClaim("use RollingUpdate if two revisions can run side by side")
	case TooFewReplicas:
		return "an old pod goes before a new one is ready; " + f.unlessOnOneClaim("run more replicas")
	default:
		return "the strategy lets that many go before new ones are ready; lower maxUnavailable"
	}
}

// survivorsOfRollout rolls out one member, while the workloads that it survives with keep their pods.
func (s *scenario) survivorsOfRollout(w *actor.World, member int) int {
	all, _ := s.countPods(w, member)
	ready, replicas := w.Ready(member)
	return all - ready + s.fewestInRollout(member, replicas, ready)
}

// fewestInRollout returns how many of a member's ready pods a rollout keeps. If the manifest resets the replicas, the
// strategy works on those: replicas: 1 with maxUnavailable: 1 keeps none, however many the autoscaler had asked for.
func (s *scenario) fewestInRollout(member, replicas, ready int) int {
	fewest := s.start.FewestInRollout(member, replicas, ready) // the autoscaler may be back before the rollout ends
	if stated, resets := s.members[member].AppliedReplicas(); resets {
		if s.members[member].Kind == workload.StatefulSet { // it keeps its lowest ordinals, even if they are not ready
			ready = max(ready-max(replicas-stated, 0), 0)
		}
		fewest = min(fewest, s.start.FewestInRollout(member, stated, min(ready, stated)))
	}
	return fewest
}

// rollsOutBesideUnreadyPods reports whether a member is a Parallel StatefulSet that cannot spare two pods. Its rollout
// deletes the highest pod without a look at the others, and asks no PodDisruptionBudget.
func (s *scenario) rollsOutBesideUnreadyPods(member int) bool {
	set, isSet := s.members[member].Typed.(*appsv1.StatefulSet)
	least, _ := s.members[member].Counts()
	return isSet && set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement && s.start.UpdatesAll(member) &&
		least-2 < s.demands[member].Of(least)
}

// survivesRollout proves that enough pods stay ready if no new pod ever becomes so. With 4 replicas and maxUnavailable:
// 25%, the controller deletes 1 old pod and then waits, so the floor is 3.
func (p *prover) survivesRollout(member int) bool {
	return p.survives(member, func(m int) floor {
		ready := p.readyAtRest(m)
		if m != member {
			return ready
		}
		return func(replicas int) int { return p.fewestInRollout(m, replicas, ready(replicas)) }
	})
}
