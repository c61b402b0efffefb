package follow

import (
	"cmp"
	"context"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
)

// A Request says what to build.
type Request struct {
	// Declared are built in any case, each with its folder for a root.
	Declared []Declared
	// Files are searched for more, and releases may refer to their objects.
	Files []string
	// Values, Parameters and Namespace are for the charts that stand alone.
	Values     []ValuesFile
	Parameters []helm.Parameter
	Namespace  string
	// Given holds for every cluster, and GivenByCluster adds to it for those that the builds name.
	Given          render.Given
	GivenByCluster map[string]render.Given
	// Cluster, if set, is the only one whose builds are wanted, with those whose names go on after a slash.
	Cluster string
	// InWorkingTree is set if the files are a copy of another revision. It returns the path that one of theirs stands
	// for, so that a cluster has the same name in both.
	InWorkingTree func(path string) string
	// IsExcluded, if set, says that the releases in a file are not to be followed.
	IsExcluded func(file string) bool
	// Progress is called after each build with the share of the work that is done, which only grows.
	Progress func(share float64)
}

// Declared is a chart or a kustomization that the project file lists.
type Declared struct {
	Folder  string
	IsChart bool
	// The rest is for a chart.
	Release, Namespace string
	Values, Set        []string
}

// Pieces returns the files and folders that go into the build.
func (d Declared) Pieces(files *render.Files) Pieces {
	pieces := Pieces{}
	if k := kustomize.In(files, d.Folder); !d.IsChart && k != nil {
		pieces.Add(k.Outline().Pieces...)
		return pieces
	}
	pieces.Add(slices.Concat(helm.Parts(d.Folder), d.Values)...)
	for _, dependency := range helm.Dependencies(files, d.Folder) {
		pieces.Add(dependency.Folder)
	}
	return pieces
}

// A ValuesFile has a Text if it is a pipe, which cannot be read again.
type ValuesFile struct {
	Name string
	Text []byte
}

// Builds renders what a request leads to. What a release uses is not rendered alone as well.
// Once the context has ended, the builds that are left fail with its cause.
func Builds(ctx context.Context, s *render.Session, request Request) []*render.Build {
	names := slices.DeleteFunc(slices.Clone(request.Files), func(name string) bool { return isTooLarge(s.Files, name) })
	f := &follower{Request: request, session: s, index: newIndex(s.Files, names), seen: map[releaseKey]bool{}}
	f.roots = RootsAmong(s.Files, names)
	f.dropOtherRoots()
	var declared []*render.Build
	for _, d := range request.Declared {
		declared = append(declared, f.buildOf(d))
	}
	f.run(ctx, declared)
	kept := len(f.builds)
	f.startRoots(ctx)
	f.renderAgainWithLaterAPIs(ctx)
	return f.withoutUndeployedDefaults(withoutUsedRoots(f.builds, kept), kept)
}

func isTooLarge(f *render.Files, name string) bool {
	info, err := f.Stat(name)
	return err == nil && info.Size() > manifest.MaxObjectSize
}

func (f *follower) buildOf(d Declared) *render.Build {
	if !d.IsChart {
		return f.standingAlone(d.Folder, &kustomize.Overlay{Folder: d.Folder})
	}
	release := &helm.Release{Chart: helm.Chart{Folder: d.Folder}, Name: d.Release, Namespace: d.Namespace}
	for _, set := range d.Set {
		release.Parameters = append(release.Parameters, helm.Parameter{Argument: set})
	}
	var files []ValuesFile
	for _, name := range d.Values {
		files = append(files, ValuesFile{Name: name})
	}
	return f.standingAlone(d.Folder, release, files...)
}

// standingAlone returns the build of a folder that no release asks for.
// A chart gets its own values files, and then what the command line gives all such charts.
func (f *follower) standingAlone(folder string, renderer render.Renderer, own ...ValuesFile) *render.Build {
	b := &render.Build{Root: folder, Renderer: renderer}
	release, isChart := renderer.(*helm.Release)
	if !isChart {
		return b
	}
	release.Namespace = cmp.Or(release.Namespace, f.Namespace)
	release.Parameters = append(release.Parameters, f.Parameters...)
	for _, file := range append(own, f.Values...) {
		values, err := f.valuesOf(file)
		if err != nil {
			b.Renderer = render.Failed{Name: release.String(), Err: err}
		}
		release.Values = append(release.Values, values)
	}
	return b
}

func (f *follower) valuesOf(file ValuesFile) (helm.Values, error) {
	if file.Text != nil {
		values := helm.ValuesOf(file.Name, file.Text)
		values.Resource = values.ReadOnly()
		return values, nil
	}
	text, err := f.session.Files.Read(file.Name)
	return helm.ValuesOf(file.Name, text), err
}
