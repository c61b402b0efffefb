package run

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// A linter runs package lint on the documents of one cluster. It decodes them in parallel, reports what cannot be
// decoded, finds the lists of constraints outside workloads, and gives each finding its position.
type linter struct {
	options lint.Options
	// rules holds those that are enabled, by ID.
	rules map[string]lint.Rule
	// referring holds the autoscalers and Rollouts of other documents, by the name of the workload that they refer to.
	referring map[string][]runtime.Object
}

// newLinter returns a linter for options whose Rules are some of [lintRules].
func newLinter(opts lint.Options) (*linter, error) {
	l := &linter{options: opts, rules: map[string]lint.Rule{}}
	for _, r := range opts.Rules {
		l.rules[r.ID] = r
	}
	_, err := lint.Check(nil, opts) // from here on, the options cannot fail
	return l, err
}

// A decodedDocument is what is kept of a document: the findings on its shape, and the objects for the rules.
type decodedDocument struct {
	findings []edit.Repairable
	objects  []lintObject
}

// check returns the findings on the inputs, and the faults that keep any of them from being read.
func (l *linter) check(r *source.Reader, inputs []source.Input) (diag.List, error) {
	r.SetKubeVersion(l.options.KubeVersion)
	documents, faults, err := source.Collect(r, inputs, l.decode)
	var all diag.List
	seen := map[diag.Diagnostic]bool{}
	for f := range l.conclude(documents, false) {
		// A list that is shared, through an anchor or by overlays, is found once for each use.
		place := f.Diagnostic
		place.Path, place.Origin = "", ""
		if !seen[place] {
			seen[place] = true
			all = append(all, f.Diagnostic)
		}
	}
	return append(all, faults...), err
}

// beside returns a linter whose [linter.fixable] knows of some objects in other documents.
func (l *linter) beside(related []runtime.Object) *linter {
	beside := *l
	beside.referring = map[string][]runtime.Object{}
	for _, obj := range related {
		if name := inventory.ReferredName(obj); name != "" {
			beside.referring[name] = append(beside.referring[name], obj)
		}
	}
	return &beside
}

// fixable returns the findings on one document that have a fix.
func (l *linter) fixable(doc *source.Document) []edit.Repairable {
	r := l.decode(doc)
	for _, o := range doc.Objects {
		for _, obj := range l.referring[o.Name()] {
			r.objects = append(r.objects, lintObject{typed: obj})
		}
	}
	findings := slices.Collect(l.conclude([]decodedDocument{r}, true))
	return slices.DeleteFunc(findings, func(f edit.Repairable) bool { return f.Fix == nil })
}

// conclude yields the findings of the documents, and then lint's on their objects.
// Fixes take much memory, so they are kept only on request.
func (l *linter) conclude(documents []decodedDocument, withFixes bool) iter.Seq[edit.Repairable] {
	return func(yield func(edit.Repairable) bool) {
		var objects []*lintObject
		var typed []runtime.Object
		for _, r := range documents {
			for _, f := range r.findings {
				if !yield(f) {
					return
				}
			}
			for i := range r.objects {
				objects = append(objects, &r.objects[i])
				typed = append(typed, r.objects[i].typed)
			}
		}
		found, _ := lint.Check(typed, l.options) // the objects have been decoded
		for _, f := range found {
			if f.Rule == rule.SameKey && objects[f.Index].isComponent {
				continue // its advice is for kubectl, and the Application has a finding of its own
			}
			if !withFixes {
				f.Fix = nil
			}
			if placed, ok := objects[f.Index].place(f, l.rules[f.Rule].Scope, ""); ok && !yield(placed) {
				return
			}
		}
	}
}
