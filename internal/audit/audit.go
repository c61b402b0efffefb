// Package audit runs package lint on documents. It reports what cannot be
// decoded, finds lists outside workloads, and gives findings their positions.
package audit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// An Auditor checks documents, in parallel if need be, and then compares their objects.
type Auditor struct {
	// alone has the rules that look at one object, and together the others.
	alone, together lint.Options
	enabled         map[string]bool
	// repairing says that findings need their fixes, which take much memory.
	repairing bool
}

// New returns an auditor for options whose Rules are set.
func New(opts lint.Options) (*Auditor, error) {
	a := &Auditor{alone: opts, together: opts, enabled: map[string]bool{}}
	a.alone.Rules, a.together.Rules = []lint.Rule{}, []lint.Rule{}
	for _, r := range opts.Rules {
		if a.enabled[r.ID] = true; rule.ComparesObjects(r.ID) {
			a.together.Rules = append(a.together.Rules, r)
		} else {
			a.alone.Rules = append(a.alone.Rules, r)
		}
	}
	_, err := lint.Check(nil, opts) // from here on, the options cannot fail
	return a, err
}

// A Finding is a diagnostic with, during [Auditor.Repair], the edits to its document that repair it.
type Finding struct {
	diag.Diagnostic
	Fix []manifest.Edit
}

// A Report is the outcome for one document.
type Report struct {
	Findings []Finding
	// Concerned says that the document has a workload, a list or a scheduler configuration.
	Concerned bool
	objects   []object
}

// An object is kept for the rules that compare objects.
type object struct {
	typed runtime.Object
	list  decode.List
	// site finds the object again. Keeping every tree would take several times the memory.
	site func() manifest.Site
}

// Document checks what a document holds.
func (a *Auditor) Document(file string, doc *manifest.Document) *Report {
	r := &Report{}
	reread := &manifest.Document{Text: doc.Text, Line: doc.Line}
	for o := range manifest.Objects(doc.Root) {
		rest := manifest.Object{APIVersion: o.APIVersion, Kind: o.Kind, Path: o.Path}
		a.object(r, doc, manifest.Site{File: file, Object: o}, func() manifest.Site {
			if reread.Root == nil {
				reread.Parse(file)
			}
			rest.Node = reread.Root.At(rest.Path)
			return manifest.Site{File: file, Object: rest}
		})
	}
	return r
}

// Sites checks objects that come from another language.
func (a *Auditor) Sites(sites []manifest.Site) *Report {
	r := &Report{}
	for _, site := range sites {
		a.object(r, &manifest.Document{}, site, func() manifest.Site { return site })
	}
	return r
}

func (a *Auditor) object(r *Report, doc *manifest.Document, site manifest.Site, again func() manifest.Site) {
	c := checker{Auditor: a, report: r, doc: doc, site: site}
	kind := decode.WorkloadKind(site.Object)
	if kind != nil && kind != workload.Custom {
		c.faults("", decode.Strays(site.Object, kind))
	}
	var other runtime.Object
	switch {
	case kind != nil && decode.IsWhole(site.Object, kind):
		c.workload(kind, again)
		return
	case site.Kind == "Service" && len(a.together.Defaults) > 0:
		other = &corev1.Service{}
	case site.Kind == "PersistentVolume":
		other = &corev1.PersistentVolume{}
	}
	if other != nil && decode.Into(site.Node, other) == nil {
		r.objects = append(r.objects, object{typed: other})
	}
	for _, place := range decode.Search(doc, site) {
		inner := c
		if r.Concerned, inner.site = true, place.Site; place.IsScheduler {
			inner.scheduler(place)
		} else {
			inner.list(place.Path, place.InPatch)
		}
	}
}

// Conclude runs the rules that need all the objects, and returns their findings after those of the reports.
func (a *Auditor) Conclude(reports []*Report) diag.List {
	reports = append(slices.Clip(reports), a.compare(reports))
	total := 0
	for _, r := range reports {
		total += len(r.Findings)
	}
	all, seen := make(diag.List, 0, total), map[diag.Diagnostic]bool{}
	for _, r := range reports {
		// A list that a document shares through an anchor is found once for each use.
		clear(seen)
		for _, f := range r.Findings {
			place := f.Diagnostic
			if place.Path = ""; !seen[place] {
				seen[place], all = true, append(all, f.Diagnostic)
			}
		}
		r.Findings = nil
	}
	return all
}

func (a *Auditor) compare(reports []*Report) *Report {
	var objects []*object
	var typed []runtime.Object
	for _, r := range reports {
		for i, o := range r.objects {
			objects, typed = append(objects, &r.objects[i]), append(typed, o.typed)
		}
	}
	found, _ := lint.Check(typed, a.together)
	all := &Report{}
	for _, f := range found {
		o := objects[f.Index]
		c := checker{Auditor: a, report: all, site: o.site()}
		c.findings("", decode.WorkloadKind(c.site.Object).Constraints(), o.list, []lint.Finding{f})
	}
	for _, r := range reports {
		r.objects = nil // a big run needs the memory
	}
	return all
}

