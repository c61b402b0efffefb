package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// describeMadeUp describes the made-up cluster of a workload, and is empty for none.
func describeMadeUp(w check.Judged) string {
	switch {
	case w.MadeUp == nil:
		return ""
	case w.IsOnControlPlane:
		return "three control-plane nodes, one in each of three zones, with room enough"
	}
	text := fmt.Sprintf("three zones of %d nodes, with room enough", w.MadeUp.Zones[0])
	if len(w.MadeUp.Labels) > 0 {
		text += " and " + phrase.And(w.MadeUp.Labels)
	}
	return text
}

// assumptionsOn says what was taken for granted about a workload, for want of an object in the input.
func assumptionsOn(w check.Judged) (assumed []string) {
	if w.AssumesZonalVolumes {
		assumed = append(assumed, actor.ZonalAssumption)
	}
	if w.HasLocalVolumes {
		assumed = append(assumed, "an upgrade keeps each node's local volumes; one that replaces nodes does not")
	}
	if revisions := strings.Join(inventory.ProvenanceOf(w.Source.Meta).Revisions, " and "); revisions != "" {
		assumed = append(assumed, "the files on disk are those of the revision "+phrase.Printable(revisions))
	}
	if w.Source.Index < 0 && w.Outcome(check.SurvivesRollout) != nil {
		assumed = append(assumed, "a workload that is known only from its pods has its kind's default strategy")
	}
	if o := w.Outcome(check.SurvivesRollout); o != nil && o.Severity() == "" && w.RollsOutBesideUnreadyPods {
		assumed = append(assumed, "no rollout begins while a pod is still starting, as after a drain; with "+
			"podManagementPolicy: Parallel it would take a second pod, whatever the PodDisruptionBudget says")
	}
	for _, what := range w.Unmodeled {
		assumed = append(assumed, "no harm comes of what is not modeled: "+what)
	}
	if adapted := w.Source.Adapted; adapted != nil {
		for _, what := range adapted.Assumes {
			assumed = append(assumed, phrase.Printable(what))
		}
	}
	if w.Source.IsPaused {
		assumed = append(assumed, "KEDA holds it at "+phrase.Count(w.Source.Replicas, "replica")+
			" for as long as its ScaledObject has the annotation "+inventory.PausedReplicasAnnotation)
	}
	if len(w.Group) > 0 {
		var names []string
		for _, id := range w.Group {
			names = append(names, id.Kind+"/"+id.Name)
		}
		assumed = append(assumed, phrase.And(names)+" are one group, whose ready pods count together")
	}
	if w.Demand.IsInferred {
		which := "whose budget keeps a majority needs one"
		if w.Demand.Store != "" {
			which = "that runs " + w.Demand.Store + " needs a majority"
		}
		assumed = append(assumed, "a StatefulSet "+which+"; the annotation "+check.DemandAnnotation+" says otherwise")
	}
	return assumed
}

// remediesFor says what would settle each thing that is not known about a workload.
func remediesFor(c *check.Checker, w check.Judged) (remedies []string) {
	for _, unknown := range c.Inventory.Unknowns(w.Source) {
		if unknown.Remedy != "" && !slices.Contains(remedies, unknown.Remedy) {
			remedies = append(remedies, unknown.Remedy)
		}
	}
	if slices.ContainsFunc(w.Outcomes, func(o check.Result) bool { return o.Verdict() == check.Unknown }) {
		remedies = append(remedies, w.Remedies...)
	}
	return remedies
}

// premisesOf says what all the verdicts of a checker rest on.
func premisesOf(c *check.Checker, judged []check.Judged) []string {
	survivesUpgrade := func(w check.Judged) bool {
		o := w.Outcome(check.SurvivesUpgrade)
		return o != nil && o.Severity() == ""
	}
	premises := []string{"events come one at a time, so a loss is judged while no rollout or drain is under way"}
	if slices.ContainsFunc(judged, survivesUpgrade) {
		premises = append(premises, "an upgrade evicts pods, and so asks their PodDisruptionBudgets; "+
			"to delete a node pool does not")
	}
	premises = append(premises, onNodes(c)...)
	if slices.ContainsFunc(judged, func(w check.Judged) bool { return w.Needs != nil }) {
		premises = append(premises,
			"a need is a minimum for the passing checks other than recovers, if no node is full")
	}
	return append(premises, limitsOf(c)...)
}

// caveatsOf returns those of the premises that do not hold for every cluster.
func caveatsOf(c *check.Checker) []string {
	if c.IsAutoscaled() || c.Inventory.Census.HasClusterAutoscaler {
		return append(onNodes(c), limitsOf(c)...)
	}
	return limitsOf(c)
}

// limitsOf says what was left out of the checks.
func limitsOf(c *check.Checker) (premises []string) {
	if c.Depth != check.NoLimit {
		premises = append(premises, "failures were sought in at most "+phrase.Count(c.Depth, "everyday event"))
	}
	if c.LacksZones() && !slices.Contains(c.Disable, check.SurvivesZone) {
		why := "no node has the label " + c.DomainKey
		if c.HasLabel(c.DomainKey) {
			why = "the cluster has one zone"
		}
		premises = append(premises, why+", so survives-zone is left out")
	}
	return premises
}

func onNodes(c *check.Checker) (premises []string) {
	if c.Pools.HasNodePools() {
		premises = append(premises, "the cloud has a node for whatever a NodePool allows and a pod asks, "+
			"and a pool whose limits are above its pods' requests does not reach them")
	}
	if c.Pools.AssumesZones() {
		premises = append(premises, "a NodePool that names no zones has three")
	}
	switch {
	case c.CopiesNodes():
		premises = append(premises, "any autoscaled node may be deleted, and as many new ones come as pods wait for")
	case c.Inventory.Census.HasClusterAutoscaler, !c.IsAutoscaled():
		premises = append(premises,
			"a node that goes is replaced; if an autoscaler adds and deletes nodes, give --autoscaled")
	}
	return premises
}

// whyNotProved says which checks held only in a sample, and is empty if there are none.
func whyNotProved(outcomes []check.Result) string {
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
		case o.TakesOthersToStay && o.Check == check.SurvivesUpgrade && len(causes) == 0: // drains is proved
			causes = append(causes, "other workloads could keep nodes cordoned, or take the room")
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

// whyNotGuaranteed says why a check is not guaranteed. It is empty if it is, and if a workload can stay up without it.
func whyNotGuaranteed(w check.Judged, name check.Name) string {
	switch o := w.Outcome(name); {
	case o == nil && name.IsLoss() && !check.Ignores(w.Source, string(name)):
		return string(name) + " was not judged: there are no replicas to survive with"
	case o == nil:
		return ""
	case o.IsSampled():
		return whyNotProved([]check.Result{*o})
	case o.Verdict() == check.Likely:
		return string(name) + " is only likely: nothing makes the scheduler keep to it"
	default:
		return o.Reason()
	}
}
