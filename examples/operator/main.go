// Command operator shows how a controller spreads the Deployment that it generates.
package main

import (
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/spread"
)

// A Builder is immutable, so every reconcile can share this one.
var spreading = spread.New(
	spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash).WithNodeTaintsPolicy(spread.Honor),
	spread.Across(spread.Hostname).WithWhenUnsatisfiable(spread.ScheduleAnyway),
)

func desiredDeployment(name string) (*appsv1.Deployment, error) {
	labels := map[string]string{"app.kubernetes.io/name": name}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}}
	deployment.Spec.Selector = &metav1.LabelSelector{MatchLabels: labels}
	deployment.Spec.Template.Labels = labels

	if err := spreading.Apply(deployment); err != nil {
		return nil, fmt.Errorf("spreading %s: %w", name, err)
	}
	return deployment, nil
}

func main() {
	deployment, err := desiredDeployment("cache")
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range deployment.Spec.Template.Spec.TopologySpreadConstraints {
		fmt.Printf("%s, %s, counting %s\n", c.TopologyKey, c.WhenUnsatisfiable, metav1.FormatLabelSelector(c.LabelSelector))
	}
}
