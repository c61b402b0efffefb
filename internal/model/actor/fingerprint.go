package actor

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
)

// A nameless workload is a copy of all that the world has of it, from which the names are erased. So a field that
// the model starts to read counts without a change to this file, unless this file erases it.
type nameless struct {
	workload    inventory.Deployed
	template    model.Template
	constraints []matching[scheduler.Constraint]
	terms       []matching[model.Term]
	budgets     []Budget
	// claims has the claims of each pod, by ordinal.
	claims [][]model.Claim
	// offerUsage is what DaemonSets take of a new node of each offer.
	offerUsage []model.Usage
}

// matching is a rule whose selector is replaced by what that selects. The only pods are those of one workload.
type matching[Rule scheduler.Constraint | model.Term] struct {
	rule Rule
	// hasSelector and hasRequirements tell a missing selector from an empty one, and both from any other.
	hasSelector, hasRequirements    bool
	matchesOwn, matchesNextRevision bool
}

// Fingerprint returns a key for a new world with one workload. On the same cluster, two worlds with the same key
// behave alike, whatever their workloads are called. ok is false where names matter: with running pods, with tied
// workloads, with selectors that tell the pods apart, and with volumes that the input describes.
func (w *World) Fingerprint() (key fingerprint.Key, ok bool) {
	o := w.owners[0]
	if len(w.owners) > 1 || len(o.Running) > 0 || o.hasPerPodLabels || len(o.partialBudgets) > 0 {
		return key, false
	}
	own, next := o.template(0, 0), o.template(1, 0)
	n := nameless{workload: namelessWorkload(*o.Deployed), template: *own}
	n.claims, ok = namelessClaims(o)
	if !ok {
		return key, false
	}
	n.template.Identity, n.template.DefaultSelector = model.Identity{}, nil
	n.template.Spec, n.template.Terms, n.template.ClaimsOf = nil, nil, nil // these are in the other fields
	for _, c := range w.scheduler.Constraints(own) {
		m := matching[scheduler.Constraint]{
			rule: c, hasSelector: c.LabelSelector != nil, hasRequirements: len(c.Requirements) > 0,
			matchesOwn: c.Counts(own, own), matchesNextRevision: c.Counts(own, next),
		}
		m.rule.LabelSelector, m.rule.MatchLabelKeys, m.rule.Requirements = nil, nil, nil
		n.constraints = append(n.constraints, m)
	}
	for _, term := range own.Terms {
		n.terms = append(n.terms, matching[model.Term]{
			rule:       term.WithoutSelector(),
			matchesOwn: term.Matches(&own.Identity), matchesNextRevision: term.Matches(&next.Identity),
		})
	}
	for _, b := range o.budgets {
		budget := *b
		budget.PodDisruptionBudget = &policyv1.PodDisruptionBudget{Spec: b.Spec, Status: b.Status}
		budget.Spec.Selector = nil // it selects all the pods
		n.budgets = append(n.budgets, budget)
	}
	for _, offer := range w.State.Nodes.Offers() {
		n.offerUsage = append(n.offerUsage, *w.State.Usage(offer))
	}
	return fingerprint.Of(n), true
}

func namelessWorkload(w inventory.Deployed) inventory.Deployed {
	w.Workload = w.Clone()
	w.Index = 0
	w.Meta.SetName("")
	w.Meta.SetNamespace("")
	w.Meta.SetLabels(nil)
	clear(w.Labels)
	if w.Adapted != nil { // the rest is names and words; the demand is in the scenario's fingerprint
		delete(w.Meta.GetAnnotations(), workload.AdaptedAnnotation)
		w.Adapted = &workload.Adapted{OtherLabels: w.Adapted.OtherLabels}
	}
	if pods, _ := workload.PodsOf(w.Typed); pods.Selector != nil { // it had pods before
		*pods.Selector = metav1.LabelSelector{}
	}
	if set, isSet := w.Typed.(*appsv1.StatefulSet); isSet {
		set.Spec.ServiceName, set.Spec.VolumeClaimTemplates = "", nil
	}
	w.Selector = nil

	// The model knows containers by the template's usage and ports, and volumes by its claims.
	w.Spec.Containers, w.Spec.InitContainers, w.Spec.Volumes = nil, nil, nil
	w.Spec.ServiceAccountName, w.Spec.DeprecatedServiceAccount, w.Spec.ImagePullSecrets = "", "", nil
	w.Spec.SecurityContext = nil
	w.Spec.TopologySpreadConstraints = nil
	w.Spec.Affinity = cmp.Or(w.Spec.Affinity, &corev1.Affinity{})
	w.Spec.Affinity.PodAffinity, w.Spec.Affinity.PodAntiAffinity = nil, nil
	w.Meta, w.Spec = nil, nil // they point into Typed
	return w
}

func namelessClaims(o *owner) (byOrdinal [][]model.Claim, ok bool) {
	template := o.template(0, 0)
	if template.ClaimsOf == nil {
		return nil, true
	}
	isDescribed := func(claim *model.Claim) bool { return !claim.IsAssumed || claim.NamesNodes() }
	for ordinal := range int32(max(o.Replicas, o.Most)) {
		if slices.ContainsFunc(template.Claims(ordinal), isDescribed) {
			return nil, false
		}
		var claims []model.Claim
		for _, claim := range template.Claims(ordinal) {
			unnamed := *claim
			unnamed.Name = ""
			claims = append(claims, unnamed)
		}
		byOrdinal = append(byOrdinal, claims)
	}
	return byOrdinal, true
}
