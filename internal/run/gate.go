package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/source/config"
)

// GateOptions say what [Gate] does.
type GateOptions struct {
	VerifyOptions
	// Base is a git revision, or a folder that stands for the working folder.
	Base string
}

// Gate is [Verify] for a change. It judges the base too, and reports only what differs from it.
func Gate(ctx context.Context, reader *source.Reader, o GateOptions) (*report.Report, error) {
	switch {
	case len(o.Input.Paths) == 0, slices.Contains(o.Input.Paths, "-"):
		return nil, errors.New("--base compares files; name them")
	case o.Filter.WriteBaseline != "":
		return nil, errors.New("--base and --write-baseline exclude each other; choose one")
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	reader.AddPaths(o.Input.Paths)
	revision, err := base.Open(ctx, reader.Checkout(), o.Base, o.Input.Paths[0])
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	defer revision.Close()

	today, err := newJudge(ctx, reader, o.Input, o.Filter, o.Model)
	if err != nil {
		return nil, err
	}
	r, err := today.verify(ctx, "verifying")
	if err != nil {
		return nil, err
	}
	r.Base = o.Base
	if err := today.compareWith(ctx, revision, r); err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return today.conclude(ctx, r, o.VerifyOptions)
}

// compareWith judges the base on the same cluster and with the same demands as today's input. It enters the changes
// in today's report, and leaves in it only the findings that are new.
func (j *judge) compareWith(ctx context.Context, revision *base.Revision, r *report.Report) error {
	w := &workspace{Input: j.Input, reader: j.reader.Anew()}
	var err error
	w.project, err = j.projectIn(revision)
	if err != nil {
		r.Remarks = append(r.Remarks, "the project file of the base has a fault, so the base is read without it")
	}
	if err := w.buildRevision(ctx, revision, j.request); err != nil {
		return err
	}
	scopes, err := w.readScopes()
	if err != nil {
		return err
	}
	if w.unread != nil {
		r.Remarks = append(r.Remarks, "some of the base cannot be read or built, so its workloads count as new")
	}
	applyDemands(scopes, j.project.Workloads, revision.Today)
	if j.Cluster != "" {
		scopes = slices.DeleteFunc(scopes, func(then *scope) bool {
			cluster := revision.Today(then.Cluster)
			return !slices.ContainsFunc(j.scopes, func(now *scope) bool { return now.Cluster == cluster })
		})
	}
	then := &judge{workspace: w, scopes: scopes, model: j.model}
	earlier, err := then.verify(ctx, "verifying the base")
	if err != nil {
		return err
	}
	c := comparison{
		revision: revision, files: j.reader.Files(), then: then.versionsIn(earlier), now: j.versionsIn(r),
		mayHideWorkloads: j.reader.Account.HidesMoreThan(&w.reader.Account, revision.Today),
	}
	r.Changes = c.changes()
	r.Findings = newFindings(earlier.Findings, r.Findings, r.Changes)
	return nil
}

// projectIn returns a revision's own project file. If it has none, it returns today's with its paths moved there.
func (w *workspace) projectIn(revision *base.Revision) (config.Project, error) {
	name := revision.Then(w.project.File)
	if !w.reader.Files().IsFile(name) {
		return w.project.Elsewhere(revision.IfThere), nil
	}
	project, err := config.Load(w.reader.Checkout(), name, vocabulary())
	if err != nil {
		return config.Project{}, err
	}
	return project, nil
}

// buildRevision finds the input's paths in another revision, and builds them as today's request says.
func (w *workspace) buildRevision(ctx context.Context, revision *base.Revision, request config.Request) error {
	var paths []string
	for _, path := range w.Paths {
		if then := revision.Then(path); w.reader.Files().IsFile(then) || w.reader.Files().IsFolder(then) {
			paths = append(paths, then)
		}
	}
	if len(paths) == 0 {
		w.parts = []config.Part{{}}
		return nil
	}
	exclude, err := ignore.ParseExcludes(w.Exclude, append([]string{revision.Then(".")}, paths...))
	if err != nil {
		return err
	}
	query := w.project.Query(paths, exclude)
	query.SkipOthers = w.SkipOtherFiles
	inputs, err := w.reader.Find(query)
	if err != nil {
		return err
	}
	request.Cluster = "" // it may have had another name, or none
	plan := &request.Plan
	plan.IsExcluded, plan.Progress = query.Exclude.ExcludesFile, func(float64) {}
	plan.Sources.Checkout = revision.Then(plan.Sources.Checkout)
	plan.Sources.Mapped = maps.Clone(plan.Sources.Mapped)
	for url, folder := range plan.Sources.Mapped {
		plan.Sources.Mapped[url] = revision.IfThere(folder)
	}
	plan.Values = slices.Clone(plan.Values)
	for i, file := range plan.Values {
		plan.Values[i].Name = revision.IfThere(file.Name)
	}
	w.parts, err = w.project.Partition(ctx, w.reader, inputs, request)
	return err
}
