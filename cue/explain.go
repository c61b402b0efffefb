package cue

import (
	"fmt"

	"cuelang.org/go/cue"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render/evaluate"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// check has CUE decide on a use, and words the reasons in Go: CUE's own
// messages list every branch of a disjunction and hide one fault behind another.
func (f *file) check(u *use) {
	schema := compiled.borrow()
	defer compiled.release(schema)
	parameter := u.parameter()
	if f.options.lenient && u.path != "" && isEmptyMap(parameter) {
		f.report(u.at("", true), diag.Warning, rule.Invalid,
			"there are no constraints, so KubeVela renders an empty list and the trait spreads nothing; "+
				"add some, or remove the trait")
		u.patch = schema.decide(manifest.NewMap("constraints", manifest.NewList()), true).patch
		return
	}
	constraints := parameter.Get("constraints")
	if n := len(constraints.Elements()); n > validation.MaxConstraints {
		message := fmt.Sprintf("%d constraints are more than the limit of %d", n, validation.MaxConstraints)
		f.report(u.at("constraints", true), diag.Error, rule.Limit, message)
		return
	}
	if u.path == "" {
		f.readAsStockCUE(u, constraints, nil)
	} else {
		readAsKubectl(constraints)
	}
	v := schema.decide(parameter, f.options.lenient)
	u.patch = v.patch
	if v.err != nil || f.options.lenient {
		f.explain(u, v)
	}
	f.warnOfSelectors(u, constraints)
}

func (f *file) explain(u *use, v verdict) {
	explained := false
	for _, fault := range faultsIn(u.parameter()) {
		if u.parameter().At(fault.Path).Is(manifest.Unresolved) && v.resolves(fault.Path) {
			continue
		}
		severity, id := diag.Error, rule.Invalid
		if fault.Class == decode.Dropped {
			id = rule.UnknownField
		}
		if v.err == nil || f.options.lenient && fault.Class != decode.Shape {
			severity = diag.Warning
		}
		explained = explained || severity == diag.Error
		f.report(u.at(fault.Path, fault.AtKey), severity, id, fault.Message)
	}
	if v.err != nil && !explained {
		message, _ := evaluate.FirstMessage(v.err)
		f.report(u.at("", false), diag.Error, rule.Invalid, "the schema refuses these parameters: "+message)
	}
}

// faultsIn is the Go verdict on a set of parameters, with paths that start there.
func faultsIn(parameter *manifest.Node) []decode.Fault {
	if !parameter.IsUnset() && parameter.Kind != manifest.Map {
		return []decode.Fault{{Message: parameter.Describe() + ` is not a map; put the list under "constraints:"`}}
	}
	var faults []decode.Fault
	list := parameter.Get("constraints")
	misspelt := misspeltConstraints(parameter)
	absent := list == nil
	for _, field := range parameter.Entries() {
		fault := decode.Fault{Path: fieldpath.Path("").Child(field.Key.Text), AtKey: true}
		switch key := field.Key.Text; {
		case key == "constraints", key == "$schema" && field.Value.Is(manifest.String):
			continue
		case list == nil && (key == misspelt || key == workload.ConstraintsField):
			fault.Message = "unknown field; did you mean constraints?"
			absent = false
		default:
			fault.Class = decode.Dropped
			fault.Message = "unknown field, which the trait drops without a word; the only field here is constraints"
		}
		faults = append(faults, fault)
	}
	if absent {
		faults = append(faults, decode.Fault{Path: "constraints", Message: "is required; add the list of constraints"})
	}
	for _, fault := range decode.Constraints(list, decode.Trait).Faults(validation.Parameters) {
		fault.Path = fieldpath.Path("constraints").Join(fault.Path)
		faults = append(faults, fault)
	}
	return faults
}

// resolves reports whether the schema's defaults made the value at path concrete.
func (v verdict) resolves(path fieldpath.Path) bool {
	value := v.value
	steps, _ := path.Steps()
	for _, step := range steps {
		selector := cue.Str(step.Key)
		if step.IsIndex {
			selector = cue.Index(step.Index)
		}
		value = value.LookupPath(cue.MakePath(selector))
	}
	return value.Exists() && value.Validate(cue.Concrete(true)) == nil
}

// readAsKubectl takes 1.0 for 1, since an Application goes through kubectl.
func readAsKubectl(constraints *manifest.Node) {
	for _, c := range constraints.Elements() {
		for i, field := range c.Fields {
			c.Fields[i].Value = field.Value.AsKubectlSends()
		}
	}
}

// readAsStockCUE reads a parameter file's merge keys, and its no or 08, as stock cue does.
func (f *file) readAsStockCUE(u *use, n *manifest.Node, steps []fieldpath.Step) {
	n.PreferWrittenKeys()
	if n != nil && n.Ambiguous {
		path := fieldpath.Path("constraints").Join(fieldpath.Of(steps))
		message := "read as a string here, but kubectl and KubeVela would read " + n.Describe() +
			"; put it in quotes: " + phrase.Quote(n.Text)
		f.report(u.at(path, false), diag.Warning, rule.UnquotedString, message)
		n.Kind, n.Ambiguous = manifest.String, false
	}
	for _, field := range n.Entries() {
		f.readAsStockCUE(u, field.Value, append(steps, fieldpath.Step{Key: field.Key.Text}))
	}
	for i, item := range n.Elements() {
		f.readAsStockCUE(u, item, append(steps, fieldpath.Step{Index: i, IsIndex: true}))
	}
}
