package source

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/render/kustomize"
	"github.com/topospread/topospread/spread/diag"
)

// A Plan is some builds that are followed together, and what is known of their cluster.
type Plan struct {
	follow.Request
	Sources     render.Sources
	KubeVersion string
}

// ErrInterrupted is the cause with which a context ends if the run is to report what it has so far.
var ErrInterrupted = errors.New("interrupted, so the report has only what was done by then")

// Files returns those on disk, as builds see them.
func (r *Reader) Files() *render.Files { return r.files }

// Programs returns what runs helm, kustomize and git for the builds.
func (r *Reader) Programs() *render.Programs { return r.programs }

// Follow renders a plan from some files. Programs run again for each repeat, and else only for input that is new.
func (r *Reader) Follow(ctx context.Context, plan *Plan, files *render.Files, repeat int) []*render.Build {
	return follow.Builds(ctx, &render.Session{
		Files: files, Programs: r.programs, Repeat: repeat, Adapt: r.adapt(),
		Sources: plan.Sources, KubeVersion: plan.KubeVersion,
	}, plan.Request)
}

// Build renders a plan. It returns the outputs, and those of some inputs that went into none.
func (r *Reader) Build(ctx context.Context, plan Plan, inputs []Input) (outputs, left []Input) {
	builds := r.Follow(ctx, &plan, r.files, 0)
	plan.Progress = func(float64) {}
	followed := map[string][]string{}
	for _, b := range builds {
		outputs = append(outputs, Input{Name: b.Root, Build: b, Plan: &plan})
		if b.Declared != nil && b.Declared.Build == nil {
			followed[b.Declared.File] = append(followed[b.Declared.File], b.Declared.String())
		}
	}
	r.known = append(r.known, outputs...)
	left = Without(inputs, follow.PiecesOf(builds))
	for i, in := range left {
		left[i].followed = slices.Concat(in.followed, followed[in.Name])
		left[i].isLeftByBuilds = true
	}
	r.markUnlisted(builds, left)
	return outputs, r.passOverUnusedValues(builds, left)
}

// valuesFileName matches the path of a values file from its chart's folder, such as values-prod.yaml or values/eu.yaml.
var valuesFileName = regexp.MustCompile(`^(values[-_./][^/]+|[^/]+[-_.]values)\.ya?ml$`)

// passOverUnusedValues takes out of some inputs the values files beside the charts that were built with their defaults.
// Such a file is a sign that the chart is deployed in another form.
func (r *Reader) passOverUnusedValues(builds []*render.Build, inputs []Input) []Input {
	for _, b := range builds {
		if b.Err != nil || !follow.HasOnlyDefaults(b) {
			continue
		}
		inputs = slices.DeleteFunc(inputs, func(in Input) bool {
			inChart, _ := filepath.Rel(b.Root, in.Name) // if there is no such path, nothing matches
			if !in.Walked || !valuesFileName.MatchString(filepath.ToSlash(inChart)) {
				return false
			}
			r.Account.Omissions = append(r.Account.Omissions, Omission{
				Cause: UnusedValues, File: in.Name, Remedy: "give --values " + in.Name + " " + b.Root,
			})
			return true
		})
	}
	return inputs
}

// Without returns the inputs that are none of some pieces.
func Without(inputs []Input, pieces follow.Pieces) []Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in Input) bool { return in.IsFile() && pieces.Has(in.Name) })
}

// FileNames returns the names of the inputs that are files.
func FileNames(inputs []Input) (names []string) {
	for _, in := range inputs {
		if in.IsFile() {
			names = append(names, in.Name)
		}
	}
	return names
}

// PassOverBuilds enters in the account the charts and kustomizations among inputs, whose pieces
// may mean something else together.
func (r *Reader) PassOverBuilds(inputs []Input) {
	for _, root := range follow.FolderRootsAmong(r.files, FileNames(inputs)) {
		if _, isChart := root.Renderer.(*helm.Release); isChart {
			r.Account.Charts++
		} else {
			r.Account.PassOverFile(Kustomization, root.File)
		}
	}
}

