// Package audit runs package lint on documents. It reports what cannot be
// decoded, finds lists outside workloads, and gives findings their positions.
package audit

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// Rules returns lint's rules, and after them those on the input as a whole, which have no Check.
func Rules() []lint.Rule { return append(lint.Rules(), inputRules...) }

var inputRules = []lint.Rule{{
	ID: rule.UnknownField, Severity: diag.Warning,
	Summary: "An Application's trait drops a field",
	Doc: "The trait ignores a field that it does not know, " +
		"so a misspelt whenUnsatisfiable leaves the constraint hard.",
}, {
	ID: rule.TraitOnCronJob, Severity: diag.Warning,
	Summary: "The trait does not reach a cron-task's pods",
	Doc: "It patches spec.template, which a CronJob does not have. " +
		"A preset trait, made with definition --defaults, does reach them.",
}, {
	ID: rule.TraitMissesWorkload, Severity: diag.Warning,
	Summary: "An Application's trait patches the wrong object",
	Doc: "A trait patches only the first object of its component, so a Deployment that comes after a Service " +
		"is left as it is. The trait k8s-update-strategy writes the field of its targetKind, whatever the workload is.",
}, {
	ID: rule.StrategicPatch, Severity: diag.Warning,
	Summary: "KubeVela can lose one of two constraints on a key",
	Doc: "KubeVela updates a workload with a strategic merge patch, which matches constraints by topologyKey alone. " +
		"A hard constraint that is added beside a soft one never arrives, and no error says so. " +
		"Keep one constraint for each key, or give the Application a resource-update policy with op: replace.",
}, {
	ID: rule.GatedField, Severity: diag.Warning,
	Summary: "A field is behind a feature gate that is off",
	Doc: "Unless the cluster turns the gate on, Kubernetes refuses the workload or drops the field. " +
		"This is so for the toleration operators Gt and Lt, gang scheduling, evictionResponders, " +
		"and a StatefulSet's strategy Recreate.",
}, {
	ID: rule.NothingChecked, Severity: diag.Error,
	Summary: "The input has nothing to check",
	Doc: "There is no workload and no list of constraints in it. " +
		"If it was piped in, the program that made it may have failed. " +
		"With --skip-other-files this is not reported.",
}}

// An Auditor decodes documents in parallel, and then checks their objects together.
type Auditor struct {
	options lint.Options
	// rules holds those that are enabled, by ID.
	rules map[string]lint.Rule
	// referring holds the autoscalers and Rollouts of other documents, by the name of the workload that they refer to.
	referring map[string][]runtime.Object
}

// New returns an auditor for options whose Rules are some of [Rules].
func New(opts lint.Options) (*Auditor, error) {
	a := &Auditor{options: opts, rules: map[string]lint.Rule{}}
	for _, r := range opts.Rules {
		a.rules[r.ID] = r
	}
	_, err := lint.Check(nil, opts) // from here on, the options cannot fail
	return a, err
}

// KubeVersion returns that of its options.
func (a *Auditor) KubeVersion() string { return a.options.KubeVersion }

// A Repairable is a diagnostic, with the edits to its document that repair it.
type Repairable struct {
	diag.Diagnostic
	Fix []manifest.Edit
	// Ref is that of the object, if there is a fix.
	Ref source.Ref
}

// A report is what is known of a document once it is decoded.
type report struct {
	findings []Repairable
	objects  []object
}

// Check returns the findings on inputs, which are all in one cluster, and the faults that keep any from being read.
func (a *Auditor) Check(r *source.Reader, inputs []source.Input) (diag.List, error) {
	r.SetKubeVersion(a.options.KubeVersion)
	reports, faults, err := source.Collect(r, inputs, a.decode)
	var all diag.List
	seen := map[diag.Diagnostic]bool{}
	for f := range a.conclude(reports, false) {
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

// Beside returns an auditor whose [Auditor.Fixable] knows of some objects in other documents.
func (a *Auditor) Beside(related []runtime.Object) *Auditor {
	beside := *a
	beside.referring = map[string][]runtime.Object{}
	for _, obj := range related {
		if name := inventory.ReferredName(obj); name != "" {
			beside.referring[name] = append(beside.referring[name], obj)
		}
	}
	return &beside
}

// Fixable returns the findings on one document that have a fix.
func (a *Auditor) Fixable(doc *source.Document) []Repairable {
	r := a.decode(doc)
	for _, o := range doc.Objects {
		for _, obj := range a.referring[o.Name()] {
			r.objects = append(r.objects, object{typed: obj})
		}
	}
	findings := slices.Collect(a.conclude([]report{r}, true))
	return slices.DeleteFunc(findings, func(f Repairable) bool { return f.Fix == nil })
}

// conclude yields the findings of the reports, and then lint's on their objects.
// Fixes take much memory, so they are optional.
func (a *Auditor) conclude(reports []report, withFixes bool) iter.Seq[Repairable] {
	return func(yield func(Repairable) bool) {
		var objects []*object
		var typed []runtime.Object
		for _, r := range reports {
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
		found, _ := lint.Check(typed, a.options) // the objects have been decoded
		for _, f := range found {
			if f.Rule == rule.SameKey && objects[f.Index].isComponent {
				continue // its advice is for kubectl, and the Application has a finding of its own
			}
			if !withFixes {
				f.Fix = nil
			}
			if placed, ok := objects[f.Index].place(f, a.rules[f.Rule].Scope, ""); ok && !yield(placed) {
				return
			}
		}
	}
}

// RulesWithout returns the rules that are not disabled.
func RulesWithout(disabled []string) []lint.Rule {
	return slices.DeleteFunc(Rules(), func(r lint.Rule) bool { return slices.Contains(disabled, r.ID) })
}

// AllRules returns [Rules], and then verify's checks.
func AllRules() []lint.Rule { return append(Rules(), verifyRules()...) }

// RuleIDs returns the IDs of [AllRules].
func RuleIDs() (ids []string) {
	for _, r := range AllRules() {
		ids = append(ids, r.ID)
	}
	return ids
}
