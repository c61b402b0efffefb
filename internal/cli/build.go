package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/follow"
	"github.com/topospread/topospread/internal/render/helm"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
)

// buildOptions are those of every command that may render its input.
type buildOptions struct {
	build                bool
	cluster              string
	values, set, sources []string
}

func (o *buildOptions) addBuildFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.build, "build", false,
		"render charts, kustomizations and what Flux and Argo CD deploy, with your helm and kustomize")
	flags.StringArrayVar(&o.values, "values", nil, "a values `FILE` for each chart that stands alone; repeatable")
	flags.StringArrayVar(&o.set, "set", nil, "a `KEY=VALUE` for each chart that stands alone; repeatable")
	flags.StringArrayVar(&o.sources, "source", nil,
		"take a repository or a chart from a folder, as `URL=DIR`; repeatable")
	flags.StringVar(&o.cluster, "cluster", "", "only the cluster with this `NAME`, in the project file or a build")
}

func (a *app) buildRequest(o *inputOptions, facts config.Facts, paths []string) (request config.Request, err error) {
	request.Cluster, request.Build = o.cluster, o.build
	if !o.build && len(o.project.Clusters) == 0 {
		if len(o.values)+len(o.set)+len(o.sources) > 0 {
			err = errors.New("--values, --set and --source are for what is built; add --build")
		}
		return request, err
	}
	plan := &request.Plan
	plan.IsExcluded = o.excluded.ExcludesFile
	plan.KubeVersion, plan.Namespace = facts.KubeVersion, facts.Namespace
	for _, set := range o.set {
		plan.Parameters = append(plan.Parameters, helm.Parameter{Argument: set, IsSecret: true})
	}
	plan.Values, err = a.valuesFiles(o.values)
	if err != nil {
		return request, fmt.Errorf("--values: %w", err)
	}
	plan.Sources = render.CheckoutOf(append(paths, ".")[0])
	plan.Sources.Mapped = map[string]string{}
	maps.Copy(plan.Sources.Mapped, o.project.Sources)
	for _, mapping := range o.sources {
		url, folder, _ := strings.Cut(mapping, "=")
		if url == "" || !render.IsFolder(folder) {
			return request, fmt.Errorf("--source: %s is not a URL, an equals sign and a folder",
				phrase.Quote(render.Shown(mapping)))
		}
		plan.Sources.Mapped[url] = folder
	}
	return request, nil
}

// valuesFiles reads the pipes among them, since each chart needs them anew.
func (a *app) valuesFiles(paths []string) (all []follow.ValuesFile, err error) {
	for _, path := range paths {
		in, err := a.reader.File(path)
		if err != nil {
			return nil, err
		}
		file := follow.ValuesFile{Name: in.Name}
		if in.IsPipe {
			file.Text, err = a.reader.ReadAtMost(in, manifest.MaxObjectSize)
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

// interruptible is for work that starts programs, which must be ended and cleaned up after.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

// rebuild brings the outputs among some parts up to date, after their files were edited.
func (a *app) rebuild(parts []config.Part) {
	ctx, stop := interruptible(context.Background())
	defer stop()
	files, fresh := render.NewFiles(), map[*source.Plan]map[string]*render.Build{}
	for _, part := range parts {
		for i, in := range part.Inputs {
			if in.Plan == nil {
				continue
			}
			if fresh[in.Plan] == nil {
				fresh[in.Plan] = map[string]*render.Build{}
				for _, b := range a.reader.Follow(ctx, in.Plan, files, 0) {
					fresh[in.Plan][b.ID()] = b
				}
			}
			part.Inputs[i].Build = cmp.Or(fresh[in.Plan][in.ID()], in.Build)
		}
	}
}
