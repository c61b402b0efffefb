package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
)

// A scenario is the checked input that all runs share.
type scenario struct {
	Cluster
	workloads []workload.Workload
	services  []corev1.Service
	steps     []Step
	// running groups the cluster's pods, and pods is the most that there are at any time.
	running []*podSet
	pods    int
	// unsized names the nodes that were given the usual size, and otherKinds the kinds that were not used.
	unsized    []string
	otherKinds map[string]bool
}

func newScenario(cluster Cluster, objects []runtime.Object, steps []Step) (*scenario, error) {
	s := &scenario{Cluster: cluster, steps: steps, otherKinds: map[string]bool{}}
	if err := s.checkNodes(); err != nil {
		return nil, err
	}
	var faults diag.List
	seen := map[string]bool{}
	for i, obj := range objects {
		w, isWorkload, err := workload.Of(obj)
		switch service, isService := workload.As[corev1.Service](obj, "Service"); {
		case err != nil:
			return nil, fmt.Errorf("object %d: %w", i, err)
		case isService:
			s.services = append(s.services, *service)
		case isWorkload && w.Kind != workload.PodTemplate:
			name := workload.ObjectName(w.KindName, w.Namespace(), w.Meta.GetName())
			faults = append(faults, faultsOf(w, seen[name] && w.Meta.GetName() != "")...)
			s.workloads, seen[name] = append(s.workloads, w), true
		case !isWorkload:
			s.otherKinds[obj.GetObjectKind().GroupVersionKind().Kind] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cluster.Defaults)) {
		for _, fault := range validation.CheckDefaults(cluster.Defaults[name]) {
			faults = append(faults, diag.Diagnostic{Rule: rule.Invalid, Severity: diag.Error, Path: "defaults of " + name + string(fault.Path), Message: fault.Message})
		}
	}
	if len(faults) > 0 {
		return nil, faults
	}
	var sets podSets
	for i := range cluster.Pods {
		sets.add(&cluster.Pods[i])
	}
	s.running = sets.all
	return s, s.checkSteps()
}

func faultsOf(w workload.Workload, isRepeat bool) (faults diag.List) {
	add := func(path, message string) {
		faults = append(faults, diag.Diagnostic{Rule: rule.Invalid, Severity: diag.Error, Object: w.String(), Path: path, Message: message})
	}
	for _, fault := range (validation.Rules{PodHasLabel: w.PodsHave}).Check(w.Constraints(), nil) {
		if fault.Message != "" {
			add(string(w.Kind.Constraints().Join(fault.Path)), fault.Message)
		}
	}
	if replicas, _ := w.Replicas(); replicas < 0 {
		add("spec.replicas", "is negative; write 0 or more")
	}
	if isRepeat {
		add("metadata.name", "the input has this workload twice; give one version of it, such as the output of kustomize build")
	}
	return faults
}

func (s *scenario) checkNodes() error {
	added := 0
	for _, step := range s.steps {
		if step.verb == addNode {
			added++
		}
	}
	switch total := len(s.Nodes) + added; {
	case len(s.Nodes) == 0:
		return errors.New("the cluster has no nodes")
	case total > MaxNodes:
		return tooMany(total, MaxNodes, "nodes")
	}
	s.Nodes = slices.Clone(s.Nodes)
	seen := map[string]bool{}
	for i := range s.Nodes {
		node := &s.Nodes[i]
		if seen[node.Name] {
			return diag.List{{Rule: rule.Invalid, Severity: diag.Error, Object: "Node/" + node.Name, Message: "there are two nodes with this name; keep one"}}
		}
		if seen[node.Name] = true; len(node.Status.Allocatable) == 0 {
			node.Status.Allocatable = node.Status.Capacity
		}
		if len(node.Status.Allocatable) == 0 {
			node.Status.Allocatable, s.unsized = usualSize(), append(s.unsized, node.Name)
		}
	}
	return nil
}

func tooMany(n, limit int, what string) error {
	return diag.List{{Rule: rule.Limit, Severity: diag.Error, Message: fmt.Sprintf("%d %s are more than the limit of %d for a simulation", n, what, limit)}}
}

// actsOn reports whether a scale or rollout is for a workload.
func (s Step) actsOn(w workload.Workload) bool {
	rolls := w.Kind == workload.Deployment || w.Kind == workload.StatefulSet || w.Kind == workload.Custom
	scales := rolls || w.Kind == workload.ReplicaSet || w.Kind == workload.ReplicationController
	return (s.verb == rollout && rolls || s.verb == scale && scales) && (s.workload == "" || s.workload == w.Meta.GetName())
}

// checkSteps also counts the pods.
func (s *scenario) checkSteps() error {
	for _, step := range s.steps {
		switch {
		case step.verb == "", step.replicas < 0:
			return errors.New("a step is malformed; make it with Scale, Rollout, Drain, Outage, AddNode or ParseStep")
		case step.verb == addNode && len(k8svalidation.IsValidLabelValue(step.value)) > 0:
			return fmt.Errorf("step %s: %s", step, validation.NotALabelValue(step.value))
		case step.workload != "" && step.verb != scale && step.verb != rollout:
			return fmt.Errorf("step %s is about nodes, so it cannot be for one workload", step)
		case (step.verb == scale || step.verb == rollout) && !slices.ContainsFunc(s.workloads, step.actsOn):
			var names []string
			for _, w := range s.workloads {
				names = append(names, w.String())
			}
			return fmt.Errorf("step %s applies to no workload; the input has %s", step, cmp.Or(phrase.Some(names, 8), "none"))
		}
	}
	s.pods = len(s.Pods)
	for _, w := range s.workloads {
		most, _ := w.Replicas()
		if w.Kind == workload.DaemonSet {
			most = len(s.Nodes)
		}
		for _, step := range s.steps {
			if step.verb == scale && step.actsOn(w) {
				most = max(most, min(step.replicas, math.MaxInt32))
			}
		}
		s.pods += most
	}
	if s.pods > MaxPods {
		return tooMany(s.pods, MaxPods, "pods")
	}
	return nil
}
