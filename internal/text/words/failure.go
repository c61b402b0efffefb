package words

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Unjudged starts the reason of a check that is unknown.
const Unjudged = "it cannot be judged, since it depends on "

// Reason says why a check fails or is unknown, and is empty if it holds.
func Reason(o check.Result) string {
	switch {
	case o.Verdict() == check.Unknown:
		return Unjudged + phrase.And(slices.Compact(slices.Sorted(slices.Values(o.Lacks))))
	case o.Failure == nil:
		return ""
	case o.Check.IsLoss():
		return loss(o.Failure)
	case o.Check == check.SurvivesRollout:
		return dip("the rollout", o.Failure) + rolloutCure(o.Failure)
	case o.Check == check.SurvivesUpgrade:
		return dip("draining the nodes in turn", o.Failure) + upgradeCure(o.Failure)
	}
	return stall(o.Check, o.Failure)
}

func loss(f *check.Failure) string {
	place := placeOf(f.Events[len(f.Events)-1])
	switch {
	case f.Replicas == 1 && f.Needed == 1:
		return "it has one replica, which goes with its " + strings.Fields(place)[0] + "; run two or more"
	case f.Before == 0:
		return "no pod is ready to begin with"
	case f.Left == 0:
		return fmt.Sprintf("losing %s takes every ready pod", place)
	}
	return fmt.Sprintf("losing %s leaves %d of %d pods ready, and %d must be", place, f.Left, f.Replicas, f.Needed)
}

func dip(event string, f *check.Failure) string {
	switch {
	case f.Before == 0:
		return "no pod is ready to begin with"
	case f.Left == 0:
		return event + " can leave no pod ready"
	}
	return fmt.Sprintf("%s can leave %d of %d pods ready, and %d must be", event, f.Left, f.Replicas, f.Needed)
}

func rolloutCure(f *check.Failure) string {
	switch {
	case f.Before < f.Needed:
		return ""
	case f.Excuse == check.Recreate:
		return ": Recreate stops all the old pods first; use RollingUpdate if two revisions can run side by side"
	case f.Excuse == check.TooFewReplicas:
		return ": an old pod goes before a new one is ready; run more replicas"
	}
	return ": the strategy lets that many go before new ones are ready; lower maxUnavailable"
}

func upgradeCure(f *check.Failure) string {
	switch {
	case f.Before < f.Needed:
		return ""
	case f.Excuse == check.TooFewReplicas:
		return ": it has no replica to spare; run more, under a PodDisruptionBudget"
	case f.Budget == "":
		return ": no PodDisruptionBudget makes a drain wait for the replacements"
	}
	return ": the budget " + f.Budget + " lets that many go at once; make it keep more of these pods"
}

func stall(name check.Name, f *check.Failure) string {
	s := f.Status
	what := fmt.Sprintf("%d of %d pods run", s.Ready, max(s.Replicas, s.Ready+s.Pending))
	switch name {
	case check.RollsOut:
		what = fmt.Sprintf("the rollout stalls with %d of %d pods updated", s.Ready-s.Outdated, s.Replicas)
	case check.Drains:
		what = "the drain does not finish"
		if s.Pending > 0 {
			what += ", since a budget waits for a Pending pod"
		}
	case check.Recovers:
		what = fmt.Sprintf("until the nodes are back, %d of %d pods run", s.Ready, s.Replicas)
	default:
	}
	cause := f.Cause
	if f.IsOfAnyPlacement {
		what, cause = "a lost pod is not replaced", actor.Cause{Kind: actor.TerminatingPodIsAwaited}
	}
	why, _ := Cause(cause)
	return strings.TrimSuffix(what+": "+strings.TrimSuffix(why, "."), ": ")
}

// NotProved says which checks held only in a sample, and is empty if there are none.
func NotProved(outcomes []check.Result) string {
	var names []check.Name
	var causes []string
	for _, o := range outcomes {
		if !o.IsSampled() {
			continue
		}
		names = append(names, o.Check)
		switch {
		case o.TakesRolloutsAsModeled:
			causes = append(causes, "its rollouts are not fully modeled")
		case o.NodesComeAndGo:
			causes = append(causes, "its nodes come and go, which no search covers")
		case o.TakesOthersToStay:
			causes = append(causes, "other workloads could take the room")
		default:
			causes = append(causes, "there are too many states to search")
		}
	}
	if len(names) == 0 {
		return ""
	}
	return phrase.And(names) + " held in all that was tried, which is no proof: " +
		phrase.And(slices.Compact(slices.Sorted(slices.Values(causes))))
}

// Doubt says why a check is not guaranteed. It is empty if it is, and if a workload can stay up without it.
func Doubt(w check.Judged, name check.Name) string {
	switch o := w.Outcome(name); {
	case o == nil && name.IsLoss() && !check.Ignores(w.Source, string(name)):
		return string(name) + " was not judged: there are no replicas to survive with"
	case o == nil:
		return ""
	case o.IsSampled():
		return NotProved([]check.Result{*o})
	case o.Verdict() == check.Likely:
		return string(name) + " is only likely: nothing makes the scheduler keep to it"
	default:
		return Reason(*o)
	}
}
