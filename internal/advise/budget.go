package advise

import (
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
	"github.com/topospread/topospread/internal/model/inventory"
)

func (im *optimizer) budgetsOf(w *inventory.Deployed) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(slices.Clone(im.Inventory.Budgets[w.Namespace()]),
		func(b *policyv1.PodDisruptionBudget) bool {
			return !inventory.Selects(b, w)
		})
}

// budgetFor returns what spread.Budget does, under a name that is free and with the fields that the cluster has.
func (im *optimizer) budgetFor(w *inventory.Deployed) *policyv1.PodDisruptionBudget {
	b := workload.NewBudget(w.Meta.GetNamespace(), w.Meta.GetName(), w.OwnSelector())
	hasName := func(other *policyv1.PodDisruptionBudget) bool { return other.Name == b.Name }
	for slices.ContainsFunc(im.Inventory.Budgets[w.Namespace()], hasName) {
		b.Name += "-" + strings.ToLower(w.KindName)
	}
	if im.Version < validation.HasUnhealthyPodEviction {
		b.Spec.UnhealthyPodEvictionPolicy = nil
	}
	return b
}

// addBudgets gives one to each workload that it cures, and judges the group with them from then on.
func (im *optimizer) addBudgets() {
	for member, w := range im.current {
		if im.Inventory.IdleBudgetFor(w) != nil { // that one is to be repaired, and two would block every drain
			continue
		}
		for _, r := range newBudget(im, member) {
			base := im.judgeOnce(im.current)
			changed, _ := im.applied(member, r)
			judged := verdicts(changed.Judge(im.ctx, im.current))
			if len(cured(base[member], judged[member])) == 0 || len(judged.worsened(base)) > 0 {
				continue
			}
			im.budgets[member] = im.budgetFor(w)
			im.adviser, im.judged = changed, map[string]verdicts{}
			// The other verdicts may come from the run of all workloads together.
			im.now = slices.Clone(im.now)
			im.now[member].Outcomes = slices.Clone(im.now[member].Outcomes)
			*im.now[member].Outcome(check.SurvivesUpgrade) = outcome(judged[member], check.SurvivesUpgrade)
		}
	}
}

func withBudget(says string, w *inventory.Deployed, budget *policyv1.PodDisruptionBudget) remedy {
	return remedy{says, func(_ *inventory.Deployed, inv *inventory.Inventory) { *inv = inv.WithBudget(w, budget) }}
}

func newBudget(im *optimizer, member int) []remedy {
	w := im.current[member]
	if !im.fails(member, check.SurvivesUpgrade) || len(im.budgetsOf(w)) > 0 {
		return nil
	}
	says := "add a PodDisruptionBudget for its pods, with maxUnavailable: 1"
	if idle := im.Inventory.IdleBudgetFor(w); idle != nil {
		says = "let the PodDisruptionBudget " + idle.Name +
			", which selects no pod, select these, with maxUnavailable: 1"
	}
	return []remedy{withBudget(says, w, im.budgetFor(w))}
}

// otherBudget first tries whether a budget is only wrong in what it selects.
func otherBudget(im *optimizer, member int) (values []remedy) {
	w := im.current[member]
	budgets := im.budgetsOf(w)
	if len(budgets) == 0 || !im.fails(member, check.Drains, check.SurvivesUpgrade) {
		return nil
	}
	changed, named := budgets[0].DeepCopy(), "the PodDisruptionBudget "+budgets[0].Name
	under := slices.SortedFunc(maps.Keys(im.Inventory.Under(changed).Most), func(a, b workload.ID) int {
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
		values = append(values, withBudget(says, w, changed.DeepCopy()))
	} else if len(under) > 1 {
		narrow := changed.DeepCopy()
		narrow.Spec.Selector = &metav1.LabelSelector{MatchLabels: w.Labels}
		values = append(values,
			withBudget("narrow the selector of "+named+", which also takes in other workloads", w, narrow))
	}
	changed = budgets[0].DeepCopy()
	changed.Spec.MinAvailable, changed.Spec.MaxUnavailable = nil, ptr.To(intstr.FromInt32(1))
	says := "give " + named + " only maxUnavailable: 1"
	if len(budgets) > 1 {
		says += ", and let no other cover these pods"
	}
	return append(values, withBudget(says, w, changed))
}
