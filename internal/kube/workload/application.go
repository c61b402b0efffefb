package workload

import (
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/fieldpath"
)

// An Unrendered is a KubeVela Application among objects that should be workloads. Making its workloads takes CUE,
// which the packages that judge do not link, so they refuse it with this error.
type Unrendered struct{ Namespace, Name string }

// UnrenderedPath is the part of the Application that holds the workloads.
const UnrenderedPath fieldpath.Path = "spec.components"

// UnrenderedAdvice says what to do about an [Unrendered].
const UnrenderedAdvice = "the workloads of a KubeVela Application are not judged in this form; " +
	"pass what cue.Objects returns for it"

// AsUnrendered reports whether an object, typed or unstructured, is a KubeVela Application.
func AsUnrendered(obj runtime.Object) (_ Unrendered, ok bool) {
	const group = "core.oam.dev"
	meta, hasMeta := obj.(metav1.Object)
	if !hasMeta || isNil(obj) {
		return Unrendered{}, false
	}
	kind := obj.GetObjectKind().GroupVersionKind()
	ok = kind.Group == group && kind.Kind == "Application"
	if kind.Empty() { // as in a typed object from a client or a literal
		goType := reflect.Indirect(reflect.ValueOf(obj)).Type()
		ok = goType.Name() == "Application" && strings.Contains(goType.PkgPath(), group)
	}
	return Unrendered{meta.GetNamespace(), meta.GetName()}, ok
}

// Object names the Application as a diagnostic does.
func (u Unrendered) Object() string { return ObjectName("Application", u.Namespace, u.Name) }

func (u Unrendered) Error() string { return u.Object() + ": " + UnrenderedAdvice }
