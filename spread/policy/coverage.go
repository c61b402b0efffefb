package policy

import (
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/text/phrase"
)

// Coverage says how the scheduler's defaults would stand in for a list.
type Coverage string

const (
	// Same means that the list can go. A Deployment's pods are then counted by revision, as with pod-template-hash.
	Same Coverage = "same"
	// Weaker means that the defaults ask for less.
	Weaker Coverage = "weaker"
	// Different means that they ask for more, or for something else.
	Different Coverage = "different"
	// Unreached means that they do not apply to these pods at all.
	Unreached Coverage = "unreached"
	// Unknown means that it is not known which pods get the list.
	Unknown Coverage = "unknown"
)

// A Comparison is what would come of removing a list.
type Comparison struct {
	Coverage Coverage
	// Changes says in words what would change. The wording is not stable.
	Changes []string
}

// Compare compares a workload's list with the defaults, which are those of
// each scheduler profile that lists some, by scheduler name. services decide
// whether the defaults reach pods that have no ReplicaSet or StatefulSet.
func Compare(
	obj runtime.Object, defaults map[string][]corev1.TopologySpreadConstraint, services []corev1.Service,
) (Comparison, error) {
	w, isWorkload, err := workload.Of(obj)
	if err != nil {
		return Comparison{}, err
	}
	if !isWorkload {
		return Comparison{}, fmt.Errorf("%T is not a workload", obj)
	}
	list := w.Constraints()
	profile := defaults[w.SchedulerName()]
	counted, selected := defaultSelector(w, services)
	switch {
	case len(profile) == 0:
		return unreached(list, "the configuration lists no defaults for "+w.SchedulerName()), nil
	case w.Kind == workload.Custom, w.Kind == workload.PodTemplate, w.Kind == workload.Pod && w.ControllerSelects():
		return Comparison{Unknown, differences(list, profile).Changes}, nil
	case !selected:
		reason := "the scheduler gives defaults to the pods of a " + w.KindName +
			" only through a Service, and none selects these"
		return unreached(list, reason), nil
	}
	result := differences(list, profile)
	for _, c := range list {
		keys := slices.DeleteFunc(slices.Clone(c.MatchLabelKeys), func(key string) bool {
			return key == appsv1.DefaultDeploymentUniqueLabelKey && w.Kind == workload.Deployment
		})
		if own := requirementsOf(c.LabelSelector).Insert(keys...); !own.Equal(counted) {
			result.add(Different, "on %s, the pods counted change from %s to %s",
				c.TopologyKey, describe(own), describe(counted))
		}
	}
	return result, nil
}

// CompareList is like [Compare] for a list whose pods are not known, such as
// one in Helm values. It takes the only profile, or else the default scheduler's.
func CompareList(
	constraints []corev1.TopologySpreadConstraint, defaults map[string][]corev1.TopologySpreadConstraint,
) Comparison {
	profile := defaults[corev1.DefaultSchedulerName]
	if len(defaults) == 1 {
		profile = slices.Collect(maps.Values(defaults))[0]
	}
	return Comparison{Unknown, differences(constraints, profile).Changes}
}

func unreached(list []corev1.TopologySpreadConstraint, reason string) Comparison {
	return Comparison{Unreached, append([]string{reason}, differences(list, nil).Changes...)}
}

// defaultSelector returns the requirements that the scheduler derives for the pods, and whether there are any.
func defaultSelector(w workload.Workload, services []corev1.Service) (sets.Set[string], bool) {
	if w.ControllerSelects() {
		services = nil // a Service can only add what these pods meet anyway
	}
	requirements := requirementsOf(&metav1.LabelSelector{MatchExpressions: model.DefaultSelector(w, nil, services)})
	return requirements, requirements.Len() > 0 || w.ControllerSelects()
}

func requirementsOf(selector *metav1.LabelSelector) sets.Set[string] {
	set := sets.New[string]()
	for _, e := range workload.Requirements(selector) {
		set.Insert(workload.Describe(e))
	}
	return set
}

func describe(requirements sets.Set[string]) string {
	if requirements.Len() == 0 {
		return "none"
	}
	return phrase.And(sets.List(requirements))
}

func (c *Comparison) add(coverage Coverage, format string, args ...any) {
	if c.Coverage != Different {
		c.Coverage = coverage
	}
	c.Changes = append(c.Changes, fmt.Sprintf(format, args...))
}

// differences compares all but the selectors.
func differences(list, defaults []corev1.TopologySpreadConstraint) Comparison {
	result := Comparison{Coverage: Same}
	unused := slices.Clone(defaults)
	take := func(matches func(corev1.TopologySpreadConstraint) bool) *corev1.TopologySpreadConstraint {
		i := slices.IndexFunc(unused, matches)
		if i < 0 {
			return nil
		}
		taken := unused[i]
		unused = slices.Delete(unused, i, i+1)
		return &taken
	}
	// Entries pair up by key and action first, and those left over by key alone.
	partners := make([]*corev1.TopologySpreadConstraint, len(list))
	for _, byKeyAlone := range []bool{false, true} {
		for i, c := range list {
			if partners[i] == nil {
				partners[i] = take(func(d corev1.TopologySpreadConstraint) bool {
					return d.TopologyKey == c.TopologyKey && (byKeyAlone || d.WhenUnsatisfiable == c.WhenUnsatisfiable)
				})
			}
		}
	}
	for i, partner := range partners {
		if partner == nil {
			result.add(Weaker, "the %s constraint on %s is lost", list[i].WhenUnsatisfiable, list[i].TopologyKey)
		} else {
			result.compareFields(&list[i], partner)
		}
	}
	for _, d := range unused {
		result.add(Different, "a %s constraint on %s is added", d.WhenUnsatisfiable, d.TopologyKey)
	}
	return result
}

func (c *Comparison) compareFields(own, def *corev1.TopologySpreadConstraint) {
	change := func(isWeaker bool, field, from, to string) {
		coverage := Different
		if isWeaker {
			coverage = Weaker
		}
		if from != to {
			c.add(coverage, "on %s, %s%s becomes %s", own.TopologyKey, field, from, to)
		}
	}
	minDomains := func(c *corev1.TopologySpreadConstraint) int32 { return ptr.Deref(c.MinDomains, 1) }
	policy := map[bool]string{
		true:  string(corev1.NodeInclusionPolicyHonor),
		false: string(corev1.NodeInclusionPolicyIgnore),
	}
	isSoft := def.WhenUnsatisfiable == corev1.ScheduleAnyway
	change(isSoft, "", string(own.WhenUnsatisfiable), string(def.WhenUnsatisfiable))
	change(def.MaxSkew > own.MaxSkew, "maxSkew ", fmt.Sprint(own.MaxSkew), fmt.Sprint(def.MaxSkew))
	change(minDomains(def) < minDomains(own), "minDomains ", fmt.Sprint(minDomains(own)), fmt.Sprint(minDomains(def)))
	change(false, "nodeAffinityPolicy ", policy[model.HonorsAffinity(own)], policy[model.HonorsAffinity(def)])
	change(false, "nodeTaintsPolicy ", policy[model.HonorsTaints(own)], policy[model.HonorsTaints(def)])
}
