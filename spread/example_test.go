package spread_test

import (
	"errors"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/verify"
)

func ExampleRequireZones() {
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	deployment.Spec.Replicas = ptr.To[int32](3)
	deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	deployment.Spec.Template.Labels = map[string]string{"app": "web"}

	err := spread.RequireZones().Apply(deployment) // hard over zones, soft over nodes
	if err != nil {
		log.Fatal(err)
	}
	budget, err := spread.Budget(deployment) // create it beside the Deployment
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verify.Survives(deployment, budget))
	// Output:
	// <nil>
}

func ExampleBuilder_Build_fillInAPodSpec() {
	list, err := spread.RequireZones().WithMatchLabels(map[string]string{"app": "web"}).Build()
	if err != nil {
		log.Fatal(err)
	}
	spec := corev1.PodSpec{TopologySpreadConstraints: list}
	fmt.Println(spec.TopologySpreadConstraints[0].TopologyKey)
	// Output: topology.kubernetes.io/zone
}

func ExampleBuilder_ForKind() {
	forDatabase := spread.RequireZones().ForKind("StatefulSet")
	for _, c := range forDatabase.Constraints() {
		fmt.Println(c)
	}
	// Output:
	// topology.kubernetes.io/zone (DoNotSchedule, maxSkew 1, minDomains 2)
	// kubernetes.io/hostname (ScheduleAnyway, maxSkew 1)
}

func ExampleBuilder_Update_softenAHardConstraint() {
	soft := spread.RequireZones().Update(spread.Zone, func(c spread.Constraint) spread.Constraint {
		if c.Spec().WhenUnsatisfiable == spread.ScheduleAnyway {
			return c
		}
		return c.WithWhenUnsatisfiable(spread.ScheduleAnyway).WithoutMinDomains()
	})
	fmt.Println(soft.Constraints()[0])
	// Output:
	// topology.kubernetes.io/zone (ScheduleAnyway, maxSkew 1, nodeTaintsPolicy Honor, matchLabelKeys [pod-template-hash])
}

func Example_spreadADeploymentOverZonesAndNodes() {
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Replicas: ptr.To[int32](6),
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
	}}
	deployment.Spec.Template.Labels = map[string]string{"app": "web"}

	err := spread.New(
		spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash).
			WithMinDomains(2).WithNodeTaintsPolicy(spread.Honor),
		spread.Across(spread.Hostname).WithMaxSkew(2).WithWhenUnsatisfiable(spread.ScheduleAnyway),
	).Apply(deployment) // the selector comes from the workload
	if err != nil {
		fmt.Println(err)
	}

	for _, c := range deployment.Spec.Template.Spec.TopologySpreadConstraints {
		fmt.Println(c.TopologyKey, c.MaxSkew, c.WhenUnsatisfiable, metav1.FormatLabelSelector(c.LabelSelector))
	}
	fmt.Println(verify.Survives(deployment))
	// Output:
	// topology.kubernetes.io/zone 1 DoNotSchedule app=web
	// kubernetes.io/hostname 2 ScheduleAnyway app=web
	// <nil>
}

func ExampleBuilder_Merge_addAZoneRuleAndKeepTheUsersOwn() {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}},
		Spec: corev1.PodSpec{TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
			{MaxSkew: 3, TopologyKey: "example.com/rack", WhenUnsatisfiable: spread.ScheduleAnyway},
		}},
	}
	if err := spread.New(spread.Across(spread.Zone)).Merge(pod); err != nil {
		fmt.Println(err)
	}
	for _, c := range pod.Spec.TopologySpreadConstraints {
		fmt.Println(c.TopologyKey)
	}
	// Output:
	// example.com/rack
	// topology.kubernetes.io/zone
}

func ExampleBuilder_Parameter_fillInAKubeVelaTrait() {
	properties, err := spread.New(spread.Across(spread.Hostname)).WithMatchLabels(map[string]string{"app": "web"}).Parameter()
	fmt.Println(string(properties), err)
	// Output:
	// {"constraints":[{"maxSkew":1,"topologyKey":"kubernetes.io/hostname","whenUnsatisfiable":"DoNotSchedule","labelSelector":{"matchLabels":{"app":"web"}}}]} <nil>
}

func ExampleBuilder_Build_findOutWhichFieldIsWrong() {
	_, err := spread.New(
		spread.Across(spread.Zone).WithWhenUnsatisfiable(spread.ScheduleAnyway).WithMinDomains(3),
	).WithMatchLabels(map[string]string{"app": "web"}).Build()

	var fault *field.Error
	if errors.As(err, &fault) {
		fmt.Println(fault.Field)
	}
	// Output:
	// constraints[0].minDomains
}

func ExampleValidate_checkACustomResourceInAWebhook() {
	fromUser := []corev1.TopologySpreadConstraint{{TopologyKey: spread.Zone, WhenUnsatisfiable: spread.DoNotSchedule}}
	fmt.Println(spread.Validate(fromUser, field.NewPath("spec", "spreading")))
	// Output:
	// [spec.spreading[0].maxSkew: Invalid value: 0: must be greater than zero]
}

func ExampleFromWorkload() {
	deployment := &appsv1.Deployment{}
	deployment.Spec.Template.Labels = map[string]string{"app": "web"}
	stable := spread.Across(spread.Zone).AndMatchExpression("track", spread.NotIn, "canary")
	if err := spread.New(spread.Across(spread.Region), stable, spread.Across(spread.Hostname)).Apply(deployment); err != nil {
		log.Fatal(err)
	}

	relax := func() error {
		b, err := spread.FromWorkload(deployment)
		if err != nil {
			return err
		}
		return b.Remove(spread.Region).
			Replace(spread.Across(spread.Hostname).WithWhenUnsatisfiable(spread.ScheduleAnyway)).
			Update(spread.Zone, func(c spread.Constraint) spread.Constraint { return c.WithMaxSkew(2) }).
			Apply(deployment)
	}
	if err := relax(); err != nil {
		log.Fatal(err)
	}
	for _, c := range deployment.Spec.Template.Spec.TopologySpreadConstraints {
		fmt.Println(c.TopologyKey, c.MaxSkew, c.WhenUnsatisfiable, metav1.FormatLabelSelector(c.LabelSelector))
	}
	// Output:
	// topology.kubernetes.io/zone 2 DoNotSchedule app=web,track notin (canary)
	// kubernetes.io/hostname 1 ScheduleAnyway app=web
}
