package check

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/words"
)

// This file has what the checks share that fail because pods do not start or do not leave.

// withCause adds to what went wrong the reason why, if that is known.
func withCause(what string, cause actor.Cause) string {
	why, _ := words.Cause(cause)
	if why == "" {
		return what
	}
	return what + ": " + strings.TrimSuffix(why, ".")
}

func stallTrouble(w *inventory.Deployed, f *Failure) words.Trouble {
	least, _ := w.Counts()
	switch {
	case f.HasExclusiveClaim && f.Status.Replicas == 1 && f.Status.IsRollingOut && waitsForClaim(f.Cause):
		return words.RolloutAwaitsClaim
	case f.Mitigation == TooFewReplicas && least == 1:
		return words.OneReplica
	case f.Mitigation == TooFewReplicas:
		return words.NoSpareReplica
	case f.Cause.Kind == actor.NoNodeFits:
		return pendingTrouble(f.Cause, words.NoNode)
	case f.Cause.Kind == actor.BudgetHoldsPods && (!actor.Scales(w.Kind) || f.Cause.Unscalable != ""):
		return words.BudgetHoldsJob
	case f.Cause.Kind == actor.BudgetHoldsPods && f.Cause.Unready > 0 && len(f.Cause.Budgets) == 1:
		return words.BudgetHoldsUnready
	case f.Cause.Kind == actor.BudgetHoldsPods:
		return words.BudgetBlocksDrain
	case f.Cause.Kind == actor.PodsRefuseDisruption:
		return words.DoNotDisrupt
	}
	return words.Stuck
}

func waitsForClaim(c actor.Cause) bool {
	return c.Kind == actor.ClaimIsAttachedElsewhere || slices.Contains(c.Refusals, scheduler.ClaimInUse)
}

// unlessOnOneClaim returns a cure that takes a second pod, or else says why there can be none.
func (f *Failure) unlessOnOneClaim(cure string) string {
	if f.HasExclusiveClaim {
		return "its ReadWriteOnce claim allows no pod on a second node"
	}
	return cure
}

// pendingTrouble names what keeps pods Pending, if that is the lack of room or a volume. Where a constraint has a part
// in it, or no pod is Pending, it returns the other trouble.
func pendingTrouble(cause actor.Cause, otherwise words.Trouble) words.Trouble {
	met := func(refusal scheduler.Refusal) bool { return slices.Contains(cause.Refusals, refusal) }
	switch {
	case met(scheduler.Skewed):
		return otherwise
	case met(scheduler.Full):
		return words.NoRoom
	case met(scheduler.AntiAffinityUnmet), met(scheduler.ExistingAntiAffinity), met(scheduler.MissingLabel):
		return otherwise
	case met(scheduler.VolumeElsewhere), met(scheduler.VolumeInOtherZone):
		return words.HeldByVolume
	}
	return otherwise
}
