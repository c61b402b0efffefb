// Package flux renders what Flux's Kustomizations and HelmReleases deploy.
package flux

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// The API groups of Flux's releases.
const (
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
	HelmGroup      = "helm.toolkit.fluxcd.io"
)

// IsKustomization reports whether an object is Flux's of that kind.
func IsKustomization(o render.Resource) bool {
	return o.Kind == "Kustomization" && o.Group() == KustomizeGroup
}

// IsHelmRelease reports whether an object is Flux's of that kind.
func IsHelmRelease(o render.Resource) bool {
	return o.Kind == "HelmRelease" && o.Group() == HelmGroup
}

// bootstrap is the name of the source that Flux installs itself from.
const bootstrap = "flux-system"

// A resolver follows the references of one object.
type resolver struct {
	render.Resource
	session *render.Session
	lookup  render.Lookup
	// isWaiting says that something was not found, which a later build may have.
	isWaiting bool
	// revision is that of its source of files, as in [render.Output].
	revision string
	// ignored is that source's own patterns.
	ignored string
}

func (r *resolver) describe() string {
	return "the " + r.Kind + " " + strings.TrimPrefix(r.Namespace()+"/"+r.Name(), "/")
}

// targets returns the release's renderer, with the cluster that it names. An error becomes a build that fails.
func (r *resolver) targets(renderer render.Renderer, err error) (_ []render.Target, isWaiting bool) {
	if err != nil {
		renderer = render.Failed{Name: r.describe(), Err: err}
	}
	return []render.Target{{Renderer: renderer, Cluster: r.Text("spec", "kubeConfig", "secretRef", "name")}}, r.isWaiting
}

// find takes a reference with a kind and a name, and perhaps a namespace other than that of its holder.
func (r *resolver) find(reference *manifest.Node, namespace string) (render.Resource, error) {
	kind, name := reference.Get("kind").Scalar(), reference.Get("name").Scalar()
	found, isFound := r.lookup(kind, cmp.Or(reference.Get("namespace").Scalar(), namespace), name)
	if !isFound {
		r.isWaiting = true
		return found, render.Unseen("the " + kind + " " + name + " is not in the input")
	}
	return found, nil
}

// repository returns the folder of a source of files. path is one that it must have.
func (r *resolver) repository(reference *manifest.Node, namespace, path string) (string, error) {
	if reference.Get("kind").Scalar() == "ExternalArtifact" {
		return r.artifact(reference, namespace)
	}
	wasWaiting := r.isWaiting
	source, err := r.find(reference, namespace)
	for _, key := range []string{"branch", "tag", "semver", "name", "commit", "digest"} { // the last one wins
		r.revision = cmp.Or(source.Text("spec", "ref", key), r.revision)
	}
	r.revision, r.ignored = render.Pinned(r.revision), source.Text("spec", "ignore")
	if folder := r.session.Sources.Folder(source.Text("spec", "url")); err == nil && folder != "" {
		return folder, nil
	}
	switch {
	case reference.Get("name").Scalar() == bootstrap:
		r.isWaiting = wasWaiting
		return r.checkout(path), nil
	case err != nil:
		return "", err
	case source.Kind == "Bucket":
		return r.session.Sources.Repository(source.Text("spec", "endpoint") + "/" + source.Text("spec", "bucketName"))
	}
	return r.session.Sources.Repository(source.Text("spec", "url"))
}

// checkout is, outside git, the nearest folder above the object that has a path.
func (r *resolver) checkout(path string) string {
	if r.session.Sources.Checkout != "" {
		return r.session.Sources.Checkout
	}
	for _, folder := range r.session.Files.Upward(r.File) {
		if r.session.Files.IsFolder(filepath.Join(folder, filepath.FromSlash(path))) {
			return folder
		}
	}
	return "."
}

// artifact knows one that an ArtifactGenerator copies from one folder of a repository.
func (r *resolver) artifact(reference *manifest.Node, namespace string) (string, error) {
	generator, err := r.find(reference, namespace)
	if err != nil {
		return "", err
	}
	unseen := render.Unseen("the ExternalArtifact " + reference.Get("name").Scalar() + " is made of several folders")
	var top string
	for _, artifact := range generator.Node.Get("spec", "artifacts").Elements() {
		if !manifest.Equal(artifact.Get("name"), reference.Get("name")) {
			continue
		}
		for _, entry := range artifact.Get("copy").Elements() {
			from := strings.TrimSuffix(entry.Get("from").Scalar(), "**")
			own, isAlike := strings.CutSuffix(from, strings.TrimPrefix(entry.Get("to").Scalar(), "@artifact"))
			if !isAlike || cmp.Or(top, own) != own {
				return "", unseen
			}
			top = own
		}
	}
	alias, path, _ := strings.Cut(strings.TrimPrefix(top, "@"), "/")
	for _, source := range generator.Node.Get("spec", "sources").Elements() {
		if source.Get("alias").Scalar() == alias && source.Get("kind").Scalar() != "ExternalArtifact" {
			folder, err := r.repository(source, generator.Namespace(), path)
			return filepath.Join(folder, filepath.FromSlash(path)), err
		}
	}
	return "", unseen
}

// ArtifactsOf returns the names of the ExternalArtifacts that an object makes.
func ArtifactsOf(o render.Resource) (names []string) {
	for _, artifact := range o.Node.Get("spec", "artifacts").Elements() {
		if o.Kind == "ArtifactGenerator" {
			names = append(names, artifact.Get("name").Scalar())
		}
	}
	return names
}

// A datum is a value of a ConfigMap or a Secret.
type datum struct {
	text                  string
	isEncrypted, isSecret bool
}

func dataOf(holder render.Resource) (map[string]datum, error) {
	data := map[string]datum{}
	for _, key := range []string{"data", "stringData"} {
		for _, f := range holder.Node.Get(key).Entries() {
			d := datum{text: f.Value.Scalar(), isEncrypted: strings.HasPrefix(f.Value.Scalar(), "ENC[")}
			if holder.Kind == "Secret" && key == "data" && !d.isEncrypted {
				decoded, err := base64.StdEncoding.DecodeString(d.text)
				if err != nil {
					return nil, fmt.Errorf("the key %s of the Secret %s is not in base64", f.Key.Text, holder.Name())
				}
				// A generator may have taken a file that is encrypted as a whole.
				d = datum{text: string(decoded), isEncrypted: strings.Contains(string(decoded), "ENC[AES256_GCM,")}
			}
			d.isSecret = holder.Kind == "Secret"
			data[f.Key.Text] = d
		}
	}
	return data, nil
}
