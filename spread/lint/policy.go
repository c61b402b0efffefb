package lint

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

func spreadsOver(constraints []corev1.TopologySpreadConstraint, key string) bool {
	hasKey := func(c corev1.TopologySpreadConstraint) bool { return c.TopologyKey == key }
	return slices.ContainsFunc(constraints, hasKey)
}

func requiredKey(s *Subject) *draft {
	isReplicated := s.pods.Kind == workload.Custom || s.pods.Kind != workload.Pod && s.pods.ControllerSelects()
	if len(s.env.RequireKeys) == 0 || !isReplicated || s.hasOneReplica() || len(s.pods.Meta.GetOwnerReferences()) > 0 {
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(s.env.RequireKeys), s.isSpreadOver)
	if len(missing) == 0 {
		return nil
	}
	return found(fieldpath.Path(s.Path), "the pods are not spread over %s, as is required; "+
		"add a constraint, for example with topospread apply --mode merge", phrase.And(missing))
}

// isSpreadOver reports whether something keeps the pods from gathering in one domain of a key.
func (s *Subject) isSpreadOver(key string) bool {
	if s.hasAntiAffinityOn(key) {
		return true
	}
	if len(s.Constraints) == 0 {
		defaults := s.env.Defaults[s.pods.SchedulerName()]
		return slices.ContainsFunc(defaults, func(c corev1.TopologySpreadConstraint) bool {
			allowsAll := c.WhenUnsatisfiable == corev1.DoNotSchedule && s.hasAtMost(int(c.MaxSkew))
			return c.TopologyKey == key && !allowsAll
		})
	}
	for i := range s.Constraints {
		c := constraint{&s.Constraints[i], s, i}
		if c.TopologyKey == key && c.spreadsOwnPods() && !c.allowsAllInOneDomain() && !c.isPinned() {
			return true
		}
	}
	return false
}

func defaultsReplaced(s *Subject) *draft {
	if len(s.Constraints) == 0 || !s.pods.ControllerSelects() || s.hasOneReplica() {
		return nil
	}
	var advice *draft
	for _, lost := range s.env.Defaults[s.pods.SchedulerName()] {
		if spreadsOver(s.Constraints, lost.TopologyKey) {
			continue
		}
		f := found(fieldpath.Path(s.Path),
			"a pod with any constraint of its own gets none of the scheduler's defaults, "+
				"so these are no longer spread over %s; repeat that constraint here", lost.TopologyKey)
		if lost.WhenUnsatisfiable == corev1.DoNotSchedule {
			return f
		}
		advice = f.asNote()
	}
	return advice
}

func defaultsSkipped(s *Subject) *draft {
	selectsPods := func(service corev1.Service) bool { return s.pods.SelectedBy(&service) }
	isJob := s.pods.Kind == workload.Job || s.pods.Kind == workload.CronJob
	if !isJob || len(s.Constraints) > 0 || s.hasOneReplica() || len(s.env.Defaults[s.pods.SchedulerName()]) == 0 ||
		slices.ContainsFunc(s.env.related.Services[s.pods.Namespace()], selectsPods) {
		return nil
	}
	return found(fieldpath.Path(s.Path), "the scheduler's defaults reach a Job's pods only through a Service, "+
		"and none selects these, so they are not spread; give them constraints")
}

func defaultsIneffective(c constraint) *draft {
	switch {
	case !c.IsDefaults:
		return nil
	case len(c.MatchLabelKeys) > 0:
		path := c.field("matchLabelKeys")
		f := found(path, "has no effect in a default constraint, "+
			"which counts a Deployment's pods by revision anyway; remove it")
		return withRemoveFix(f, path)
	}
	// The scheduler starts with what the API server would refuse in these fields.
	for _, fault := range (validation.Rules{}).Check(c.Constraints[c.position:c.position+1], nil) {
		path := c.field(fault.Path[len("[0]."):])
		return found(path, "kube-scheduler starts with this, but cannot do as it says: %s", fault.Message)
	}
	return nil
}
