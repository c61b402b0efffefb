// Command operator is the core of an operator: it admits the Cache on stdin as
// a webhook would, and prints the constraints of the pod template that a
// reconciler would deploy.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	v1 "github.com/topospread/topospread/examples/operator/v1"
	"github.com/topospread/topospread/spread"
)

// validate is the body of a webhook's ValidateCreate and ValidateUpdate. The CRD
// checks each field on its own, and this adds the rules that compare fields.
func validate(cache *v1.Cache) error {
	if cache.Spec.Spread == nil {
		return nil
	}
	if errs := cache.Spec.Spread.Validate(field.NewPath("spec", "spread")); len(errs) > 0 {
		return apierrors.NewInvalid(cache.GroupVersionKind().GroupKind(), cache.Name, errs)
	}
	return nil
}

// A Builder is immutable, so every reconcile can share this one.
var defaultSpreading = spread.New(
	spread.Across(spread.Zone).WithWhenUnsatisfiable(spread.ScheduleAnyway),
	spread.Across(spread.Hostname).WithWhenUnsatisfiable(spread.ScheduleAnyway),
)

func podTemplate(cache *v1.Cache) (corev1.PodTemplateSpec, error) {
	var template corev1.PodTemplateSpec
	template.Labels = map[string]string{"app.kubernetes.io/instance": cache.Name}
	template.Spec.Containers = []corev1.Container{{Name: "cache", Image: "example.com/cache:1"}}

	spreading := defaultSpreading
	if cache.Spec.Spread != nil {
		spreading = cache.Spec.Spread.Builder()
	}
	err := spreading.ApplyToTemplate(&template) // an omitted selector becomes the template's labels
	return template, err
}

func run() error {
	manifest, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var cache v1.Cache
	if err := yaml.UnmarshalStrict(manifest, &cache); err != nil {
		return err
	}
	if err := validate(&cache); err != nil {
		return err
	}
	template, err := podTemplate(&cache)
	if err != nil {
		return err
	}
	out, err := yaml.Marshal(template.Spec.TopologySpreadConstraints)
	fmt.Print(string(out))
	return err
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}
