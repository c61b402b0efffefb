package inventory

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

func faultsOf(w workload.Workload) (faults diag.List) {
	for _, fault := range (validation.Rules{PodHasLabel: w.PodsHave}).Check(w.Constraints(), nil) {
		if fault.Message != "" {
			faults = append(faults, invalid(w, string(w.Kind.Constraints().Join(fault.Path)), fault.Message))
		}
	}
	if replicas, _ := w.Replicas(); replicas < 0 {
		faults = append(faults, invalid(w, "spec.replicas", validation.Negative))
	}
	for _, fault := range strategyFaults(w) {
		faults = append(faults, invalid(w, string(fault.Path), fault.Message))
	}
	return faults
}

// strategyFaults passes over a custom kind that is read as one of these, since it has rules of its own.
func strategyFaults(w workload.Workload) []validation.Fault {
	switch w.Kind {
	case workload.Deployment:
		return validation.DeploymentStrategy(w.Typed.(*appsv1.Deployment).Spec.Strategy)
	case workload.StatefulSet:
		return validation.StatefulSetStrategy(w.Typed.(*appsv1.StatefulSet).Spec.UpdateStrategy)
	}
	return nil
}

// addFaultsOfRelated withholds the verdicts of a workload whose budget or autoscaler would never reach the cluster.
func (s *sorter) addFaultsOfRelated() {
	for _, w := range s.Workloads {
		for _, message := range s.autoscalerFaults[w.ID()] {
			w.Faults = append(w.Faults, invalid(w.Workload, "", message))
		}
	}
	for namespace, budgets := range s.Budgets {
		for _, b := range budgets {
			messages := refusals("budget", b.Name, validation.Budget(b.Spec))
			for i := 0; len(messages) > 0 && i < len(s.Workloads); i++ {
				if w := s.Workloads[i]; w.Namespace() == namespace && Selects(b, w) {
					w.Faults = append(w.Faults, invalid(w.Workload, "", messages[0]))
				}
			}
		}
	}
}

func refusals(what, name string, faults []validation.Fault) (messages []string) {
	for _, f := range faults {
		messages = append(messages, fmt.Sprintf("Kubernetes refuses its %s %s: %s %s", what, name, f.Path, f.Message))
	}
	return messages
}

func invalid(w workload.Workload, path, message string) diag.Diagnostic {
	return diag.Diagnostic{Rule: rule.Invalid, Severity: diag.Error, Object: w.String(), Path: path, Message: message}
}
