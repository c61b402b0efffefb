package sim_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
)

func web(replicas int32, constraints ...spread.Constraint) *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	deployment.Name = "web"
	deployment.Spec.Replicas = &replicas
	deployment.Spec.Template.Labels = map[string]string{"app": "web"}
	if err := spread.New(constraints...).Apply(deployment); err != nil {
		panic(err)
	}
	return deployment
}

func ExampleRun_checkThatAWorkloadSurvivesLosingAZone() {
	for _, policy := range []corev1.NodeInclusionPolicy{spread.Ignore, spread.Honor} {
		deployment := web(6, spread.Across(spread.Zone).WithNodeTaintsPolicy(policy))

		result, err := sim.Run(sim.Cluster{Nodes: sim.Zones(2, 2, 2)}, []runtime.Object{deployment},
			[]sim.Step{sim.Outage(spread.Zone, "zone-c")}, sim.Options{})
		if err != nil {
			fmt.Println(err)
			return
		}
		after := result.Steps[1].Workloads[0]
		fmt.Println(policy, result.OK(), after.Constraints[0].Domains, after.Pending)
	}
	// Output:
	// Ignore false map[zone-a:2 zone-b:2 zone-c:0] 2
	// Honor true map[zone-a:3 zone-b:3] 0
}
