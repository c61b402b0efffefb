// Package flux renders what Flux's Kustomizations and HelmReleases deploy. It follows kustomize-controller 1.9,
// helm-controller 1.6 and source-controller 1.9, whose files the comments name.
package flux

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// The API groups of Flux's releases, and that of its operator.
const (
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
	HelmGroup      = "helm.toolkit.fluxcd.io"
	OperatorGroup  = "fluxcd.controlplane.io"
)

// IsKustomization reports whether an object is a Kustomization of Flux.
func IsKustomization(o render.Resource) bool {
	return o.Kind == "Kustomization" && o.Group() == KustomizeGroup
}

// IsHelmRelease reports whether an object is a HelmRelease of Flux.
func IsHelmRelease(o render.Resource) bool { return o.Kind == "HelmRelease" && o.Group() == HelmGroup }

// HasSource reports whether a Kustomization or a HelmRelease says what to deploy. One that does not is a patch.
func HasSource(o render.Resource) bool {
	spec := o.Node.Get("spec")
	return cmp.Or(spec.Get("sourceRef"), spec.Get("chartRef"), spec.Get("chart", "spec", "sourceRef")) != nil
}

// bootstrapSource is the name of the source that Flux installs itself from.
const bootstrapSource = "flux-system"

// IsBootstrapSource reports whether a kind and a name are those of the source that Flux installs itself from.
func IsBootstrapSource(kind, name string) bool {
	return name == bootstrapSource && (strings.HasSuffix(kind, "Repository") || kind == "Bucket")
}

// A resolver follows the references of one release.
type resolver struct {
	render.Resource
	session *render.Session
	lookup  render.Lookup
	// isWaiting says that something was not found, which a later build may have.
	isWaiting bool
	// revision is that of its source of files, as in [render.Output].
	revision string
}

func (r *resolver) describe() string {
	return "the " + r.Kind + " " + strings.TrimPrefix(r.Namespace()+"/"+r.Name(), "/")
}

// targets returns the release's renderer, with the cluster that it names. An error becomes a build that fails.
func (r *resolver) targets(renderer render.Renderer, err error) (_ []render.Target, isWaiting bool) {
	if err != nil {
		renderer = render.Failed{Name: r.describe(), Err: err}
	}
	kubeConfig := r.Part("spec.kubeConfig")
	cluster := cmp.Or(kubeConfig.Text("secretRef", "name"), kubeConfig.Text("configMapRef", "name"))
	return []render.Target{{Renderer: renderer, Cluster: cluster}}, r.isWaiting
}

// find takes a reference with a kind and a name, and perhaps a namespace other than that of its holder.
func (r *resolver) find(reference *manifest.Node, namespace string) (render.Resource, error) {
	kind, name := reference.Get("kind").Scalar(), reference.Get("name").Scalar()
	found, isFound := r.lookup.Find(kind, cmp.Or(reference.Get("namespace").Scalar(), namespace), name)
	if isFound {
		return found, nil
	}
	r.isWaiting = true
	return found, render.Unseen{
		Reason: "the " + kind + " " + name + " is not in the input",
		Remedy: render.AddObject(kind, "name: "+name, "spec: {url: URL}"),
	}
}

// requireKnown returns an error if some texts, which say what to render, have a variable in them.
func (r *resolver) requireKnown(texts ...string) error {
	i := slices.IndexFunc(texts, func(text string) bool { return strings.Contains(text, "${") })
	if i < 0 {
		return nil
	}
	text := render.Shown(texts[i])
	return render.Unseen{Reason: "the value of " + text + " is not known", Remedy: r.Build.DefineVariable(text)}
}

// A location is where a path in the artifact of a source is on disk.
type location struct {
	path string
	// repository is the folder that stands for the source, and mounts are the other sources that it includes.
	repository string
	mounts     kustomize.Mounts
	// ignored matches the files that the source leaves out of its artifact, apart from those of .sourceignore.
	ignored ignore.Patterns
	// mergedValues are the files that an ArtifactGenerator merges into the values.yaml at the path.
	mergedValues []string
}

// locate finds a path in the GitRepository, OCIRepository, Bucket or ExternalArtifact that a reference names.
func (r *resolver) locate(reference *manifest.Node, namespace, path string) (location, error) {
	if err := r.requireKnown(path); err != nil {
		return location{}, err
	}
	if reference.Get("kind").Scalar() == "ExternalArtifact" {
		return r.locateInArtifact(reference, namespace, path)
	}
	source, repository, err := r.repository(reference, namespace, path)
	if err != nil {
		return location{}, err
	}
	r.revision = revisionOf(source)
	found := location{
		repository: repository, mounts: r.includesOf(source, repository),
		ignored: ignore.ParseFile(source.Text("spec", "ignore"), repository),
	}
	written := filepath.Join(repository, filepath.FromSlash(path))
	if found.path, err = found.mounts.Resolve(written); err != nil || found.path != written {
		return found, err
	}
	found.path, err = r.session.Files.Inside(repository, path)
	return found, err
}

// repository returns a source with the folder that stands for it. path is one that the folder should have.
func (r *resolver) repository(reference *manifest.Node, namespace, path string) (render.Resource, string, error) {
	wasWaiting := r.isWaiting
	source, err := r.find(reference, namespace)
	url := source.Text("spec", "url")
	if source.Kind == "Bucket" {
		url = source.Text("spec", "endpoint") + "/" + source.Text("spec", "bucketName")
	}
	isAtHand := err == nil && r.session.Sources.Folder(url) != ""
	if reference.Get("name").Scalar() == bootstrapSource && !isAtHand {
		r.isWaiting = wasWaiting
		return source, r.ownRepository(path), nil
	}
	if err != nil {
		return source, "", err
	}
	folder, err := r.session.Sources.Repository(url)
	return source, folder, err
}

// ownRepository returns the folder that Flux has been installed from. That is the top of the checkout, unless only a
// folder on the way to the release has the path: an OCI artifact is often made of one folder of a repository.
func (r *resolver) ownRepository(path string) string {
	checkout, files := r.session.Sources.Checkout, r.session.Files
	file, _ := r.Place("", false)
	for _, folder := range slices.Concat([]string{checkout}, files.Upward(file), files.Upward(r.File)) {
		if _, err := files.Stat(filepath.Join(folder, filepath.FromSlash(path))); folder != "" && err == nil {
			return folder
		}
	}
	return cmp.Or(checkout, ".")
}

// revisionOf returns the one that a source is pinned to, or "".
func revisionOf(source render.Resource) string {
	for _, key := range []string{"digest", "commit", "name", "semver", "tag", "branch"} { // in Flux's precedence
		if revision := source.Text("spec", "ref", key); revision != "" {
			return render.Pinned(revision)
		}
	}
	return ""
}

// includesOf returns the other repositories whose files a GitRepository adds to its own.
func (r *resolver) includesOf(source render.Resource, repository string) (mounts kustomize.Mounts) {
	for _, include := range source.Node.Get("spec", "include").Elements() {
		reference := include.Get("repository").With("kind", manifest.NewString("GitRepository"))
		to := cmp.Or(include.Get("toPath").Scalar(), reference.Get("name").Scalar())
		mount := kustomize.Mount{At: filepath.Join(repository, filepath.FromSlash(to))}
		_, mount.Folder, mount.Err = r.repository(reference, source.Namespace(), "")
		if mount.Err == nil {
			mount.Folder, mount.Err = r.session.Files.Inside(mount.Folder, include.Get("fromPath").Scalar())
		}
		mounts = append(mounts, mount)
	}
	return mounts
}
