package source

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/kustomize"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// An Item is a Kubernetes object, or any other document, such as a chart's values.
type Item struct {
	manifest.Site
	// Workload is nil unless the object is of a kind that has pods.
	Workload *workload.Kind
	// IsPatch says that it is merged into a workload that is written elsewhere.
	IsPatch bool
	// Expansion is set for an object that stands for others, such as a KubeVela Application.
	Expansion *render.Expansion
	// Made is set for one of those others.
	Made *render.Made

	budgetAdvice string
	copiedList   fieldpath.Path
}

// CopiedList returns, for an operator's workload, where in the document its list can be edited as it is, or else "".
func (o Item) CopiedList() fieldpath.Path { return o.copiedList }

// IsWhole reports whether the object is a workload that says which pods it has.
func (o Item) IsWhole() bool {
	return o.Workload != nil && !o.IsPatch && decode.IsWhole(o.Object, o.Workload)
}

// Deployed yields the document's objects, with its expansion in place of each that has one.
// It enters in the account whatever makes pods in a way that is not known here.
func (d *Document) Deployed() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, written := range d.Objects {
			d.passOverUnknownParts(written)
			for _, o := range written.expanded() {
				d.enter(o)
				if !yield(o) {
					return
				}
			}
		}
	}
}

// Written is like Deployed for a command that edits: an Application stays as it is.
func (d *Document) Written() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, o := range d.Objects {
			if !o.IsEditable() {
				d.Account.PassOverFile(NotEditable, o.File)
			} else if !yield(o) {
				return
			}
		}
	}
}

// Repairable returns the document's objects, with its workloads in place of each operator's resource.
func (d *Document) Repairable() (items []Item) {
	for _, o := range d.Objects {
		if o.Expansion != nil && o.Expansion.IsOfOperator {
			_, workloads := o.Workloads()
			items = append(items, workloads...)
		} else {
			items = append(items, o)
		}
	}
	return items
}

// PassOverPods enters an object in the account if it has or makes pods, and a command that edits leaves it as it is.
func (d *Document) PassOverPods(o Item) {
	switch cause := unknownPods(o); {
	case o.Expansion != nil && !o.Expansion.IsOfOperator:
		d.Account.PassOver(NotEditable, o.Site)
	case o.Expansion != nil && o.Workload == nil:
		d.Account.PassOver(AdaptedResource, o.Site)
	case cause != nil:
		d.Account.PassOver(cause, o.Site)
	}
}

func (d *Document) passOverUnknownParts(o Item) {
	if o.Expansion == nil {
		return
	}
	cause := ApplicationPart
	if o.Expansion.IsOfOperator {
		cause = OperatorField
	}
	for _, gap := range o.Expansion.Gaps {
		d.Account.Omissions = append(d.Account.Omissions, Omission{
			Cause: cause, File: o.File, Line: gap.Line, Object: o.String(), Detail: gap.What,
		})
	}
}

// expanded returns the objects of the item's expansion, or the item itself if it has none.
func (o Item) expanded() []Item {
	if o.Expansion == nil {
		return []Item{o}
	}
	items := make([]Item, len(o.Expansion.Objects))
	for i, made := range o.Expansion.Objects {
		kind := cmp.Or(made.Workload, decode.WorkloadKind(made.Object))
		items[i] = Item{Site: made.Site, Workload: kind, Made: made, budgetAdvice: o.Expansion.BudgetAdvice}
		if made.IsListCopied && o.IsEditable() {
			items[i].copiedList = o.Path.Join(made.ListPath)
		}
	}
	return items
}

// Workloads returns those that a written object deploys, with the expansion through which they can be edited.
func (o Item) Workloads() (*render.Expansion, []Item) {
	if o.Expansion == nil {
		o.Expansion = render.Itself(o.Site, o.Workload)
	}
	isOther := func(item Item) bool { return item.Workload == nil || item.Made.IsReplaced }
	return o.Expansion, slices.DeleteFunc(o.expanded(), isOther)
}

