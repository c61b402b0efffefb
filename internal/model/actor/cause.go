package actor

import (
	"slices"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A Cause is what keeps a workload's pods from running or from leaving.
type Cause struct {
	Kind CauseKind
	// Message is the scheduler's for Pending pods, with the Refusals in it and the Spreads that they met.
	Message  string
	Refusals []scheduler.Refusal
	Spreads  []scheduler.Spread
	// UnusableDomain names a domain that only Karpenter counts. FullPool names a NodePool that is at its limit.
	UnusableDomain, FullPool string
	// Budgets names the PodDisruptionBudgets that hold up a drain. The first has Healthy ready pods, and needs Wanted.
	Budgets         []string
	Healthy, Wanted int
	// HasNoLimit says that the first budget sets neither minAvailable nor maxUnavailable.
	HasNoLimit bool
	// Unscalable is a workload without a scale whose pods the budget also selects.
	// Unready counts the pods that are not ready in the real cluster, and stay so.
	Unscalable string
	Unready    int
}

// A CauseKind is one of those below, or 0 if nothing is amiss.
type CauseKind uint8

// The kinds of cause.
const (
	NoNodeFits CauseKind = iota + 1
	NewNodeIsInLostZone
	ClaimIsAttachedElsewhere
	PodsOutlastOutage
	PodsAreBoundToDownNode
	ZoneIsPartlyDown
	TerminatingPodIsAwaited
	UnreadyPodIsAwaited
	BudgetHoldsPods
	PodsTolerateCordon
	PodsRefuseDisruption
)

// Cause returns what keeps the pods of the workload at an index from running or from leaving.
func (w *World) Cause(index int) Cause {
	o, status := w.owners[index], w.Status(index)
	switch {
	case status.Pending > 0:
		return whyPending(w, o)
	case status.Unattached > 0:
		return Cause{Kind: ClaimIsAttachedElsewhere}
	case status.Unreachable > 0:
		return Cause{Kind: whyUnreachable(w, o)}
	case status.Waiting > 0 && status.Unready > 0, status.IsRollingOut && status.Unready > 0:
		return Cause{Kind: UnreadyPodIsAwaited}
	case status.Waiting > 0:
		return Cause{Kind: TerminatingPodIsAwaited}
	case status.Unevicted > 0:
		return whyUnevicted(w, o)
	case status.Returned > 0:
		return Cause{Kind: PodsTolerateCordon}
	}
	return Cause{}
}

func whyPending(w *World, o *owner) Cause {
	if w.WaitsOnLostZone(o.index) {
		return Cause{Kind: NewNodeIsInLostZone}
	}
	cause := Cause{Kind: NoNodeFits, Spreads: w.Spreads(o.index), UnusableDomain: unusableDomain(w, o)}
	cause.Message, cause.Refusals = w.Refusals(o.index)
	t := w.Template(o.index)
	for _, offer := range w.State.Nodes.Offers() {
		if w.Suits(offer, t) && isAtLimit(w, offer, &t.Usage) {
			cause.FullPool = w.State.Nodes.Pool(offer).Name
		}
	}
	return cause
}

func whyUnevicted(w *World, o *owner) Cause {
	pods := w.State.Pods(o.index)
	held := pods[slices.IndexFunc(pods, func(pod model.Pod) bool { return pod.Mark&model.ToEvict != 0 })]
	if karpenterSpares(w, o, held) {
		return Cause{Kind: PodsRefuseDisruption}
	}
	budgets := o.budgetsOf(held)
	cause := Cause{Kind: BudgetHoldsPods, Unscalable: budgets[0].Unscalable, Unready: w.Status(o.index).Unready}
	for _, b := range budgets {
		cause.Budgets = append(cause.Budgets, b.Name)
	}
	cause.Healthy, cause.Wanted = w.Health(budgets[0])
	cause.HasNoLimit = budgets[0].Spec.MinAvailable == nil && budgets[0].Spec.MaxUnavailable == nil
	return cause
}

func whyUnreachable(w *World, o *owner) CauseKind {
	if w.Template(o.index).Matcher.OutlastsOutage() {
		return PodsOutlastOutage
	}
	for _, pod := range w.State.Pods(o.index) {
		if pod.Phase == model.Unreachable && w.State.Nodes.Is(int(pod.Node), model.Evicting) {
			return PodsAreBoundToDownNode
		}
	}
	return ZoneIsPartlyDown
}
