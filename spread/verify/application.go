package verify

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// setApplicationsAside returns a finding for each KubeVela Application, which the model would refuse.
// An empty object takes the Application's place, so that the other objects keep their indexes.
func setApplicationsAside(objects []runtime.Object) (rest []runtime.Object, findings []Finding) {
	rest = slices.Clone(objects)
	for i, obj := range objects {
		application, ok := workload.AsUnrendered(obj)
		if !ok {
			continue
		}
		rest[i] = &metav1.PartialObjectMetadata{}
		findings = append(findings, Finding{
			Kind: "Application", Namespace: application.Namespace, Name: application.Name, Index: i,
			Diagnostic: diag.Diagnostic{
				Rule: rule.NotEvaluated, Severity: diag.Error, Object: application.Object(),
				Path: string(workload.UnrenderedPath), Message: workload.UnrenderedAdvice,
			},
		})
	}
	return rest, findings
}
