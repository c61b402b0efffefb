package flux

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/render"
)

// variables are those of a Kustomization's postBuild. One whose value cannot be known stays a placeholder.
// They follow fluxcd/pkg's kustomize/kustomize_varsub.go.
type variables struct {
	values map[string]render.Datum
	// lacksSource says that a ConfigMap or a Secret of substituteFrom is missing, which could define any variable.
	lacksSource bool
	// given has the user's values for those that cannot be known.
	given map[string]string
}

// variables returns nil if there are none. Flux then leaves even the defaults as they are written, unless its
// substituteStrategy is Always.
func (r *resolver) variables() (*variables, error) {
	v := &variables{values: map[string]render.Datum{}, given: r.session.Given.Variables}
	for _, reference := range r.Node.Get("spec", "postBuild", "substituteFrom").Elements() {
		holder, err := r.find(reference, r.Namespace())
		if err != nil {
			// Even an optional one is likelier to be made elsewhere than to be absent.
			v.lacksSource = true
			continue
		}
		data, err := holder.Data()
		if err != nil {
			return nil, err
		}
		maps.Copy(v.values, data)
	}
	for _, f := range r.Node.Get("spec", "postBuild", "substitute").Entries() {
		v.values[f.Key.Text] = render.Datum{Text: f.Value.Scalar()}
	}
	if len(v.values) == 0 && !v.lacksSource && r.Text("spec", "postBuild", "substituteStrategy") != "Always" {
		return nil, nil
	}
	return v, nil
}

// valueOf returns a placeholder for a variable that is not known. One that nothing defines is empty.
func (v *variables) valueOf(name string) (text string, isKnown bool) {
	value, isSet := v.values[name]
	if isReadable := !value.IsEncrypted && (isSet || !v.lacksSource); isReadable {
		return strings.ReplaceAll(value.Text, "\n", ""), true
	}
	if given, isGiven := v.given[name]; isGiven {
		return given, true
	}
	return "${" + name + "}", false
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
		substituted, err := envsubst.Eval(string(doc.Text), func(name string) (string, bool) {
			text, isKnown := v.valueOf(name)
			if !isKnown && !slices.Contains(out.UnknownVariables, name) {
				out.UnknownVariables = append(out.UnknownVariables, name)
			}
			return text, true
		})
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

// templatesOf maps the name and the pod labels of a workload to how they were written, where that is with a variable.
// An operator labels its pods with the name of their resource.
func templatesOf(written *manifest.Node, made manifest.Object) map[string]string {
	kind, templates := decode.WorkloadKind(made), map[string]string{}
	paths := []fieldpath.Path{"metadata.name", "metadata.namespace"}
	if kind != nil {
		for _, label := range made.Node.At(kind.PodLabels()).Entries() {
			paths = append(paths, kind.PodLabels().Child(label.Key.Text))
		}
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
		if value.IsSecret && !value.IsEncrypted {
			secrets = append(secrets, strings.ReplaceAll(value.Text, "\n", ""))
		}
	}
	return secrets
}
