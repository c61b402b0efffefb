package origin

import (
	"bytes"
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/flux"
	"github.com/topospread/topospread/internal/render/kustomize"
	"github.com/topospread/topospread/internal/source"
)

// listAttempts has, for each slot, the ways to write a list there.
func listAttempts(o render.Resource, list []corev1.TopologySpreadConstraint, slots []render.Slot) []attempt {
	kind := decode.WorkloadKind(o.Object)
	built := decode.Constraints(o.Node.At(kind.Constraints()), decode.Kubernetes).Constraints
	whole := func(written *manifest.Node) *manifest.Node {
		return decode.UpdatedList(written, decode.Kubernetes, list)
	}
	// What a template or a base adds to the written entries stays with it.
	differences := func(written *manifest.Node) *manifest.Node {
		if len(written.Elements()) != len(built) {
			return whole(written)
		}
		return decode.WithChanges(written, built, list)
	}
	// Some charts add the selector themselves.
	withoutSelectors := func(written *manifest.Node) *manifest.Node {
		bare := manifest.NewList()
		for _, entry := range whole(written).Elements() {
			bare.Items = append(bare.Items, entry.Without("labelSelector"))
		}
		return bare
	}
	updates := []render.Update{differences, whole, withoutSelectors}
	if len(o.Build.Templates) > 0 { // the list must follow the labels when a variable changes
		withVariables := func(written *manifest.Node) *manifest.Node { return o.AsWritten(differences(written)) }
		updates = slices.Insert(updates, 0, withVariables)
	}
	return inSlots(slots, updates)
}

// resourceAttempts has, for each slot, the ways to write the list that gives an operator's workloads the wanted ones.
func resourceAttempts(o source.BuiltWorkload, wanted render.Lists, slots []render.Slot) []attempt {
	edits, _ := o.Expansion.Edits(wanted)
	i := slices.IndexFunc(edits, func(e manifest.Edit) bool { return e.Path == o.Path.Join(o.Made.ListPath) })
	if i < 0 {
		return nil
	}
	withVariables := func(*manifest.Node) *manifest.Node { return o.AsWritten(edits[i].Value) }
	asBuilt := func(*manifest.Node) *manifest.Node { return edits[i].Value }
	return inSlots(slots, []render.Update{withVariables, asBuilt})
}

func inSlots(slots []render.Slot, updates []render.Update) (attempts []attempt) {
	for _, slot := range slots {
		for _, update := range updates {
			attempts = append(attempts, func(files *render.Files) (*render.Files, error) {
				return write(files, slot, update)
			})
		}
	}
	return attempts
}

func write(files *render.Files, slot render.Slot, update render.Update) (*render.Files, error) {
	text, err := files.Read(slot.File)
	if err != nil {
		return nil, err
	}
	if files.First(slot.File).Doc.IsEncrypted() {
		return nil, Encrypted(slot.File)
	}
	edited, err := slot.Write(text, update)
	if err == nil && manifest.LosesComment(text, edited) {
		err = errors.New("a comment would be lost")
	}
	return files.With(slot.File, edited), err
}

// A budgetHome is where a new PodDisruptionBudget can go: beside its workload, or beside the HelmRelease of that.
type budgetHome struct {
	// build has made the object that the budget is to stand beside. It is nil for a HelmRelease in a plain file.
	build *render.Build
	// file has that object. It is "" if that is a template, which serves any release.
	file string
	// kustomization is the one that the build begins with, or "".
	kustomization string
}

func budgetHomeOf(o render.Resource) budgetHome {
	if declared := o.Build.Declared; declared != nil && flux.IsHelmRelease(*declared) {
		o = *declared
	}
	home := budgetHome{build: o.Build}
	name, _ := o.Place("", false)
	if o.Build == nil || slices.Contains(o.Build.Pieces, name) && !kustomize.IsFile(name) {
		home.file = name
	}
	if o.Build != nil && len(o.Build.Pieces) > 0 && kustomize.IsFile(o.Build.Pieces[0]) {
		home.kustomization = o.Build.Pieces[0]
	}
	return home
}

func (h budgetHome) isInBase() bool {
	return h.file != "" && h.kustomization != "" && !files.Within(h.file, filepath.Dir(h.kustomization))
}

// asWritten returns a budget with the workload's variables, and without what the build adds to its name.
func (h budgetHome) asWritten(o render.Resource, budget *manifest.Node) *manifest.Node {
	budget = o.AsWritten(budget)
	name := withoutAffixes(budget.Get("metadata", "name").Scalar(), h.build)
	return budget.With("metadata.name", manifest.NewString(name))
}

func (h budgetHome) appending(o render.Resource, budget *manifest.Node) attempt {
	return func(files *render.Files) (*render.Files, error) {
		return appendTo(files, h.file, h.asWritten(o, budget))
	}
}

// budgetAttempts puts a new object into the file of a workload or of its HelmRelease, or else into a new file of the
// kustomization that has that.
func budgetAttempts(o render.Resource, budget *manifest.Node) (attempts []attempt) {
	home := budgetHomeOf(o)
	if home.file != "" && !home.isInBase() {
		attempts = append(attempts, home.appending(o, budget))
	}
	if home.kustomization != "" {
		name := withoutAffixes(budget.Get("metadata", "name").Scalar(), home.build)
		fileName := strings.ReplaceAll(filepath.Base(name), ":", "-") + "-budget.yaml"
		attempts = append(attempts, func(files *render.Files) (*render.Files, error) {
			return addResource(files, home.kustomization, fileName, home.asWritten(o, budget))
		})
	}
	return attempts
}

// withoutAffixes takes from a name what a build, if there is one, would add to it a second time.
func withoutAffixes(name string, b *render.Build) string {
	if b == nil {
		return name
	}
	return cmp.Or(strings.TrimSuffix(strings.TrimPrefix(name, b.NamePrefix), b.NameSuffix), name)
}

func appendTo(files *render.Files, name string, object *manifest.Node) (*render.Files, error) {
	text, err := files.Read(name)
	docs := manifest.Parse(name, text)
	last := docs[len(docs)-1]
	splice, isYAML := last.After(object)
	if last.IsEncrypted() {
		return nil, Encrypted(name)
	}
	if err != nil || !isYAML {
		return nil, errors.New("it takes no other document")
	}
	last.Text = manifest.Apply(last.Text, []manifest.Splice{splice})
	return files.With(name, render.Join(docs)), nil
}

func addResource(files *render.Files, kustomization, base string, object *manifest.Node) (*render.Files, error) {
	name := filepath.Join(filepath.Dir(kustomization), base)
	if files.Has(name) || !files.Has(kustomization) {
		return nil, errors.New("the name is taken")
	}
	slot := files.First(kustomization).Slots("resources")[0]
	text := object.YAML()
	if bytes.Contains(files.First(kustomization).Doc.Text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	return write(files.With(name, text), slot, func(resources *manifest.Node) *manifest.Node {
		return manifest.NewList(append(slices.Clip(resources.Elements()), manifest.NewString(base))...)
	})
}
