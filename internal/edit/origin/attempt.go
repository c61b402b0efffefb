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
func listAttempts(o render.Resource, list []corev1.TopologySpreadConstraint, files *render.Files) []attempt {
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
	return inSlots(o.Slots(kind.Constraints()), updates, files)
}

// resourceAttempts has, for each slot, the ways to write the list that gives an operator's workloads the wanted ones.
func resourceAttempts(o source.BuiltWorkload, wanted render.Lists, files *render.Files) []attempt {
	edits, _ := o.Expansion.Edits(wanted)
	i := slices.IndexFunc(edits, func(e manifest.Edit) bool { return e.Path == o.Path.Join(o.Made.ListPath) })
	if i < 0 {
		return nil
	}
	withVariables := func(*manifest.Node) *manifest.Node { return o.AsWritten(edits[i].Value) }
	asBuilt := func(*manifest.Node) *manifest.Node { return edits[i].Value }
	return inSlots(o.Slots(o.Made.ListPath), []render.Update{withVariables, asBuilt}, files)
}

func inSlots(slots []render.Slot, updates []render.Update, files *render.Files) (attempts []attempt) {
	for _, slot := range slots {
		if !files.Has(slot.File) {
			continue
		}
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

// budgetAttempts puts a new object into the file of a workload or of its HelmRelease, or else into a new file of the
// kustomization that has that.
func budgetAttempts(o render.Resource, budget *manifest.Node) (attempts []attempt) {
	builtName := budget.Get("metadata", "name").Scalar()
	budget = o.AsWritten(budget)
	if declared := o.Build.Declared; declared != nil && flux.IsHelmRelease(*declared) {
		o = *declared
	}
	writtenName := withoutAffixes(budget.Get("metadata", "name").Scalar(), o.Build)
	budget = budget.With("metadata.name", manifest.NewString(writtenName))
	fileName := strings.ReplaceAll(filepath.Base(withoutAffixes(builtName, o.Build)), ":", "-") + "-budget.yaml"
	name, _ := o.Place("", false)
	kustomization := ""
	if o.Build != nil && len(o.Build.Pieces) > 0 && kustomize.IsFile(o.Build.Pieces[0]) {
		kustomization = o.Build.Pieces[0]
	}
	// What lies outside an overlay's folder may serve others that are not in the input, and a template serves any
	// release.
	isOwn := o.Build == nil || slices.Contains(o.Build.Pieces, name) && !kustomize.IsFile(name) &&
		(kustomization == "" || files.Within(name, filepath.Dir(kustomization)))
	if isOwn {
		attempts = append(attempts, func(files *render.Files) (*render.Files, error) {
			return appendTo(files, name, budget)
		})
	}
	if kustomization != "" {
		attempts = append(attempts, func(files *render.Files) (*render.Files, error) {
			return addResource(files, kustomization, fileName, budget)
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
