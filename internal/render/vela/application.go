// Package vela works out what KubeVela deploys for an Application, as far as that bears on where pods go.
//
// Every field, policy and workflow step of an Application is followed, is listed here as harmless, or is named in
// [Rendering.Unknown]. A path such as pkg/policy/topology.go in a comment is a file of KubeVela at commit 5a44b5f.
package vela

import (
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
)

// SpreadTrait is the name of the trait that sets topology spread constraints.
const SpreadTrait = "topologyspreadconstraints"

const apiGroup = "core.oam.dev/"

// An Application holds the parts of a KubeVela Application that make workloads.
type Application struct {
	Components []Component
	// Overrides are those of all policies, whether or not a workflow step uses them.
	Overrides []Override

	root     *manifest.Node
	policies []Entry
	// ignoresWorkflow is set by [Application.AsWritten].
	ignoresWorkflow bool
}

// AsWritten returns the Application with each component deployed once, and changed by no override policy.
func (app Application) AsWritten() Application {
	app.Overrides, app.ignoresWorkflow = nil, true
	return app
}

// An Entry is a component, a trait, a policy or a workflow step, as it is written.
type Entry struct {
	// Name is empty for a trait.
	Name string
	// Type is without the revision that it may be pinned to, as in webservice@v2.
	Type string
	// Path leads from the Application to Node.
	Path fieldpath.Path
	Node *manifest.Node
}

// Properties returns the entry's properties, which may be absent.
func (e Entry) Properties() *manifest.Node { return e.Node.Get("properties") }

// IsDisabled reports whether the entry, in an override policy, removes the trait that it names.
func (e Entry) IsDisabled() bool { return e.Node.Get("disable").IsTrue() }

// A Component makes a workload, which its traits then change.
type Component struct {
	Entry
	Traits []Entry

	// overriddenBy names the override policies that have changed the component.
	overriddenBy []string
	// replicaKey tells apart the copies that a replication policy makes.
	replicaKey string
}

// Read returns what an Application, or a Policy that stands on its own, holds. ok is false for any other object.
func Read(o manifest.Object) (app Application, ok bool) {
	if !strings.HasPrefix(o.APIVersion, apiGroup) {
		return app, false
	}
	app.root = o.Node
	switch o.Kind {
	case "Application":
		app.Components = componentsAt(o.Node, "spec.components")
		app.policies = entriesAt(o.Node, "spec.policies")
		for _, policy := range app.policies {
			app.Overrides = append(app.Overrides, overridesOf(o.Node, policy)...)
		}
		return app, true
	case "Policy":
		policy := entryAt(o.Node, "")
		policy.Name = o.Name()
		app.Overrides = overridesOf(o.Node, policy)
		return app, len(app.Overrides) > 0
	}
	return app, false
}

func componentsAt(root *manifest.Node, list fieldpath.Path) (components []Component) {
	for _, entry := range entriesAt(root, list) {
		components = append(components, Component{Entry: entry, Traits: entriesAt(root, entry.Path.Child("traits"))})
	}
	return components
}

func entriesAt(root *manifest.Node, list fieldpath.Path) (entries []Entry) {
	for i := range root.At(list).Elements() {
		entries = append(entries, entryAt(root, list.Index(i)))
	}
	return entries
}

func entryAt(root *manifest.Node, path fieldpath.Path) Entry {
	n := root.At(path)
	typeName, _, _ := strings.Cut(n.Get("type").Scalar(), "@")
	return Entry{Name: n.Get("name").Scalar(), Type: typeName, Path: path, Node: n}
}

// scalars returns the items of a list of strings.
func scalars(list *manifest.Node) (texts []string) {
	for _, item := range list.Elements() {
		texts = append(texts, item.Scalar())
	}
	return texts
}
