package flux

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
)

// variables are those of a Kustomization's postBuild. One whose value cannot be known stays a placeholder.
type variables struct {
	values map[string]datum
	// isOpen says that a source is missing, which could define any other.
	isOpen bool
}

// variables returns nil if there are none, and Flux then leaves even the defaults as they are written.
func (r *resolver) variables() (*variables, error) {
	v := &variables{values: map[string]datum{}}
	for _, reference := range r.Node.Get("spec", "postBuild", "substituteFrom").Elements() {
		holder, err := r.find(reference, r.Namespace())
		if err != nil {
			// Even an optional one is likelier to be made elsewhere than to be absent.
			v.isOpen = true
			continue
		}
		data, err := dataOf(holder)
		if err != nil {
			return nil, err
		}
		maps.Copy(v.values, data)
	}
	for _, f := range r.Node.Get("spec", "postBuild", "substitute").Entries() {
		v.values[f.Key.Text] = datum{text: f.Value.Scalar()}
	}
	if len(v.values) == 0 && !v.isOpen {
		return nil, nil
	}
	return v, nil
}

func (v *variables) valueOf(name string) (string, bool) {
	value, isSet := v.values[name]
	if value.isEncrypted || !isSet && v.isOpen {
		return "${" + name + "}", true
	}
	return strings.ReplaceAll(value.text, "\n", ""), true
}

// substitute fills in the text and the templates of an output.
func (v *variables) substitute(out *render.Output) error {
	const key = "kustomize.toolkit.fluxcd.io/substitute"
	docs := manifest.Parse("", out.Text)
	out.Text, out.Templates = nil, map[[2]string]map[string]string{}
	for _, doc := range docs {
		metadata := doc.Root.Get("metadata")
		isDisabled := metadata.Get("labels", key).Scalar() == "disabled" ||
			metadata.Get("annotations", key).Scalar() == "disabled"
		if isDisabled || !bytes.Contains(doc.Text, []byte("$")) {
			out.Text = append(out.Text, doc.Text...)
			continue
		}
		substituted, err := envsubst.Eval(string(doc.Text), v.valueOf)
		if err != nil {
			return fmt.Errorf("cannot substitute the variables of %s %s: %w",
				doc.Root.Get("kind").Scalar(), metadata.Get("name").Scalar(), err)
		}
		out.Text = append(out.Text, substituted...)
		for o := range manifest.Parse("", []byte(substituted))[0].Objects() {
			out.Templates[[2]string{o.Kind, o.Name()}] = templatesOf(doc.Root, o)
		}
	}
	return nil
}

// templatesOf compares a workload with what it was made from.
func templatesOf(written *manifest.Node, made manifest.Object) map[string]string {
	kind, templates := decode.WorkloadKind(made), map[string]string{}
	if kind == nil {
		return nil
	}
	paths := []fieldpath.Path{"metadata.name", "metadata.namespace"}
	for _, label := range made.Node.At(kind.PodLabels()).Entries() {
		paths = append(paths, kind.PodLabels().Child(label.Key.Text))
	}
	for _, path := range paths {
		if template := written.At(path).Scalar(); strings.Contains(template, "$") {
			templates[made.Node.At(path).Scalar()] = template
		}
	}
	return templates
}

// secrets returns the values that come from Secrets.
func (v *variables) secrets() []string {
	var secrets []string
	for _, value := range v.values {
		if value.isSecret && !value.isEncrypted {
			secrets = append(secrets, strings.ReplaceAll(value.text, "\n", ""))
		}
	}
	return secrets
}