// patchesAround returns those that the kustomizations of some files' folders list, and those of the two above each,
// as for overlays/prod/patches/web.yaml.
func (r *Reader) patchesAround(names []string) follow.Pieces {
	patches, seen := follow.Pieces{}, map[string]bool{}
	for _, name := range names {
		for _, up := range []string{".", "..", "../.."} {
			folder := filepath.Join(filepath.Dir(name), up)
			if seen[folder] {
				continue
			}
			seen[folder] = true
			if k := kustomize.In(r.files, folder); k != nil {
				patches.Add(k.PatchFiles()...)
			}
		}
	}
	return patches
}

// enter records an object in the account, unless it is a release that has been built.
func (d *Document) enter(o Item) {
	release := render.Resource{Site: o.Site}
	switch {
	case !follow.IsRelease(release):
	case d.Input.Build != nil, slices.Contains(d.Input.followed, o.String()):
		return
	case d.Input.isLeftByBuilds && follow.IsPartOfRelease(release):
		d.Account.PassOver(Patch, o.Site)
		return
	case d.Input.IsFile() && !d.Input.isPatch && !d.Input.isLeftByBuilds:
		d.Account.Releases++
	}
	d.Account.enter(o)
}

// passOverBuild enters one that has no output in the account. It returns the error, unless nothing is at fault.
func (a *Account) passOverBuild(b *render.Build) error {
	omission := Omission{Cause: BuildFailed, File: b.Root, Object: b.String(), Build: b}
	place := ""
	if b.Declared != nil {
		file, at := b.Declared.Place("", false)
		omission.File, omission.Line = file, at.Line
		place = fmt.Sprintf("%s:%d: ", file, at.Line)
	}
	var (
		err         error
		unseen      render.Unseen
		unreachable render.Unreachable
		otherwise   follow.DeployedOtherwise
	)
	switch {
	case errors.As(b.Err, &unseen):
		omission.Cause, omission.Detail, omission.Remedy = Unseen, unseen.Reason, unseen.Remedy
	case errors.As(b.Err, &otherwise):
		omission.Cause, omission.Detail, omission.Remedy = ChartDefaults, otherwise.Reason, otherwise.Remedy
	case errors.As(b.Err, &unreachable):
		omission.Cause, omission.Remedy = Unreachable, unreachable.Remedy()
		omission.Detail = "cannot download from " + unreachable.Source + " (" + unreachable.Complaint + ")"
		// The complaints about one source differ in such things as a port. The first stands for all.
		isSameSource := func(o Omission) bool { return o.Cause == Unreachable && o.Remedy == omission.Remedy }
		if i := slices.IndexFunc(a.Omissions, isSameSource); i >= 0 {
			omission.Detail = a.Omissions[i].Detail
		}
		err = errors.New("not every source could be downloaded")
	case errors.Is(b.Err, ErrInterrupted):
		omission.Cause, err = Interrupted, ErrInterrupted
	case errors.Is(b.Err, follow.ErrExcluded):
		omission.Cause = Excluded
	default:
		err = fmt.Errorf("%scannot build %s: %w", place, b, b.Err)
	}
	a.Omissions = append(a.Omissions, omission)
	return err
}

// AsDraft returns a build's output as text that can be edited, to see what a change should lead to.
func (in Input) AsDraft() Input {
	in.isDraft = true
	return in
}

// siteOf says where an object of the input is written.
func (in Input) siteOf(doc *manifest.Document, o manifest.Object) manifest.Site {
	if in.Build != nil {
		kept := *doc // a scan lets go of its own
		site := in.Build.ObjectOf(&kept, o).Site
		if in.isDraft {
			site.Locate = nil
		}
		return site
	}
	site := manifest.Site{File: in.Name, Object: o, Origin: helm.SourceOf(doc.Text)}
	if in.charts != nil {
		site.Locate = in.charts.Locate(doc, o)
	}
	if site.Locate != nil {
		site.Origin = "" // the place says it
	}
	return site
}

func (in Input) syntaxError(doc *manifest.Document) diag.Diagnostic {
	d := doc.Err.Diagnostic(in.Name)
	d.Origin = helm.SourceOf(doc.Text)
	if in.Build != nil {
		d.Line, d.Column = 0, 0 // they are in output that nobody sees
	}
	return d
}
