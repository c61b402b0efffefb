package check

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// Recovers holds if all replicas run again while a node or a zone stays down.
const Recovers Name = "recovers"

var recoversCheck = &Property{
	Name:     Recovers,
	Severity: diag.Warning,
	Summary:  "Lost pods are not replaced during an outage",
	Doc:      "While a node or zone stays down, fewer than all replicas run.",

	moment:    inTheEnd,
	event:     actor.Outage,
	appliesTo: hasReplicas,
	holds:     actor.Status.IsComplete,
	prove:     (*prover).recovers,
	rate:      rateNoRecovery,
	// A StatefulSet replaces a pod only once its node confirms that the pod is gone.
	failsAnywhere:    func(w *inventory.Deployed) bool { return w.Kind == workload.StatefulSet },
	isLeftOutOfNeeds: true, // to recover would take a second cluster of the same size

	reason: func(f *Failure) string {
		if f.IsOfAnyPlacement {
			return withCause("a lost pod is not replaced", actor.Cause{Kind: actor.TerminatingPodIsAwaited})
		}
		what := fmt.Sprintf("until the nodes are back, %d of %d pods run", f.Status.Ready, f.Status.Replicas)
		return withCause(what, f.Cause)
	},
	trouble: func(w *inventory.Deployed, f *Failure) words.Trouble {
		if least, _ := w.Counts(); least == 1 && f.Status.Replicas == 1 {
			return pendingTrouble(f.Cause, words.OneReplica)
		}
		return pendingTrouble(f.Cause, words.NotReplaced)
	},
}

// rateNoRecovery gives a warning, and only a note where no constraint could help: a StatefulSet waits for its lost
// node, or Karpenter has launched the new node in the lost zone. The failure always follows a loss, so it is rare.
func rateNoRecovery(v violation) rating {
	status := v.world.Status(v.member)
	isStatefulSet := v.members[v.member].Kind == workload.StatefulSet
	waitsForItsNode := isStatefulSet && status.Pending+status.Unreachable == 0
	if !waitsForItsNode && !v.world.WaitsOnLostZone(v.member) {
		return rating{Grade: FailsRarely, Severity: diag.Warning, Mitigation: ServiceGoesOn, isWorstPossible: true}
	}
	// Another state could leave a pod Pending and earn the warning, unless arithmetic rules that out.
	isNeverPending := isStatefulSet && v.schedulesSurely[v.member] || v.recoversElsewhere[v.member]
	return rating{Grade: FailsRarely, Severity: diag.Note, Mitigation: ServiceGoesOn, isWorstPossible: isNeverPending}
}

// recovers proves that all replicas run again during an outage. That is never so under Karpenter, which may launch the
// new node in the zone that is down.
func (p *prover) recovers(member int) bool {
	isKarpenters := func(offer int) bool { return p.start.State.Nodes.Pool(offer).IsKarpenters }
	return p.fitsAfterLoss(member) && !slices.ContainsFunc(p.start.OffersFor(member), isKarpenters)
}

// fitsAfterLoss reports whether lost pods are replaced, and the nodes that are left take all the pods.
//
// For example, 4 pods with a required anti-affinity run on 3 zones of 2 nodes. The 4 nodes outside a lost zone take
// them all. For 5 pods the proof fails.
func (p *prover) fitsAfterLoss(member int) bool {
	isReplaced := p.members[member].Kind != workload.StatefulSet &&
		!p.start.Template(member).Matcher.OutlastsOutage() && !p.tolerates(member, corev1.TaintNodeUnreachable)
	// Kubernetes evicts nothing where most of a zone is down, as it may be with a domain of another key.
	isOfZones := len(p.zones()) == 0 || p.zoneKey == corev1.LabelTopologyZone && len(p.zones()) <= mostZones
	return isReplaced && isOfZones && p.schedules(member) && p.fits(member, func(c *capacity) bool {
		return c.fits(outsideRollout, c.afterNodeLoss()...) && c.fits(outsideRollout, c.withoutZone...)
	})
}
