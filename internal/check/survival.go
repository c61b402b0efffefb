package check

import (
	"fmt"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// This file has what the checks share that demand that enough pods stay ready.

// countPods returns the ready pods and the replicas of a member, with those of the workloads that it survives with.
func (s *scenario) countPods(w *actor.World, member int) (ready, replicas int) {
	for _, other := range s.survivesWith[member] {
		own, wanted := w.Ready(other)
		ready, replicas = ready+own, replicas+wanted
	}
	return ready, replicas
}

// needed returns how many of those pods must stay ready. It is 0 while an autoscaler wants no pods.
func (s *scenario) needed(w *actor.World, member int) int {
	_, replicas := s.countPods(w, member)
	return s.demands[member].Of(replicas)
}

func rateSurvival(v violation) rating {
	_, replicas := v.countPods(v.world, v.member)
	demand := v.demands[v.member]
	if replicas <= demand.Of(replicas) {
		return rateTooFewReplicas(v)
	}
	r := rateByHistory(v)
	if demand.IsInferred && v.left > 0 {
		return rating{Grade: r.Grade, Severity: diag.Warning, Mitigation: InferredMajority}
	}
	return r
}

// rateDip is for a rollout or an upgrade. If the manifest makes it fail every time, inManifest says how.
func rateDip(v violation, inManifest Mitigation) rating {
	r := rateSurvival(v)
	if inManifest != Unmitigated {
		if r.Mitigation != TooFewReplicas {
			r.Mitigation = inManifest
		}
		return rating{Grade: FailsEveryTime, Severity: diag.Warning, Mitigation: r.Mitigation, isWorstPossible: true}
	}
	if r.Mitigation == InferredMajority { // the same number of pods is left in every state
		r.isWorstPossible = true
	}
	return r
}

const noneReady = "no pod is ready to begin with"

// dipReason says how far an event, such as "the rollout", takes the ready pods down. cure is added if that would help.
func dipReason(event string, f *Failure, cure string) string {
	reason := fmt.Sprintf("%s can leave %d of %d pods ready, and %d must be", event, f.Left, f.Replicas, f.Needed)
	switch {
	case f.Before == 0:
		return noneReady
	case f.Left == 0:
		reason = event + " can leave no pod ready"
	}
	if f.Before < f.Needed {
		return reason
	}
	return reason + ": " + cure
}

// survivalTrouble returns the trouble that comes before a check's own: pods that are not ready or have no node, or too
// few replicas.
func survivalTrouble(w *inventory.Deployed, f *Failure, own words.Trouble) words.Trouble {
	least, _ := w.Counts()
	isShortAlready := f.Before < min(f.Needed, f.Replicas)
	switch {
	case f.Status.Unready > 0 && (isShortAlready || f.Mitigation != TooFewReplicas):
		return words.UnreadyPods
	case isShortAlready:
		return pendingTrouble(f.Cause, words.NoNode)
	case least == 1 && f.Replicas <= 1:
		return words.OneReplica
	case f.Mitigation == TooFewReplicas:
		return words.NoSpareReplica
	case f.Cause.Kind == actor.NoNodeFits:
		return pendingTrouble(f.Cause, words.NoNode)
	}
	return own
}