// cluster names the one that the object is sent to, and is "" if it stays where its file is applied.
func (o Item) cluster() string {
	if o.Made == nil {
		return ""
	}
	return o.Made.Cluster
}

func (d *Document) parse() *Document {
	d.Parse(d.Input.Name)
	return objectsOf(d.Input, d.Document, d.definitions)
}

func objectsOf(in Input, written *manifest.Document, definitions follow.Definitions) *Document {
	doc := &Document{Input: in, Document: written, definitions: definitions}
	if doc.Err != nil {
		doc.faults = diag.List{in.syntaxError(doc.Document)}
		hasType := bytes.Contains(doc.Text, []byte("apiVersion")) && bytes.Contains(doc.Text, []byte("kind"))
		doc.isWanted = hasType || doc.Err.MayBeObject
		return doc
	}
	for o := range written.Objects() {
		doc.add(in.siteOf(written, o))
	}
	if kustomize.IsFile(in.Name) && in.IsFile() && doc.Root != nil {
		doc.isWanted = true
	}
	return doc
}

func (d *Document) add(site manifest.Site) {
	o := Item{Site: site, Workload: decode.WorkloadKind(site.Object)}
	o.IsPatch = o.Workload != nil && (d.Input.isPatch || looksLikePatch(o))
	if !d.Input.isPatch {
		o.Expansion = follow.Expand(site, d.definitions)
	}
	faults := typeFaults(site)
	d.Objects = append(d.Objects, o)
	d.faults = append(d.faults, faults...)
	d.isWanted = d.isWanted || site.Kind != "" && site.APIVersion != "" || len(faults) > 0
}

// looksLikePatch recognises a workload that could not run by itself: no container has an
// image, and it does not say which pods it has.
func looksLikePatch(o Item) bool {
	containers := o.Node.At(o.Workload.PodSpec().Child("containers")).Elements()
	if slices.ContainsFunc(containers, func(c *manifest.Node) bool { return c.Get("image") != nil }) {
		return false
	}
	hasSelector := o.Workload.Selector != "" && o.Node.At(o.Workload.Selector) != nil
	hasPodLabels := o.Node.At(o.Workload.PodLabels()) != nil
	return o.Workload != workload.Pod && !hasPodLabels && (!hasSelector || len(containers) > 0)
}

var knownKinds = slices.Concat(workload.KindNames(), decode.RelatedKinds())

// typeFaults finds a kind or a key for it in the wrong case, which would make a workload or
// a node look like something else.
func typeFaults(site manifest.Site) diag.List {
	written := map[string]string{}
	for _, f := range site.Node.Entries() {
		for _, key := range []string{"kind", "apiVersion"} {
			if strings.EqualFold(f.Key.Text, key) && site.Node.Get(key) == nil {
				written[key] = f.Key.Text
			}
		}
	}
	var faults []decode.Fault
	hasBoth := (site.Kind != "" || written["kind"] != "") && (site.APIVersion != "" || written["apiVersion"] != "")
	for _, key := range []string{"apiVersion", "kind"} {
		if hasBoth && written[key] != "" {
			path := fieldpath.Path(written[key])
			faults = append(faults, decode.Fault{Path: path, AtKey: true, Message: decode.WrongCase(key)})
		}
	}
	group := decode.Group(site.Object)
	isBuiltIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	for _, kind := range knownKinds {
		isMisspelt := site.Kind != kind && strings.EqualFold(strings.TrimSpace(site.Kind), kind)
		if isBuiltIn && isMisspelt && site.Node.Get("metadata") != nil {
			message := "Kubernetes has no kind " + phrase.Quote(site.Kind) + "; did you mean " + kind + "?"
			faults = append(faults, decode.Fault{Path: "kind", Message: message})
		}
	}
	return decode.Invalid(site, "", faults...)
}

// WithText returns the document as it is after an edit.
func (d *Document) WithText(text []byte) *Document {
	return objectsOf(d.Input, d.Document.WithText(text), d.definitions)
}
