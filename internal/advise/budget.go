package advise

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
)

func (opt *optimizer) budgetsOf(w *inventory.Deployed) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(slices.Clone(opt.Inventory.Budgets[w.Namespace()]),
		func(b *policyv1.PodDisruptionBudget) bool {
			return !inventory.Selects(b, w)
		})
}

// budgetFor returns what spread.Budget does, under a name that is free and with the fields that the cluster has.
func (opt *optimizer) budgetFor(w *inventory.Deployed) *policyv1.PodDisruptionBudget {
	b := workload.NewBudget(w.Meta.GetNamespace(), w.Meta.GetName(), w.OwnSelector())
	if w.Adapted != nil { // a Prometheus and an Alertmanager often have one name
		b.Name = w.Adapted.MadeAs
	}
	hasName := func(other *policyv1.PodDisruptionBudget) bool { return other.Name == b.Name }
	for slices.ContainsFunc(opt.Inventory.Budgets[w.Namespace()], hasName) {
		b.Name += "-" + strings.ToLower(w.KindName)
	}
	if opt.Version < validation.HasUnhealthyPodEviction {
		b.Spec.UnhealthyPodEvictionPolicy = nil
	}
	return b
}

// addBudgets gives a PodDisruptionBudget to each workload that one cures, and judges the group with those from then on.
func (opt *optimizer) addBudgets() {
	for member, w := range opt.current {
		if opt.Inventory.IdleBudgetFor(w) != nil { // that one is to be repaired, and two would block every drain
			continue
		}
		if budgetField(w) != "" {
			continue
		}
		for _, change := range newBudget(opt, member) {
			base := opt.judgeOnce(opt.current)
			changed, _ := opt.applied(member, change)
			judged := verdicts(changed.Judge(opt.ctx, opt.current))
			if len(judged.worsened(base)) > 0 {
				opt.heldBack[member] = cmp.Or(opt.heldBack[member], words.HeldForTradeOff)
				continue
			}
			if len(cures(base, judged, member)) == 0 {
				continue
			}
			opt.budgets[member], opt.addingBudgets = opt.budgetFor(w), append(opt.addingBudgets, change)
			opt.adviser, opt.judged = changed, map[fingerprint.Key]verdicts{opt.current.key(): judged}
			opt.now = judged
		}
	}
}

// evictUnready lets drains take the pods that are not ready. It is judged on the next drain alone: the model takes the
// pods that replace them to be ready, and those would hold up a later drain.
func (opt *optimizer) evictUnready(member int) (_ Advice, helps bool) {
	w := opt.current[member]
	budgets := opt.budgetsOf(w)
	if len(budgets) != 1 || isOperators(budgets[0]) || !w.HasUnreadyPods() || !opt.fails(member, check.Drains) ||
		opt.Version < validation.HasUnhealthyPodEviction {
		return Advice{}, false
	}
	lenient := budgets[0].DeepCopy()
	lenient.Spec.UnhealthyPodEvictionPolicy = ptr.To(policyv1.AlwaysAllow)
	says := "give the PodDisruptionBudget " + lenient.Name + " unhealthyPodEvictionPolicy: AlwaysAllow"
	change := budgetChange(EvictUnready, says, w, lenient)
	changed, _ := opt.applied(member, change)
	before, after := opt.ForOneEvent().Judge(opt.ctx, opt.current), changed.ForOneEvent().Judge(opt.ctx, opt.current)
	helps = !holds(outcome(before[member], check.Drains)) && holds(outcome(after[member], check.Drains))
	return Advice{Changes: []Change{change}, Cures: []check.Name{check.Drains}}, helps
}

// budgetChange puts a PodDisruptionBudget in the place of all that select a workload's pods.
func budgetChange(kind ChangeKind, says string, w *inventory.Deployed, budget *policyv1.PodDisruptionBudget) Change {
	apply := func(_ *inventory.Deployed, inv *inventory.Inventory) { *inv = inv.WithBudget(w, budget) }
	return Change{Kind: kind, Words: says, apply: apply}
}

func newBudget(opt *optimizer, member int) []Change {
	w := opt.current[member]
	if !opt.fails(member, check.SurvivesUpgrade) || len(opt.budgetsOf(w)) > 0 {
		return nil
	}
	says := "add a PodDisruptionBudget for its pods, with maxUnavailable: 1"
	if idle := opt.Inventory.IdleBudgetFor(w); idle != nil {
		says = "let the PodDisruptionBudget " + idle.Name +
			", which selects no pod, select these, with maxUnavailable: 1"
	}
	return []Change{budgetChange(AddBudget, says, w, opt.budgetFor(w))}
}

// otherBudget changes the PodDisruptionBudget that a workload has. It first tries whether only the selector is wrong.
func otherBudget(opt *optimizer, member int) (changes []Change) {
	w := opt.current[member]
	budgets := opt.budgetsOf(w)
	if len(budgets) == 0 || !opt.fails(member, check.Drains, check.SurvivesUpgrade) {
		return nil
	}
	if slices.ContainsFunc(budgets, isOperators) {
		return onlyOperatorsBudget(w, budgets)
	}
	changed, named := budgets[0].DeepCopy(), "the PodDisruptionBudget "+budgets[0].Name
	under := slices.SortedFunc(maps.Keys(opt.Inventory.Under(changed).Most), func(a, b workload.ID) int {
		return strings.Compare(a.String(), b.String())
	})
	isJob := func(id workload.ID) bool { return id.Kind == workload.Job.Name || id.Kind == workload.CronJob.Name }
	if job := slices.IndexFunc(under, isJob); job >= 0 {
		changed.Spec.Selector.MatchExpressions = append(changed.Spec.Selector.MatchExpressions,
			metav1.LabelSelectorRequirement{
				Key: workload.JobNameLabels[0], Operator: metav1.LabelSelectorOpDoesNotExist,
			})
		says := "keep the pods of " + under[job].String() + " out of " + named +
			", with a label that they lack in its selector"
		changes = append(changes, budgetChange(NarrowBudget, says, w, changed.DeepCopy()))
	} else if len(under) > 1 {
		narrow := changed.DeepCopy()
		narrow.Spec.Selector = &metav1.LabelSelector{MatchLabels: w.Labels}
		says := "narrow the selector of " + named + ", which also takes in other workloads"
		changes = append(changes, budgetChange(NarrowBudget, says, w, narrow))
	}
	changed = budgets[0].DeepCopy()
	changed.Spec.MinAvailable, changed.Spec.MaxUnavailable = nil, ptr.To(intstr.FromInt32(1))
	says := "give " + named + " only maxUnavailable: 1"
	if len(budgets) > 1 {
		says += ", and let no other cover these pods"
	}
	return append(changes, budgetChange(OneAtATimeBudget, says, w, changed))
}
