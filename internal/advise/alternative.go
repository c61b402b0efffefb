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
	"github.com/topospread/topospread/internal/text/words"
)

// An Alternative is a list of constraints other than the suggested one. After.Source is the workload with it.
type Alternative struct {
	After          check.Judged
	Changes, Price []string
	// Why is a sentence on when to prefer it. NeedsCluster says that it is better, but not on every cluster.
	Why          string
	NeedsCluster bool
}

func (opt *optimizer) alternatives(member int) (all []Alternative) {
	boldest := cmp.Or(opt.bolder, opt)
	if opt.hasBolderAnswer(member) {
		after := opt.judgeOnce(boldest.current)[member] // with any new budget
		all = append(all, Alternative{
			After: after, Changes: boldest.changes[member], NeedsCluster: opt.hold == words.HeldForUnknownCluster,
			Price: price(opt.before[member], after),
			Why:   opt.whenToBeBolder(),
		})
	}
	isGuaranteed := outcome(boldest.now[member], check.SurvivesZone).Verdict() == check.Guaranteed
	if c := boldest.refused[member]; c != nil && !isGuaranteed {
		after := opt.judgeOnce(c.group)[member]
		return append(all, Alternative{
			After: after, Changes: c.changesTo(member),
			Price: price(opt.before[member], after),
			Why: "it makes survives-zone better, and " + phrase.And(c.worsened) +
				" worse; to have it written, disable that check",
		})
	}
	if other, conflicts := opt.withOtherTaintsPolicy(boldest.current, member); conflicts {
		all = append(all, other)
	}
	return all
}

// hasBolderAnswer reports whether the first answer for a member was taken back, and differs from the present one.
func (opt *optimizer) hasBolderAnswer(member int) bool {
	return opt.bolder != nil && opt.bolder.changes[member] != nil &&
		!apiequality.Semantic.DeepEqual(opt.bolder.current[member].Constraints(), opt.current[member].Constraints())
}

func (opt *optimizer) whenToBeBolder() string {
	switch opt.hold {
	case words.HeldForUnseenVolumes:
		return "it is for a workload that has never run: " +
			"a pod whose volume exists in a zone with too many of the others would stay Pending for good"
	case words.HeldForMadeUpCluster:
		return "it weakens a constraint, which is worth it only if your nodes are like the made-up ones"
	}
	return fmt.Sprintf("it needs nodes with room in three zones: on %s, it can make %s worse",
		opt.harm.Cluster, opt.harm.Check)
}

// withOtherTaintsPolicy returns the constraints with the other nodeTaintsPolicy, if each policy is better for some
// check. That is so for a workload that needs a majority: with Honor its pods are replaced while a zone is down, and
// then too many of them can be in another zone.
func (opt *optimizer) withOtherTaintsPolicy(g group, member int) (_ Alternative, conflicts bool) {
	d, now := opt.newDraft(g, member), opt.judgeOnce(g)
	_, most := g[member].Counts()
	if !d.isHard(d.zone) || now[member].Demand.Of(most) < 2 {
		return Alternative{}, false
	}
	policy := corev1.NodeInclusionPolicyHonor
	if model.HonorsTaints(&d.entries[d.zone].TopologySpreadConstraint) {
		policy = corev1.NodeInclusionPolicyIgnore
	}
	edits := d.setTaintsPolicy(d.zone, adding, policy)
	other := opt.judgeOnce(g.withConstraints(member, d.list(edits)))
	worse, better := other.worsened(now), now.worsened(other)
	if len(worse) == 0 || len(better) == 0 || slices.Equal(worse, better) {
		return Alternative{}, false
	}
	return Alternative{
		After: other[member], Changes: []string{edits[0].says},
		Price: price(opt.before[member], other[member]),
		Why:   "it makes " + phrase.And(better) + " better, and " + phrase.And(worse) + " worse",
	}, true
}
