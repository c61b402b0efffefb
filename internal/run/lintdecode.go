package run

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// A lintObject is what is kept of an object until the rules have run. Its text would take many times the memory.
type lintObject struct {
	typed   runtime.Object
	address manifest.Address
	list    decode.List
	// listPath leads from the object to its list, and path from the document to the object.
	listPath, path fieldpath.Path
	// ref is nil if the object cannot be edited.
	ref *source.Ref
	// isComponent says that a KubeVela Application makes the object.
	isComponent bool
	// writtenList, if set, is where an operator's resource has the list. Only that part of the object can be edited.
	writtenList fieldpath.Path
}

// place gives a finding of lint, whose paths start at base, its position.
// ok is false if the finding is about a value that only stands in for one that could not be decoded.
func (o *lintObject) place(f lint.Finding, scope lint.Scope, base fieldpath.Path) (placed edit.Repairable, ok bool) {
	path := base.Join(fieldpath.Path(f.Path))
	if path.Within(o.listPath) && o.list.Hides(path[len(o.listPath):], scope == lint.ValueScope) {
		return placed, false
	}
	placed.Diagnostic = o.address.Diagnostic(f.Severity, f.Rule, path, false, f.Message)
	if o.ref == nil {
		return placed, true
	}
	placed.Ref = *o.ref
	for _, e := range f.Fix {
		value, _ := manifest.FromJSON(e.Value) // nil for a removal
		editPath := o.path.Join(base).Join(fieldpath.Path(e.Path))
		placed.Fix = append(placed.Fix, manifest.Edit{Path: editPath, Value: value})
	}
	if o.writtenList != "" {
		placed.Fix = movedToList(placed.Fix, o.listPath, o.writtenList)
	}
	return placed, true
}

// movedToList returns edits to one list as the same edits to another. It returns nil if any is outside the list.
func movedToList(edits []manifest.Edit, from, to fieldpath.Path) (moved []manifest.Edit) {
	for _, e := range edits {
		if !e.Path.Within(from) {
			return nil
		}
		e.Path = to + e.Path[len(from):]
		moved = append(moved, e)
	}
	return moved
}

func (l *linter) decode(doc *source.Document) (r decodedDocument) {
	for _, o := range doc.Objects {
		if o.Expansion != nil {
			decoder{linter: l, out: &r, doc: doc, site: o.Site}.report(o.Expansion.Remarks...)
		}
	}
	for o := range doc.Deployed() {
		decoder{linter: l, out: &r, doc: doc, site: o.Site, writtenList: o.CopiedList()}.object(o)
	}
	return r
}

// A decoder decodes one object, and documents what is wrong with its shape.
type decoder struct {
	*linter
	out  *decodedDocument
	doc  *source.Document
	site manifest.Site
	// writtenList is as in a lintObject.
	writtenList fieldpath.Path
}

func (d decoder) editableRef() *source.Ref {
	if !d.site.IsEditable() && d.writtenList == "" {
		return nil
	}
	return ptr.To(d.doc.RefOf(source.Item{Site: d.site}))
}

// report adds findings that have no fix.
func (d decoder) report(findings ...diag.Diagnostic) {
	for _, f := range findings {
		d.add(edit.Repairable{Diagnostic: f})
	}
}

// object keeps a whole workload for the rules. In any other object it looks for lists, and checks them at once.
func (d decoder) object(o source.Item) {
	if o.Workload != nil && o.Workload != workload.Custom {
		d.faults("", decode.Strays(o.Object, o.Workload))
		for _, field := range decode.GatedFields(o.Object, o.Workload) {
			message := "Kubernetes refuses or drops this unless the gate " + field.Gate +
				" is on, which it is not by default"
			d.report(d.site.Diagnostic(diag.Warning, rule.GatedField, field.Path, true, message))
		}
	}
	switch {
	case o.IsWhole():
		d.workload(o)
		return
	case o.Workload != nil:
		_, miscased, _ := decode.Outline(o.Object, o.Workload, decode.List{})
		d.faults("", miscased)
		d.doc.Account.PassOver(source.Patch, o.Site)
	case o.Kind != "Node": // nodes count only when they are given as such
		if related, faults := decode.Related(o.Object); related != nil && len(faults) == 0 {
			d.out.objects = append(d.out.objects,
				lintObject{typed: related, address: d.site.Address("spec.selector")})
		}
	}
	for _, place := range decode.Search(d.doc.Document, o.Site) {
		d.doc.Account.Lists++
		inner := decoder{linter: d.linter, out: d.out, doc: d.doc, site: place.Site}
		if place.IsScheduler {
			inner.scheduler(place)
		} else {
			inner.list(place.Path, dialectOf(place, o))
		}
	}
}