// A checker checks one object.
type checker struct {
	*Auditor
	report *Report
	doc    *manifest.Document
	site   manifest.Site
}

func (c checker) workload(kind *workload.Kind, again func() manifest.Site) {
	path := kind.Constraints()
	if c.site.Node.At(path) != nil {
		_, faults := decode.Pods(c.site.Object, kind)
		if c.faults("", faults); slices.ContainsFunc(faults, func(f decode.Fault) bool { return f.Placeholder != "" }) {
			c.list(path, false) // its pods are not known
			return
		}
	}
	list := c.decode(path, decode.Kubernetes)
	typed, ok := decode.Outline(c.site.Object, kind, list)
	if !ok {
		found, _ := lint.CheckList(list.Constraints, c.alone)
		c.findings(path, path, list, found)
		return
	}
	found, _ := lint.Check([]runtime.Object{typed}, c.alone)
	c.findings("", path, list, found)
	if meta, ok := typed.(metav1.Object); ok && kind != workload.Pod {
		meta.SetLabels(nil) // no comparison looks at them
	}
	c.report.objects = append(c.report.objects, object{typed, list, again})
}

func (c checker) list(path fieldpath.Path, inPatch bool) {
	dialect := decode.Kubernetes
	if inPatch {
		dialect = decode.Patch
	}
	list := c.decode(path, dialect)
	found, _ := lint.CheckList(list.Constraints, c.alone)
	c.findings(path, path, list, found)
}

func (c checker) scheduler(place decode.Place) {
	for _, profile := range decode.Profiles(place.Value) {
		path := place.Path.Join(profile.Path)
		c.faults(place.Path, profile.Faults)
		c.faults(path, profile.Defaults.ShapeFaults())
		found, _ := lint.CheckDefaults(profile.Defaults.Constraints, c.alone)
		c.findings(path, path, profile.Defaults, found)
	}
}

func (c checker) decode(path fieldpath.Path, dialect decode.Dialect) decode.List {
	list := decode.Constraints(c.site.Node.At(path), dialect)
	c.faults(path, list.ShapeFaults())
	// A forgotten dash runs two constraints into one map, of which kubectl keeps the later values.
	for _, d := range c.doc.Duplicates {
		if c.site.Locate == nil && d.Path.Within(c.site.Path.Join(path)) {
			relative := fieldpath.Path(strings.TrimPrefix(string(d.Path[len(c.site.Path):]), "."))
			c.add(diag.Error, rule.Invalid, relative, true, d.Message()+`, or start the next constraint with "- "`, nil)
		}
	}
	return list
}

func (c checker) faults(base fieldpath.Path, faults []decode.Fault) {
	for _, f := range faults {
		if f.Placeholder != "" {
			c.add(diag.Note, rule.Placeholder, base.Join(f.Path), false, phrase.NotChecked(f.Placeholder), nil)
			continue
		}
		fix := slices.Clone(f.Fix)
		for i := range fix {
			fix[i].Path = base.Join(fix[i].Path)
		}
		c.add(diag.Error, rule.Invalid, base.Join(f.Path), f.AtKey, f.Message, fix)
	}
}

// findings adds lint's findings, whose paths start at base, less those on stand-ins for what could not be decoded.
func (c checker) findings(base, listPath fieldpath.Path, list decode.List, found []lint.Finding) {
	for _, f := range found {
		path := base.Join(fieldpath.Path(f.Path))
		aboutOneValue := f.Rule == rule.Invalid || f.Rule == rule.Placeholder || strings.HasPrefix(f.Rule, "topology-key-")
		if path.Within(listPath) && list.Hides(path[len(listPath):], aboutOneValue) {
			continue
		}
		var fix []manifest.Edit
		if !c.repairing {
			f.Fix = nil
		}
		for _, edit := range f.Fix {
			value, _ := manifest.FromJSON(edit.Value) // nil for a removal
			fix = append(fix, manifest.Edit{Path: base.Join(fieldpath.Path(edit.Path)), Value: value})
		}
		c.add(f.Severity, f.Rule, path, false, f.Message, fix)
	}
}

func (c checker) add(severity diag.Severity, ruleID string, path fieldpath.Path, atKey bool, message string, fix []manifest.Edit) {
	if !c.enabled[ruleID] || slices.Contains(rule.Split(c.site.Node.Get("metadata", "annotations", lint.IgnoreAnnotation).Scalar()), ruleID) {
		return
	}
	if c.site.Locate != nil {
		fix = nil
	}
	for i := range fix {
		fix[i].Path = c.site.Path.Join(fix[i].Path)
	}
	c.report.Findings = append(c.report.Findings, Finding{c.site.Diagnostic(severity, ruleID, path, atKey, message), fix})
}
