package flux

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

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

// Kustomization returns the renderer for one. isWaiting says that it refers to something that was not found.
func Kustomization(o render.Resource, s *render.Session, lookup render.Lookup) (_ []render.Target, isWaiting bool) {
	r := &resolver{Resource: o, session: s, lookup: lookup}
	return r.targets(r.kustomization())
}

func (r *resolver) kustomization() (*kustomization, error) {
	spec, path := r.Node.Get("spec"), r.Text("spec", "path")
	repository, err := r.repository(spec.Get("sourceRef"), r.Namespace(), path)
	if err != nil {
		return nil, err
	}
	folder, err := r.session.Files.Inside(repository, path)
	if err != nil {
		return nil, err
	}
	edits := spec.Only("namePrefix", "nameSuffix", "patches", "images", "components")
	if namespace := spec.Get("targetNamespace"); namespace.Scalar() != "" {
		edits = edits.With("namespace", namespace)
	}
	if spec.Get("ignoreMissingComponents").IsTrue() {
		edits = kustomize.WithoutMissingComponents(r.session.Files, edits, folder)
	}
	k := &kustomization{name: r.describe(), revision: r.revision, Overlay: &kustomize.Overlay{
		Folder: folder, Edits: edits, Patcher: r.Part("spec"), Repository: repository,
		Resources: func() ([]string, error) {
			return resourcesIn(r.session.Files, folder, r.ignoredIn(repository, folder))
		},
	}}
	k.variables, err = r.variables()
	return k, err
}

// ignoredIn returns the patterns of the files in a folder that Flux leaves out of a repository's artifact.
func (r *resolver) ignoredIn(repository, folder string) (patterns ignore.Patterns) {
	const fileName = ".sourceignore"
	var names []string
	for _, above := range slices.Backward(r.session.Files.Upward(folder)[1:]) {
		if files.Within(above, repository) {
			names = append(names, filepath.Join(above, fileName))
		}
	}
	below, _ := r.session.Files.List(folder) // the build reports what cannot be listed
	for _, name := range append(names, below...) {
		if filepath.Base(name) == fileName {
			text, _ := r.session.Files.Read(name) // most are not there
			patterns = append(patterns, ignore.ParseFile(string(text), filepath.Dir(name))...)
		}
	}
	return append(patterns, ignore.ParseFile(r.ignored, repository)...)
}

// resourcesIn lists the manifests of a folder without a kustomization. A folder below that has one stands for itself.
func resourcesIn(files *render.Files, top string, ignored ignore.Patterns) (resources []string, err error) {
	names, err := files.List(top)
	for _, name := range names {
		relative, _ := filepath.Rel(top, name) // the one is under the other
		resource := name
		for folder := filepath.Dir(name); folder != filepath.Clean(top); folder = filepath.Dir(folder) {
			if kustomize.In(files, folder) != nil {
				resource = folder
			}
		}
		isHidden := strings.Contains(string(filepath.Separator)+relative, string(filepath.Separator)+".")
		if isHidden || ignored.ExcludesAsFlux(name) {
			continue
		}
		if (resource != name || isManifest(files, name) || files.Check(name) != nil) && !slices.Contains(resources, resource) {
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
	if err == nil && k.variables != nil {
		out.Secrets = k.variables.secrets()
		err = k.variables.substitute(&out)
	}
	return out, err
}

// Pieces returns the files that a Kustomization builds, as far as that shows without running anything.
func Pieces(o render.Resource, s *render.Session, lookup render.Lookup) []string {
	k, _ := (&resolver{Resource: o, session: s, lookup: lookup}).kustomization() // its variables do not matter
	if k == nil || k.Prepare(s.Files) != nil {
		return nil
	}
	return k.Pieces()
}
