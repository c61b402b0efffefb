// Package importing gets parameters out of the workloads that have constraints.
package importing

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// Parameters are one workload's constraints.
type Parameters struct {
	Origin string
	// File is the parameter file.
	File *manifest.Node
}

type extracted struct {
	found       []Parameters
	diagnostics diag.List
}

// All returns the parameters of the chosen workloads. A list that vet would refuse is reported instead.
func All(
	r *source.Reader, inputs []source.Input, chosen *source.Selection,
) (all []Parameters, diagnostics diag.List, err error) {
	results, diagnostics, err := source.Collect(r, inputs, func(doc *source.Document) (out extracted) {
		for o := range doc.Deployed() {
			if t, isChosen := chosen.Target(o, doc.Input); isChosen {
				t.Count(doc)
				out.add(t)
			}
		}
		return out
	})
	for _, result := range results {
		all = append(all, result.found...)
		diagnostics = append(diagnostics, result.diagnostics...)
	}
	return all, diagnostics, err
}

func (e *extracted) add(t source.Target) {
	if i := slices.IndexFunc(t.Unknown, func(path fieldpath.Path) bool { return path.Within(t.List) }); i >= 0 {
		path := t.Unknown[i]
		expression := phrase.Quote(t.Node.At(path).Scalar())
		message := expression + " is not a literal, so the list is not checked and not imported"
		e.diagnostics = append(e.diagnostics, t.Diagnostic(diag.Warning, rule.Placeholder, path, false, message))
		return
	}
	list := decode.Constraints(t.Node.At(t.List), decode.Kubernetes)
	if t.Workload == workload.Pod {
		pod, _, _ := decode.Outline(t.Object, t.Workload, list)
		w, _, _ := workload.Of(pod)
		list.Constraints = w.Constraints()
	}
	faults := decode.Invalid(t.Site, t.List, list.Faults(validation.Parameters)...)
	e.diagnostics = append(e.diagnostics, faults...)
	if len(faults) == 0 && len(list.Constraints) > 0 {
		constraints, _ := manifest.FromValue(list.Constraints) // API types always encode
		e.found = append(e.found, Parameters{t.Name() + " in " + t.File, manifest.NewMap("constraints", constraints)})
	}
}
