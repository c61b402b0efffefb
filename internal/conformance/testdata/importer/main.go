// Command importer is a project that is built on controller-runtime. spreading.go is added to it later.
package main

import (
	"context"
	"log"

	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
)

var jobs []func(context.Context, kubernetes.Interface) error

func main() {
	clientset := kubernetes.NewForConfigOrDie(ctrl.GetConfigOrDie())
	for _, job := range jobs {
		if err := job(context.Background(), clientset); err != nil {
			log.Fatal(err)
		}
	}
}
