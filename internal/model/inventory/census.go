package inventory

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
)

// A Census holds facts about all workloads together. Each workload asks for them, so they are gathered only once.
type Census struct {
	// HasClusterAutoscaler goes by images, and HasDescheduler also by its policy.
	HasClusterAutoscaler, HasDescheduler bool
	// OnePerPriority has one workload for each priority class and priority in use.
	OnePerPriority []*Deployed
	DaemonSets     []*Deployed

	// selectorKeys has the labels that any budget, constraint or affinity looks at.
	selectorKeys map[string]bool
}

func (s *sorter) takeCensus() Census {
	type rank struct {
		class    string
		priority int32
		isKnown  bool
	}
	census := Census{HasDescheduler: s.hasDeschedulerPolicy, selectorKeys: map[string]bool{}}
	seen := map[rank]bool{}
	for _, w := range s.Workloads {
		census.HasClusterAutoscaler = census.HasClusterAutoscaler || runs(w, "cluster-autoscaler")
		census.HasDescheduler = census.HasDescheduler || runs(w, "descheduler")
		if w.Kind == workload.DaemonSet {
			census.DaemonSets = append(census.DaemonSets, w)
		}
		priority, isKnown := s.Priority(w)
		if r := (rank{w.Spec.PriorityClassName, priority, isKnown}); !seen[r] {
			seen[r] = true
			census.OnePerPriority = append(census.OnePerPriority, w)
		}
		for _, key := range selectorKeysOf(w.Spec) {
			census.selectorKeys[key] = true
		}
	}
	for _, budgets := range s.Budgets {
		for _, b := range budgets {
			for _, requirement := range workload.Requirements(b.Spec.Selector) {
				census.selectorKeys[requirement.Key] = true
			}
		}
	}
	return census
}

// runs reports whether a workload has an image with a name, from any registry.
func runs(w *Deployed, program string) bool {
	return slices.ContainsFunc(w.Spec.Containers, func(c corev1.Container) bool { return imageName(c) == program })
}

// imageName returns etcd for the image registry.k8s.io/etcd:3.6.
func imageName(c corev1.Container) string {
	name, _, _ := strings.Cut(path.Base(c.Image), "@")
	name, _, _ = strings.Cut(name, ":")
	return name
}

// selectorKeysOf returns the labels of pods that a pod's constraints and affinity look at.
func selectorKeysOf(spec *corev1.PodSpec) (keys []string) {
	for _, c := range spec.TopologySpreadConstraints {
		keys = append(keys, c.MatchLabelKeys...)
		for _, requirement := range workload.Requirements(c.LabelSelector) {
			keys = append(keys, requirement.Key)
		}
	}
	if spec.Affinity == nil {
		return keys
	}
	for _, term := range (model.Template{Spec: &corev1.PodSpec{Affinity: spec.Affinity}}).Complete().Terms {
		for _, requirement := range workload.Requirements(term.LabelSelector) {
			keys = append(keys, requirement.Key)
		}
	}
	return keys
}
