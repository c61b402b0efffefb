package flux

import (
	"bytes"
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// A kustomization is an overlay whose output has its variables substituted.
type kustomization struct {
	*kustomize.Overlay
	name, revision string
	// variables is nil if nothing is substituted.
	variables *variables
}

// Kustomization returns the renderer for a Kustomization.
// isWaiting says that it refers to something that was not found.
func Kustomization(o render.Resource, s *render.Session, lookup render.Lookup) (_ []render.Target, isWaiting bool) {
	r := &resolver{Resource: o, session: s, lookup: lookup}
	return r.targets(r.kustomization())
}

// kustomization follows the Generator in fluxcd/pkg's kustomize/kustomize_generator.go.
func (r *resolver) kustomization() (*kustomization, error) {
	spec := r.Node.Get("spec")
	folder, err := r.locate(spec.Get("sourceRef"), r.Namespace(), r.Text("spec", "path"))
	if err != nil {
		return nil, err
	}
	edits := spec.Only("namePrefix", "nameSuffix", "patches", "images", "components")
	if namespace := spec.Get("targetNamespace"); namespace.Scalar() != "" {
		edits = edits.With("namespace", namespace)
	}
	if spec.Get("ignoreMissingComponents").IsTrue() {
		edits = kustomize.WithoutMissingComponents(r.session.Files, edits, folder.path)
	}
	k := &kustomization{name: r.describe(), revision: r.revision, Overlay: &kustomize.Overlay{
		Folder: folder.path, Edits: edits, Patcher: r.Part("spec"),
		Repository: folder.repository, Mounts: folder.mounts,
		Resources: func() ([]string, error) { return folder.resources(r.session.Files) },
	}}
	k.variables, err = r.variables()
	return k, err
}

// resources lists what Flux builds of a folder that has no kustomization, with the repositories included in it.
func (l location) resources(f *render.Files) ([]string, error) {
	resources, err := resourcesIn(f, l.path, l.ignoredFiles(f))
	for _, mount := range l.mounts {
		switch {
		case err != nil, !files.Within(mount.At, l.path):
		case mount.Err != nil:
			err = mount.Err
		case kustomize.In(f, mount.Folder) != nil:
			resources = append(resources, mount.Folder)
		default:
			var included []string
			included, err = resourcesIn(f, mount.Folder, nil)
			resources = append(resources, included...)
		}
	}
	return resources, err
}

// ignoredFiles returns the patterns of the files that Flux leaves out of the artifact. The defaults are those of
// fluxcd/pkg's sourceignore/sourceignore.go that can match a YAML file.
func (l location) ignoredFiles(f *render.Files) ignore.Patterns {
	const fileName = ".sourceignore"
	const defaults = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n" +
		"codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml"
	patterns := ignore.ParseFile(defaults, l.repository)
	var names []string
	for _, above := range slices.Backward(f.Upward(l.path)[1:]) {
		if files.Within(above, l.repository) {
			names = append(names, filepath.Join(above, fileName))
		}
	}
	below, _ := f.List(l.path) // the build reports what cannot be listed
	for _, name := range append(names, below...) {
		if filepath.Base(name) == fileName {
			text, _ := f.Read(name) // most are not there
			patterns = append(patterns, ignore.ParseFile(string(text), filepath.Dir(name))...)
		}
	}
	return append(patterns, l.ignored...)
}

// resourcesIn lists the manifests of a folder without a kustomization. A folder below that has one stands for itself.
func resourcesIn(files *render.Files, top string, ignored ignore.Patterns) (resources []string, err error) {
	names, err := files.List(top)
	for _, name := range names {
		resource := name
		for folder := filepath.Dir(name); folder != filepath.Clean(top); folder = filepath.Dir(folder) {
			if kustomize.In(files, folder) != nil {
				resource = folder
			}
		}
		if ignored.ExcludesAsFlux(name) {
			continue
		}
		isRefused := files.Check(name) != nil // it stays in, so that the build reports it
		if (resource != name || isManifest(files, name) || isRefused) && !slices.Contains(resources, resource) {
			resources = append(resources, resource)
		}
	}
	return resources, err
}

func isManifest(files *render.Files, name string) bool {
	if extension := filepath.Ext(name); extension != ".yaml" && extension != ".yml" {
		return false
	}
	return slices.ContainsFunc(files.Objects(name), func(o render.Resource) bool { return o.Kind != "" }) ||
		isBrokenManifest(files, name)
}

// isBrokenManifest keeps such a file in the build, which then fails as Flux's would.
func isBrokenManifest(files *render.Files, name string) bool {
	text, _ := files.Read(name)
	return len(files.Objects(name)) == 0 && bytes.Contains(text, []byte("\nkind:"))
}

func (k *kustomization) String() string { return k.name }

func (k *kustomization) Render(ctx context.Context, s *render.Session) (render.Output, error) {
	out, err := k.Overlay.Render(ctx, s)
	out.Revision = k.revision
	if len(out.Text) > 0 && k.variables != nil {
		out.Secrets = slices.Concat(out.Secrets, k.variables.secrets())
		err = cmp.Or(err, k.variables.substitute(&out))
	}
	return out, err
}

// Pieces returns the files that a Kustomization builds, as far as that shows without running anything.
func Pieces(o render.Resource, s *render.Session, lookup render.Lookup) []string {
	k, _ := (&resolver{Resource: o, session: s, lookup: lookup}).kustomization() // its variables do not matter
	if k == nil {
		return nil
	}
	return k.Inputs(s.Files)
}
