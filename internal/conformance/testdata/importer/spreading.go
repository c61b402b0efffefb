package main

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/topospread/topospread/spread"
	_ "github.com/topospread/topospread/spread/lint"
	_ "github.com/topospread/topospread/spread/sim"
)

func init() { jobs = append(jobs, applyServerSide) }

func applyServerSide(ctx context.Context, clientset kubernetes.Interface) error {
	zone := spread.Across(spread.Zone)
	spreading := spread.New(zone.WithMaxSkew(3), zone.WithWhenUnsatisfiable(spread.ScheduleAnyway))

	patch, err := spreading.WithMatchLabels(map[string]string{"app": "web"}).Patch()
	if err != nil {
		return err
	}
	deployment := appsv1ac.Deployment("web", "default")
	if err := json.Unmarshal(patch, deployment); err != nil {
		return err
	}
	_, err = clientset.AppsV1().Deployments("default").Apply(ctx, deployment, metav1.ApplyOptions{FieldManager: "spreading"})
	return err
}
