package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/source/audit"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/source/judge"
)

// openBase checks that the input has another revision, and returns that.
func openBase(ctx context.Context, o *verifyOptions, paths []string) (*base.Revision, error) {
	switch {
	case len(paths) == 0, slices.Contains(paths, "-"):
		return nil, errors.New("--base compares files; name them")
	case o.findings.writeBaseline != "":
		return nil, errors.New("--base and --write-baseline exclude each other; choose one")
	}
	revision, err := base.Open(ctx, o.base, paths[0])
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return revision, nil
}

// compare judges the base as today's input has been: on the same cluster, and with the same demands.
func (a *app) compare(
	ctx context.Context, o *verifyOptions, then *base.Revision, paths []string, now []judge.Verified,
) (judge.Comparison, error) {
	c := judge.Comparison{Revision: then, Now: now}
	earlier := *a
	earlier.reader, earlier.order = a.reader.Anew(), nil
	parts, err := earlier.baseParts(ctx, o.input, then, paths)
	if err != nil {
		return c, err
	}
	inputs, unread, err := earlier.read(parts, o.facts, o.demands)
	if err != nil {
		return c, err
	}
	if unread != nil {
		a.say("some of the base cannot be read or built, so its workloads count as new")
	}
	for i := range inputs {
		inputs[i].Demand(o.input.project.Workloads, then.Today)
	}
	inputs = slices.DeleteFunc(inputs, func(in judge.Input) bool {
		return o.input.cluster != "" && !slices.ContainsFunc(now, func(v judge.Verified) bool {
			return v.Cluster == then.Today(in.Cluster)
		})
	})
	err = earlier.search(inputs, "verifying the base", func(in judge.Input) error {
		verified, err := judge.Verify(ctx, in, nil, nil)
		c.Then = append(c.Then, verified)
		return err
	})
	c.HidesMore = a.reader.Account.HidesMoreThan(&earlier.reader.Account, then.Today)
	return c, err
}

// baseParts takes the clusters and builds from the base's own project file.
func (a *app) baseParts(
	ctx context.Context, o inputOptions, then *base.Revision, paths []string,
) ([]config.Part, error) {
	if name := then.Then(o.project.File); render.IsFile(name) {
		project, err := config.Load(name, audit.RuleIDs())
		if err != nil {
			a.say("the project file of the base has a fault, so the base is read without it")
			project = config.Project{}
		}
		o.project = project
	} else {
		o.project = o.project.Elsewhere(then.IfThere)
	}
	var there []string
	for _, path := range paths {
		if path = then.Then(path); render.IsFile(path) || render.IsFolder(path) {
			there = append(there, path)
		}
	}
	if len(there) == 0 {
		return []config.Part{{}}, nil
	}
	exclude, err := ignore.ParseExcludes(o.exclude, append([]string{then.Then(".")}, there...))
	if err != nil {
		return nil, err
	}
	q := o.project.Query(there, exclude)
	q.SkipOthers = o.skipOthers
	inputs, err := a.reader.Find(q)
	if err != nil {
		return nil, err
	}
	request := o.request
	request.Cluster, request.Plan.IsExcluded = "", q.Exclude.ExcludesFile
	request.Plan.Progress = func(float64) {}
	request.Plan.Sources.Checkout = then.Then(request.Plan.Sources.Checkout)
	request.Plan.Sources.Mapped = maps.Clone(request.Plan.Sources.Mapped)
	for url, folder := range request.Plan.Sources.Mapped {
		request.Plan.Sources.Mapped[url] = then.IfThere(folder)
	}
	request.Plan.Values = slices.Clone(request.Plan.Values)
	for i, file := range request.Plan.Values {
		request.Plan.Values[i].Name = then.IfThere(file.Name)
	}
	return o.project.Partition(ctx, a.reader, inputs, request)
}
