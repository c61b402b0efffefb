package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
)

// build renders what is to be built among the inputs, and shares all out among the clusters.
func (w *workspace) build(ctx context.Context, inputs []source.Input) (err error) {
	w.request, err = w.buildRequest()
	if err != nil {
		return err
	}
	progress := w.startProgress("building")
	defer progress.Finish()
	w.request.Plan.Progress = progress.Show
	ctx, stop := w.stepContext(ctx)
	defer stop()
	w.parts, err = w.project.Partition(ctx, w.reader, inputs, w.request)
	return err
}

func (w *workspace) buildRequest() (request config.Request, err error) {
	request.Cluster, request.Build = w.Cluster, w.Build
	if !w.Build {
		if len(w.Values)+len(w.Set)+len(w.Sources) > 0 {
			err = errors.New("--values, --set and --source are for what is built; add --build")
		}
		return request, err
	}
	plan := &request.Plan
	plan.Given = w.project.Given
	if w.IsLive {
		served, err := w.Kubectl.APIVersions()
		if err != nil {
			return request, err
		}
		plan.Given = plan.Given.With(render.Given{APIs: served})
	}
	plan.IsExcluded = w.excluded.ExcludesFile
	plan.KubeVersion, plan.Namespace = w.Facts.KubeVersion, w.Facts.Namespace
	for _, set := range w.Set {
		plan.Parameters = append(plan.Parameters, helm.Parameter{Argument: set, IsSecret: true})
	}
	plan.Values, err = w.valuesFiles(w.Values)
	if err != nil {
		return request, fmt.Errorf("--values: %w", err)
	}
	checkout := w.reader.Checkout()
	plan.Sources = render.SourcesOf(checkout.Repository(append(slices.Clip(w.Paths), ".")[0]))
	maps.Copy(plan.Sources.Mapped, w.project.Sources)
	for _, mapping := range w.Sources {
		url, folder, _ := strings.Cut(mapping, "=")
		if err := checkout.Check(folder); folder != "" && err != nil {
			return request, fmt.Errorf("--source: %w", err)
		}
		if url == "" || folder == "" || !checkout.IsFolder(folder) {
			return request, fmt.Errorf("--source: %s is not a URL, an equals sign and a folder",
				phrase.Quote(render.Shown(mapping)))
		}
		plan.Sources.Mapped[url] = folder
	}
	return request, nil
}

// valuesFiles reads the pipes among them, since each chart needs them anew.
func (w *workspace) valuesFiles(paths []string) (all []follow.ValuesFile, err error) {
	for _, path := range paths {
		in, err := w.reader.File(path)
		if err != nil {
			return nil, err
		}
		file := follow.ValuesFile{Name: in.Name}
		if in.IsPipe {
			file.Text, err = w.reader.ReadAtMost(in, manifest.MaxObjectSize)
		}
		if err != nil {
			return nil, err
		}
		if len(file.Text) > manifest.MaxObjectSize {
			return nil, fmt.Errorf("%s is larger than the limit of %d MiB", in.Name, manifest.MaxObjectSize>>20)
		}
		all = append(all, file)
	}
	return all, nil
}

// rebuild brings the builds' outputs up to date, after their files were edited.
func (w *workspace) rebuild(ctx context.Context) {
	ctx, stop := interruptible(ctx)
	defer stop()
	files, fresh := render.NewFiles(w.reader.Checkout()), map[*source.Plan]map[string]*render.Build{}
	for _, part := range w.parts {
		for i, in := range part.Inputs {
			if in.Plan == nil {
				continue
			}
			if fresh[in.Plan] == nil {
				fresh[in.Plan] = map[string]*render.Build{}
				for _, b := range w.reader.Follow(ctx, in.Plan, files, 0) {
					fresh[in.Plan][b.ID()] = b
				}
			}
			part.Inputs[i].Build = cmp.Or(fresh[in.Plan][in.ID()], in.Build)
		}
	}
}
