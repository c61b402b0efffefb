package cue

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// An Option changes how parameters are checked.
type Option func(*options)

type options struct {
	lenient    bool
	traitNames []string
	// definitions are those of other files.
	definitions []*vela.Definition
	// withOverrides also takes the parameters in override policies, which are checked but never rendered.
	withOverrides bool
}

// Lenient accepts exactly what the trait accepts. What Kubernetes would refuse,
// and fields that the trait drops, are then warnings instead of errors.
func Lenient() Option { return func(o *options) { o.lenient = true } }

// TraitNames adds to the names under which an Application uses the trait, for
// traits that were made with [Definition.Name]. Such a trait may be a preset,
// so it may be used without properties.
func TraitNames(names ...string) Option {
	names = slices.Clone(names)
	return func(o *options) { o.traitNames = append(o.traitNames, names...) }
}

// Definitions adds the ComponentDefinitions and TraitDefinitions in src, which is CUE as vela def apply takes it,
// YAML or JSON. An Application's uses of them are then evaluated as KubeVela does, so the constraints that a preset
// or any other trait gives are checked and rendered. A definition wins over the built-in of its name.
// Those in the Application's own file need no option. A src that holds none adds none.
func Definitions(name string, src []byte) Option {
	found := vela.DefinitionsIn(name, src)
	return func(o *options) { o.definitions = append(o.definitions, found...) }
}

// Vet returns everything there is to say about src, in the order of the file.
// In an Application it also checks the override policies.
// The input is acceptable if the list's Err method returns nil.
func Vet(name string, src []byte, opts ...Option) diag.List {
	f := process(name, src, options{withOverrides: true}.with(opts))
	f.requireUse(diag.Note)
	return f.sorted()
}

// A Patch is what the trait renders from one set of parameters.
type Patch struct {
	// Application and Component name the use of the trait; both are empty for a parameter file.
	Application, Component string
	// JSON is {"spec":{"template":{"spec":{"topologySpreadConstraints":[...]}}}}, a merge patch.
	// For a trait that reaches the pods of a CronJob, that stands under spec.jobTemplate.
	JSON []byte
}

// Render returns the trait's patch for a parameter file, or one for each
// component of an Application that uses the trait. As in the trait, an omitted
// selector renders as {}.
//
// The error is a [diag.List] of every fault; without one, there is at least
// one patch. Warnings are returned either way.
func Render(name string, src []byte, opts ...Option) (patches []Patch, warnings diag.List, err error) {
	f := process(name, src, options{}.with(opts))
	f.requireUse(diag.Error)
	for _, u := range f.uses {
		if u.path == "" && u.patch != nil {
			f.warnOfSharedKeys(u)
		}
	}
	warnings, err = f.outcome()
	if err != nil {
		return nil, warnings, err
	}
	for _, u := range f.uses {
		if u.isOnCronJob {
			u.patch = slices.Concat([]byte(`{"spec":{"jobTemplate":`), u.patch, []byte("}}"))
		}
		patches = append(patches, Patch{Application: u.application, Component: u.component, JSON: u.patch})
	}
	return patches, warnings, nil
}

// Load returns a builder for the one set of parameters in src, and fails as
// [Render] does. An omitted selector stays omitted, so that Apply takes the
// workload's; one written as {} stays empty.
func Load(name string, src []byte, opts ...Option) (b spread.Builder, warnings diag.List, err error) {
	f := process(name, src, options{}.with(opts))
	f.requireUse(diag.Error)
	f.diagnostics = slices.DeleteFunc(f.diagnostics, func(d diag.Diagnostic) bool {
		return d.Rule == rule.SelectorMissing
	})
	if len(f.uses) > 1 {
		message := fmt.Sprintf("the file has %d sets of parameters, and one is needed; "+
			"put that one in a file of its own", len(f.uses))
		f.report(f.uses[1].at("", false), diag.Error, rule.NotParameters, message)
	}
	warnings, err = f.outcome()
	if err != nil {
		return spread.Builder{}, warnings, err
	}
	u := f.uses[0]
	var patch struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	if json.Unmarshal(u.patch, &patch) != nil {
		f.report(u.at("constraints", true), diag.Error, rule.Invalid,
			"a number here does not fit Kubernetes' 32 bits; write a smaller one")
		return spread.Builder{}, warnings, f.diagnostics.Err()
	}
	constraints := patch.Spec.Template.Spec.TopologySpreadConstraints
	for i, written := range u.parameter().Get("constraints").Elements() {
		if written.Get("labelSelector") == nil {
			constraints[i].LabelSelector = nil
		}
	}
	return spread.From(constraints...), warnings, nil
}

// A file is one input on its way through the package.
type file struct {
	name        string
	options     options
	uses        []*use
	diagnostics diag.List
	// firstApplication and firstOtherKind are where to point if the file turns out to hold no parameters.
	firstApplication, firstOtherKind *place
	// usesPreset says that a component leaves the constraints to the trait's definition.
	usesPreset bool
	// definitions are the file's own.
	definitions []*vela.Definition
}

func (o options) with(opts []Option) options {
	for _, set := range opts {
		if set != nil {
			set(&o)
		}
	}
	return o
}

func process(name string, src []byte, opts options) *file {
	f := &file{name: name, options: opts}
	f.read(src)
	for _, u := range f.uses {
		f.check(u)
	}
	return f
}

func (f *file) report(at place, severity diag.Severity, ruleID, message string) {
	f.add(diag.Diagnostic{
		Rule: ruleID, Severity: severity, Message: message,
		File: f.name, Line: at.Line, Column: at.Column, Object: at.object, Path: string(at.path),
	})
}

func (f *file) add(d diag.Diagnostic) { f.diagnostics = append(f.diagnostics, d) }

func (f *file) sorted() diag.List {
	slices.SortStableFunc(f.diagnostics, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	return f.diagnostics
}

func (f *file) outcome() (warnings diag.List, err error) {
	for _, d := range f.sorted() {
		if d.Severity != diag.Error {
			warnings = append(warnings, d)
		}
	}
	return warnings, f.diagnostics.Err()
}
