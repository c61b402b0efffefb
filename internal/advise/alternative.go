package advise

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/text/phrase"
)

// An Alternative is another list than the suggested one: that of the source of After.
type Alternative struct {
	After          check.Judged
	Changes, Price []string
	// Why is a sentence on when to prefer it. NeedsCluster says that it is better, but not on every cluster.
	Why          string
	NeedsCluster bool
}

func (im *optimizer) alternatives(member int) (all []Alternative) {
	boldest := cmp.Or(im.onThreeZones, im)
	if im.onThreeZones != nil && !apiequality.Semantic.DeepEqual(im.onThreeZones.current[member].Constraints(),
		im.current[member].Constraints()) {
		after := im.Judge(im.ctx, boldest.current)[member] // with any new budget
		all = append(all, Alternative{
			After: after, Changes: boldest.changes[member], NeedsCluster: true,
			Price: price(im.original[member].Constraints(), after.Source.Constraints(), after),
			Why: fmt.Sprintf("it needs nodes with room in three zones: on %s, "+
				"it can make %s worse",
				im.harm.Cluster, im.harm.Check),
		})
	}
	isGuaranteed := outcome(boldest.now[member], check.SurvivesZone).Verdict() == check.Guaranteed
	if c := boldest.refused[member]; c != nil && !isGuaranteed {
		after := im.Judge(im.ctx, c.group)[member]
		return append(all, Alternative{
			After: after, Changes: c.changesTo(member),
			Price: price(im.original[member].Constraints(), after.Source.Constraints(), after),
			Why: "it makes survives-zone better, and " + phrase.And(c.worsened) +
				" worse; to have it written, disable that check",
		})
	}
	if other, conflicts := im.withOtherTaintsPolicy(boldest.current, member); conflicts {
		all = append(all, other)
	}
	return all
}

// withOtherTaintsPolicy is for a workload that needs a majority. With Honor its pods are replaced while a zone is down,
// and can then be too many in another.
func (im *optimizer) withOtherTaintsPolicy(g group, member int) (_ Alternative, conflicts bool) {
	d, now := im.newDraft(g, member), im.judgeOnce(g)
	_, most := g[member].Counts()
	if !d.isHard(d.zone) || now[member].Demand.Of(most) < 2 {
		return Alternative{}, false
	}
	policy := corev1.NodeInclusionPolicyHonor
	if model.HonorsTaints(&d.entries[d.zone].TopologySpreadConstraint) {
		policy = corev1.NodeInclusionPolicyIgnore
	}
	edits := d.setTaintsPolicy(d.zone, adding, policy)
	other := im.judgeOnce(g.withConstraints(member, d.list(edits)))
	worse, better := other.worsened(now), now.worsened(other)
	if len(worse) == 0 || len(better) == 0 || slices.Equal(worse, better) {
		return Alternative{}, false
	}
	return Alternative{
		After: other[member], Changes: []string{edits[0].says},
		Price: price(im.original[member].Constraints(), d.list(edits), other[member]),
		Why:   "it makes " + phrase.And(better) + " better, and " + phrase.And(worse) + " worse",
	}, true
}
