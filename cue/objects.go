package cue

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// LocalCluster is KubeVela's name for the cluster that an Application itself is applied to.
const LocalCluster = vela.LocalCluster

// Objects returns what KubeVela deploys for the Applications in src, ready for lint.Check and verify.Run.
// For an Application that is a Go value, src is its JSON, with its apiVersion and kind.
//
// The objects are by cluster: [LocalCluster], a name in a topology policy, or a selector such as "region=eu".
// They are the workloads and whatever else bears on where pods go, such as PodDisruptionBudgets. A built-in
// component has only the fields that bear on that, so the objects are for judging, and not for applying.
//
// A part of an Application that cannot be followed is a warning, and verify.Run gives the verdict unknown for
// a workload that it may change. A component that has no objects at all, for want of its definition, is an error
// unless [Lenient] is given. The error is a [diag.List] of every fault.
func Objects(
	name string, src []byte, opts ...Option,
) (byCluster map[string][]runtime.Object, warnings diag.List, err error) {
	f := &file{name: name, options: options{}.with(opts)}
	byCluster = map[string][]runtime.Object{}
	hasApplication := false
	for _, doc := range f.documents(src) {
		for o := range doc.Objects() {
			if app, ok := vela.Read(o); ok && o.Kind == "Application" {
				hasApplication = true
				site := manifest.Site{File: name, Object: o}
				f.addObjects(byCluster, site, app.Render(site, f.allDefinitions()))
			}
		}
	}
	if !hasApplication && len(f.diagnostics) == 0 {
		f.report(top, diag.Error, rule.NotParameters,
			"there is no KubeVela Application here; one has apiVersion: core.oam.dev/v1beta1 and kind: Application")
	}
	warnings, err = f.outcome()
	if err != nil {
		return nil, warnings, err
	}
	return byCluster, warnings, nil
}

func (f *file) addObjects(byCluster map[string][]runtime.Object, app manifest.Site, rendering vela.Rendering) {
	f.addOnce(rendering.Remarks)
	for _, unknown := range rendering.Unknown {
		severity := diag.Warning
		if unknown.Component != "" && !f.options.lenient {
			severity = diag.Error
		}
		f.add(app.Diagnostic(severity, rule.NotEvaluated, unknown.Path, false, "not followed: "+unknown.String()))
	}
	for _, made := range rendering.Objects {
		if made.IsReplaced {
			f.add(made.Diagnostic(diag.Warning, rule.NotEvaluated, "", false,
				"this version is left out, since a later workflow step replaces it"))
			continue
		}
		obj, faults := made.Decode()
		f.addOnce(faults)
		if obj != nil {
			inventory.Mark(obj, inventory.Provenance{Unknowns: made.Unknowns})
			byCluster[made.Cluster] = append(byCluster[made.Cluster], obj)
		}
	}
}

// addOnce is for the faults of a component, which are the same in each cluster that it goes to.
func (f *file) addOnce(faults diag.List) {
	for _, fault := range faults {
		if !slices.Contains(f.diagnostics, fault) {
			f.add(fault)
		}
	}
}
