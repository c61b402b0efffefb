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
	// IsExcluded, if set, says that the releases in a file are not to be followed.
	IsExcluded func(file string) bool
	// Progress is called now and then with the share of the known builds that is done.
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

// Pieces returns the files and folders that go into it.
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
func Builds(ctx context.Context, s *render.Session, request Request) []*render.Build {
	f := &follower{Request: request, session: s, followed: map[followed]bool{}}
	names := slices.DeleteFunc(slices.Clone(request.Files), func(name string) bool { return isTooLarge(s.Files, name) })
	f.index = newIndex(s.Files, names)
	var declared []*render.Build
	for _, d := range request.Declared {
		declared = append(declared, f.buildOf(d))
	}
	f.run(ctx, declared)
	// What deploys goes first, so that less is rendered in vain.
	roots := RootsAmong(s.Files, names)
	for _, releasesOnly := range []bool{true, false} {
		for next := f.nextRoots(&roots, releasesOnly); len(next) > 0 && ctx.Err() == nil; {
			f.start(ctx, next)
			next = f.nextRoots(&roots, releasesOnly)
		}
	}
	return withoutUsedRoots(f.builds, len(declared))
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
