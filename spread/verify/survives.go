package verify

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// Survives is [Run] for a test, with the defaults. It returns an error unless every check but [Recovers] is
// guaranteed for every workload. So one replica is not enough, and neither is a workload of which that cannot be
// said, such as a bare Pod or one without replicas. [SurvivesUpgrade] counts only if a PodDisruptionBudget is
// among the objects.
func Survives(objects ...runtime.Object) error {
	checker, err := newChecker(sim.Cluster{}, objects, Options{Disable: []Check{Recovers}})
	if err != nil {
		return err
	}
	if len(checker.Inventory.Budgets) == 0 {
		checker.Disable = append(checker.Disable, check.SurvivesUpgrade)
	}
	judged, _, err := checker.Run(context.Background())
	if err != nil {
		return err
	}
	var failures diag.List
	for _, w := range checker.Inventory.Workloads {
		failures = append(failures, checker.Faults(w)...)
	}
	if len(judged)+len(failures) == 0 {
		return errors.New("there is no workload among the objects")
	}
	for _, w := range judged {
		for _, name := range check.Names() {
			if doubt := whyNotGuaranteed(w, name); doubt != "" {
				failures = append(failures, diag.Diagnostic{
					Rule: string(name), Severity: diag.Error, Object: w.Source.String(),
					Path: string(w.Source.Kind.Constraints()), Message: doubt,
				})
			}
		}
	}
	return failures.Err()
}