func (d decoder) workload(o source.Item) {
	kind := o.Workload
	path := kind.Constraints()
	if d.site.Node.At(path) != nil {
		_, faults := decode.Pods(d.site.Object, kind)
		d.faults("", faults)
		if slices.ContainsFunc(faults, func(f decode.Fault) bool { return f.Placeholder != "" }) {
			d.listAlone(path)
			return
		}
	}
	list := decode.Constraints(d.site.Node.At(path), decode.Kubernetes)
	typed, miscased, ok := decode.Outline(d.site.Object, kind, list)
	if !ok {
		d.listAlone(path)
		return
	}
	d.faults("", miscased)
	d.listFaults(path, list)
	d.doc.Account.Workloads++
	address := d.site.Address(path, kind.PodSpec().Child("affinity"), kind.PodSpec().Child("volumes"))
	d.out.objects = append(d.out.objects, lintObject{
		typed: typed, address: address, list: list, listPath: path, path: d.site.Path, ref: d.editableRef(),
		isComponent: o.Made != nil && o.Made.Workload == nil, writtenList: d.writtenList,
	})
}

// listAlone checks the list of a workload whose pods are not known.
func (d decoder) listAlone(path fieldpath.Path) {
	d.doc.Account.PassOver(source.Placeholders, d.site)
	if d.site.Node.At(path) != nil {
		d.doc.Account.Lists++
		d.list(path, decode.Kubernetes)
	}
}

// dialectOf says how a list outside a workload is to be read.
func dialectOf(place decode.Place, o source.Item) decode.Dialect {
	switch {
	case place.InPatch, o.IsPatch:
		return decode.Patch
	case place.HasOwnSchema():
		return decode.Operator
	}
	return decode.Kubernetes
}

func (d decoder) list(path fieldpath.Path, dialect decode.Dialect) {
	list := decode.Constraints(d.site.Node.At(path), dialect)
	d.listFaults(path, list)
	found, _ := lint.CheckList(list.Constraints, d.options)
	d.findings(path, list, found)
}

func (d decoder) scheduler(place decode.Place) {
	for _, profile := range decode.Profiles(place.Value) {
		path := place.Path.Join(profile.Path)
		d.faults(place.Path, profile.Faults)
		d.faults(path, profile.Defaults.ShapeFaults())
		found, _ := lint.CheckDefaults(profile.Defaults.Constraints, d.options)
		d.findings(path, profile.Defaults, found)
	}
}

// findings adds what lint has found in a list that stands outside any workload.
func (d decoder) findings(path fieldpath.Path, list decode.List, found []lint.Finding) {
	o := lintObject{address: d.site.WholeAddress(), list: list, listPath: path, path: d.site.Path, ref: d.editableRef()}
	for _, f := range found {
		if placed, ok := o.place(f, d.rules[f.Rule].Scope, path); ok {
			d.add(placed)
		}
	}
}

func (d decoder) listFaults(path fieldpath.Path, list decode.List) {
	d.faults(path, list.ShapeFaults())
	// A forgotten dash runs two constraints into one map, of which kubectl keeps the later values.
	for _, duplicate := range d.doc.Duplicates {
		if d.site.IsEditable() && duplicate.Path.Within(d.site.Path.Join(path)) {
			relative := fieldpath.Path(strings.TrimPrefix(string(duplicate.Path[len(d.site.Path):]), "."))
			message := duplicate.Message() + `, or start the next constraint with "- "`
			d.faults(relative, []decode.Fault{{AtKey: true, Message: message}})
		}
	}
}

// faults adds the faults in the shape of the value at base. A placeholder is only a note.
func (d decoder) faults(base fieldpath.Path, faults []decode.Fault) {
	for _, f := range faults {
		path := base.Join(f.Path)
		if f.Placeholder != "" {
			message := phrase.NotChecked(f.Placeholder)
			d.report(d.site.Diagnostic(diag.Note, rule.Placeholder, path, false, message))
			continue
		}
		found := edit.Repairable{Diagnostic: d.site.Diagnostic(diag.Error, rule.Invalid, path, f.AtKey, f.Message)}
		for _, e := range f.Fix {
			e.Path = d.site.Path.Join(base).Join(e.Path)
			found.Fix = append(found.Fix, e)
		}
		if d.writtenList != "" {
			found.Fix = movedToList(found.Fix, workload.Deployment.Constraints(), d.writtenList)
		} else if !d.site.IsEditable() {
			found.Fix = nil
		}
		d.add(found)
	}
}

// add adds a finding, unless its rule is disabled or the object's annotation ignores it.
func (d decoder) add(f edit.Repairable) {
	ignored := rule.Split(d.site.Node.Get("metadata", "annotations", lint.IgnoreAnnotation).Scalar())
	if _, isEnabled := d.rules[f.Rule]; isEnabled && !slices.Contains(ignored, f.Rule) {
		d.out.findings = append(d.out.findings, f)
	}
}
