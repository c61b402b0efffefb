package edit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// What apply does where a list exists.
const (
	Replace  = "replace"
	Merge    = "merge"
	IfAbsent = "if-absent"
)

// Modes lists those, the default first.
var Modes = []string{Replace, Merge, IfAbsent}

// Why apply leaves a list as it is.
const (
	upToDate = "already up to date"
	hasOwn   = "left with their own constraints"
)

// An Apply puts constraints into the chosen workloads.
type Apply struct {
	source.Selection
	Mode    string
	Builder spread.Builder

	// unresolved are the builder's constraints, and takesSelector says that one has no selector.
	unresolved    []corev1.TopologySpreadConstraint
	takesSelector bool
}

// Run edits the inputs.
func (a *Apply) Run(r *source.Reader, inputs []source.Input, to Destination) (out Tally, err error) {
	a.unresolved, err = a.Builder.Unresolved()
	if err != nil {
		return out, err
	}
	a.takesSelector = slices.ContainsFunc(a.unresolved, func(c corev1.TopologySpreadConstraint) bool {
		return c.LabelSelector == nil
	})
	if err := a.Parse(); err != nil {
		return out, err
	}
	return rewrite(r, inputs, to, a.plan)
}

func (a *Apply) plan(doc *source.Document) (p plan) {
	objects := slices.Collect(doc.Written())
	if doc.Root == nil && a.Path != "" && doc.Line == 1 {
		// A values file with nothing but comments so far.
		objects = []source.Item{{Site: manifest.Site{File: doc.Input.Name}}}
	}
	for _, o := range objects {
		t, chosen := a.Target(o, doc.Input)
		switch {
		case !chosen && a.Matches(o.Object):
			doc.PassOverPods(o)
		case !chosen:
		case a.passesOver(t) != nil:
			doc.Account.PassOver(a.passesOver(t), t.Site)
		default:
			t.Count(doc)
			a.planTarget(&p, t)
		}
	}
	return p
}

// passesOver returns why a chosen workload is left alone, or nil.
func (a *Apply) passesOver(t source.Target) *source.Cause {
	kind := t.Workload
	if kind == nil {
		return nil
	}
	isAskedFor := a.NamesKind(t.Kind) || len(a.Names) > 0
	isOneOff := kind.Group == "batch" || kind == workload.Pod || kind == workload.PodTemplate
	hasNoLabels := t.Node.At(kind.PodLabels()).IsUnset() && (kind.Selector == "" || t.Node.At(kind.Selector) == nil)
	switch {
	case kind == workload.DaemonSet && !a.NamesKind(t.Kind):
		return source.DaemonSet
	case !t.Node.At(kind.PodSpec()).Is(manifest.Map), t.IsPatch && a.Path == "":
		return source.Patch
	case isOneOff && !isAskedFor && t.Node.Get("metadata", "annotations", "helm.sh/hook") != nil:
		return source.Hook
	case !hasNoLabels || !a.takesSelector || isAskedFor:
		return nil
	case isOneOff:
		return source.Unlabelled
	}
	return source.Patch // kustomize gives it its labels
}

func (a *Apply) planTarget(p *plan, t source.Target) {
	existing := t.Node.At(t.List)
	hasEntries := len(existing.Elements())+len(existing.Entries()) > 0
	if fault := a.obstacle(t, existing); fault != nil {
		p.diagnostics = append(p.diagnostics, decode.Invalid(t.Site, t.List, *fault)...)
		return
	}
	if a.Mode == IfAbsent && (hasEntries || existing.Scalar() != "") {
		p.kept = append(p.kept, hasOwn)
		return
	}
	list, faults := a.listFor(t, existing)
	switch {
	case faults != nil:
		p.diagnostics = append(p.diagnostics, faults...)
		return
	case manifest.Equal(existing, list), len(list.Items) == 0 && !hasEntries:
		p.kept = append(p.kept, upToDate)
		return
	case len(list.Items) == 0 && t.Workload != nil:
		list = nil
	}
	p.edits = append(p.edits, manifest.Edit{Path: t.Path.Join(t.List), Value: list})
	p.changes = append(p.changes, t.File+": "+t.Name())
	p.diagnostics = append(p.diagnostics, a.warnings(t)...)
}

// obstacle says why the list cannot go where it is meant to, or is nil.
func (a *Apply) obstacle(t source.Target, existing *manifest.Node) *decode.Fault {
	isOther := !existing.IsUnset() && !existing.Is(manifest.List)
	switch {
	case t.Workload == nil && isOther && !strings.Contains(strings.ToLower(string(t.List)), "spread"):
		message := fmt.Sprintf("%s is here, which --path would overwrite; name the list itself, as in %s",
			existing.Describe(), t.List.Child(workload.ConstraintsField))
		return &decode.Fault{AtKey: true, Message: message}
	case t.Workload == nil && existing == nil && misspeltKey(t) != "":
		message := "--path would add this key beside one much like it; did you mean " + misspeltKey(t) + "?"
		return &decode.Fault{AtKey: true, Message: message}
	case a.Mode == Merge && isOther && (len(existing.Fields) > 0 || existing.Scalar() != ""):
		return &decode.Fault{Message: decode.Mismatch(existing, manifest.List)}
	}
	return nil
}

// misspeltKey returns the key that the last one of --path is a near miss of, or "".
func misspeltKey(t source.Target) string {
	steps, _ := t.List.Steps()
	var keys []string
	for _, f := range t.Node.At(fieldpath.Of(steps[:len(steps)-1])).Entries() {
		keys = append(keys, f.Key.Text)
	}
	near, _ := phrase.Nearest(steps[len(steps)-1].Key, keys)
	return near
}

func (a *Apply) warnings(t source.Target) diag.List {
	hasHash := func(c spread.Constraint) bool {
		return slices.Contains(c.Spec().MatchLabelKeys, spread.PodTemplateHash)
	}
	kindsWithoutHash := []*workload.Kind{
		workload.StatefulSet, workload.DaemonSet, workload.Job, workload.CronJob, workload.ReplicationController,
	}
	switch {
	case t.Workload == nil && a.takesSelector:
		const message = "no workload is at hand to take a selector from, so it is left out; " +
			"check that the chart or operator fills it in, or write one in the parameters"
		return diag.List{t.Diagnostic(diag.Warning, rule.SelectorMissing, t.List, true, message)}
	case slices.Contains(kindsWithoutHash, t.Workload) && slices.ContainsFunc(a.builderFor(t).Constraints(), hasHash):
		message := "the pods of a " + t.Kind + " never get " + spread.PodTemplateHash +
			", so that key of matchLabelKeys is ignored here; give each --kind its own parameters"
		return diag.List{t.Diagnostic(diag.Warning, rule.LabelKeyAbsent, t.List, true, message)}
	}
	return nil
}
