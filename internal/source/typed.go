package source

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/spread/diag"
)

// decoded holds objects as their API types.
type decoded struct {
	objects []runtime.Object
	faults  diag.List
}

func (d *decoded) add(obj runtime.Object, faults diag.List) {
	if obj != nil && len(faults) == 0 {
		d.objects = append(d.objects, obj)
	}
	d.faults = append(d.faults, faults...)
}

func related(o Item) (runtime.Object, diag.List) {
	obj, faults := decode.Related(o.Object)
	if obj == nil && len(faults) == 0 {
		obj = decode.Traffic(o.Object)
	}
	return obj, decode.Invalid(o.Site, "", faults...)
}

// runningPod trusts the constraints, which the API server has accepted.
func runningPod(o Item) (runtime.Object, diag.List) {
	list := decode.Constraints(o.Node.At(o.Workload.Constraints()), decode.Kubernetes)
	obj, faults := decode.Workload(o.Object, o.Workload, list)
	return obj, decode.Invalid(o.Site, "", faults...)
}

func validWorkload(o Item) (runtime.Object, diag.List) {
	path := o.Workload.Constraints()
	list := decode.Constraints(o.Node.At(path), decode.Kubernetes)
	obj, faults := decode.Workload(o.Object, o.Workload, list)
	if o.Workload != workload.Custom {
		faults = append(faults, decode.Strays(o.Object, o.Workload)...)
	}
	found := decode.Invalid(o.Site, "", faults...)
	if w, ok, _ := workload.Of(obj); ok {
		list.Constraints = w.Constraints()
		inList := list.Faults(validation.Rules{PodHasLabel: w.PodsHave})
		found = append(found, decode.Invalid(o.Site, path, inList...)...)
	}
	return obj, found
}
