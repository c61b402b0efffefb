package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/render/follow"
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
// Both revisions are judged by the base's project file, so that a change cannot switch off its own check.
func Gate(ctx context.Context, reader *source.Reader, o GateOptions) (*report.Report, error) {
	switch {
	case len(o.Input.Paths) == 0 && o.Input.RenderWith == "", slices.Contains(o.Input.Paths, "-"):
		return nil, errors.New("--base compares files; name them, or give --render-with")
	case o.Filter.WriteBaseline != "":
		return nil, errors.New("--base and --write-baseline exclude each other; choose one")
	}
	ctx, stop := interruptible(ctx)
	defer stop()
	w, err := newWorkspace(reader, o.Input)
	if err != nil {
		return nil, err
	}
	revision, err := base.Open(ctx, reader.Checkout(), o.Base, append(slices.Clip(o.Input.Paths), ".")[0])
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	defer revision.Close()

	rules := w.rulesOfTheGate(ctx, revision, o.VerifyOptions)
	w.project = rules.project
	if err := w.findAndBuild(ctx, append(rules.ownFiles, o.Filter.Baseline)...); err != nil {
		return nil, err
	}
	today, err := w.readForJudging(o.Filter, o.Model)
	if err != nil {
		return nil, err
	}
	r, err := today.verify(ctx, "verifying")
	if err != nil {
		return nil, err
	}
	r.Base, r.MergeBase, r.Remarks = o.Base, revision.MergeBase, append(r.Remarks, rules.remarks...)
	if revision.IsBeforeMerge {
		r.Remarks = append(r.Remarks, "HEAD is a merge commit, and the base is older than its first parent; "+
			"to judge the merged branch alone, give --base HEAD^1")
	}
	r.Accepted = slices.Concat(rules.accepted, w.editedSettings(revision, today.findings.Baseline))
	if err := today.compareWith(ctx, revision, r); err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return today.conclude(ctx, r, o.VerifyOptions)
}

// compareWith judges the base on the same cluster and with the same demands as today's input. It enters the changes
// in today's report, and leaves in it only the findings that are new. It leaves in j.unread only what the change
// is to blame for, or what keeps it from being compared.
func (j *judge) compareWith(ctx context.Context, revision *base.Revision, r *report.Report) error {
	read := j.pathsRead()
	isRead := func(path string) bool { return j.RenderWith != "" || read.Has(path) } // a command may read anything
	if err := revision.Complete(ctx, isRead); err != nil {
		return err
	}
	then, err := j.judgeOf(ctx, revision)
	if err != nil {
		return err
	}
	earlier, err := then.verify(ctx, "verifying the base")
	if err != nil {
		return err
	}
	c := newComparison(revision, side{then, then.versionsIn(earlier)}, side{j, j.versionsIn(r)})
	r.Changes, r.Accepted = c.changes(), append(r.Accepted, c.accepted()...)
	touched, err := revision.Touched(ctx)
	if err != nil {
		return err
	}
	r.Accepted = append(r.Accepted, c.editsOutOfSight(touched, read)...)
	r.Findings = c.newFindings(earlier.Findings, r.Findings, r.Changes)
	r.Remarks = append(r.Remarks, c.repairs()...)
	r.OldFailures, j.unread = c.failures()
	j.unread = errors.Join(j.unread, c.gaps(read))
	if len(r.Workloads) == 0 { // if all builds fail, the gate must not pass for ever
		r.Findings = j.withNothingChecked(r.Findings, "workload")
	}
	return nil
}

// pathsRead returns the files that were found, and the files and folders that went into builds.
func (w *workspace) pathsRead() follow.Pieces {
	read := follow.Pieces{}
	read.Add(w.files...)
	for _, in := range config.Inputs(w.parts) {
		if in.Build != nil {
			read.Add(in.Build.Pieces...)
		}
	}
	return read
}

// judgeOf returns a judge that asks of another revision what this one asks of today's.
func (j *judge) judgeOf(ctx context.Context, revision *base.Revision) (*judge, error) {
	w := &workspace{Input: j.Input, reader: j.reader.Anew(), project: j.project.Elsewhere(revision.IfThere)}
	if err := w.buildRevision(ctx, revision, j.request); err != nil {
		return nil, err
	}
	scopes, err := w.readScopes()
	if err != nil {
		return nil, err
	}
	demands := applyDemands(scopes, j.project.Workloads, revision.Today)
	model := j.model
	model.Scenes = false // no story of the base is told
	return &judge{workspace: w, scopes: scopes, model: model, findings: j.findings, demands: demands}, nil
}

// buildRevision finds the input's paths in another revision, and builds them as today's request says.
func (w *workspace) buildRevision(ctx context.Context, revision *base.Revision, request config.Request) error {
	var paths []string
	for _, path := range w.Paths {
		if revision.Has(path) {
			paths = append(paths, revision.Then(path))
		}
	}
	inputs, err := w.renderWithCommand(ctx, revision.Then("."))
	if err != nil {
		return fmt.Errorf("in the base, %w", err)
	}
	exclude, err := ignore.ParseExcludes(w.Exclude, append([]string{revision.Then(".")}, paths...))
	if err != nil {
		return err
	}
	query := w.project.Query(paths, exclude)
	query.SkipOthers = w.SkipOtherFiles
	if len(paths) > 0 {
		found, err := w.reader.Find(query)
		if err != nil {
			return err
		}
		inputs = append(found, inputs...)
	}
	plan := &request.Plan
	plan.IsExcluded, plan.Progress = query.Exclude.ExcludesFile, func(float64) {}
	plan.InWorkingTree = revision.Today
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
	if err != nil && request.Cluster != "" && ctx.Err() == nil { // the cluster is new, so the base has nothing in it
		w.parts, err = []config.Part{{}}, nil
	}
	return err
}
