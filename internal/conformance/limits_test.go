package conformance

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

func TestVerifyRefusesTheLimitsThatTheAPIServerDoes(t *testing.T) {
	cp, web := controlplane.Start(t), newDeployment("web")
	answers := map[bool]int{}
	hold := func(collection string, obj runtime.Object, beside ...runtime.Object) {
		text := fixture.Must(json.Marshal(obj))(t)
		_, err := cp.Do(t, http.MethodPost, collection+dryRun, text)
		if err != nil && !apierrors.IsInvalid(err) {
			t.Fatal(err)
		}
		result := fixture.Must(verify.Run(sim.Cluster{}, append(beside, obj), verify.Options{Depth: 1}))(t)
		isRefused := slices.ContainsFunc(result.Findings, func(f verify.Finding) bool { return f.Rule == rule.Invalid })
		if isRefused != (err != nil) {
			t.Errorf("verify: %v\nAPI server: %v\n%s", result.Findings, err, text)
		}
		answers[isRefused]++
	}
	limits := []*intstr.IntOrString{nil, new(intstr.FromInt32(-1)), new(intstr.FromInt32(0)), new(intstr.FromInt32(200))}
	for _, text := range []string{"0%", "00%", "100%", "101%", "-5%", "+5%", "1", "0", "half", ""} {
		limits = append(limits, new(intstr.FromString(text)))
	}
	for _, one := range limits {
		for _, other := range limits {
			d := web.DeepCopy()
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: one, MaxUnavailable: other}
			hold(deployments, d)
			b := &policyv1.PodDisruptionBudget{ObjectMeta: web.ObjectMeta}
			b.Spec = policyv1.PodDisruptionBudgetSpec{Selector: web.Spec.Selector, MinAvailable: one, MaxUnavailable: other}
			hold("/apis/policy/v1/namespaces/default/poddisruptionbudgets", b, web)
		}
	}
	for _, kind := range []string{"", "RollingUpdate", "Recreate", "OnDelete", "recreate"} {
		for _, partition := range []*int32{nil, new(int32(-1)), new(int32(1))} {
			d, s := web.DeepCopy(), &appsv1.StatefulSet{ObjectMeta: web.ObjectMeta}
			s.Spec.Selector, s.Spec.Template = web.Spec.Selector, web.Spec.Template
			d.Spec.Strategy.Type, s.Spec.UpdateStrategy.Type = appsv1.DeploymentStrategyType(kind), appsv1.StatefulSetUpdateStrategyType(kind)
			if partition != nil {
				d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{}
				s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: partition}
			}
			hold(deployments, d)
			if kind != "Recreate" { // a later Kubernetes has it behind a gate, so verify names it and does not refuse it
				hold("/apis/apps/v1/namespaces/default/statefulsets", s)
			}
		}
	}
	for _, least := range []*int32{nil, new(int32(-1)), new(int32(1)), new(int32(3))} {
		for most := range int32(4) {
			a := &autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: web.ObjectMeta}
			a.Spec.ScaleTargetRef = autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "web"}
			a.Spec.MinReplicas, a.Spec.MaxReplicas = least, most
			hold("/apis/autoscaling/v1/namespaces/default/horizontalpodautoscalers", a, web)
		}
	}
	t.Logf("%d accepted, %d refused", answers[false], answers[true])
}
