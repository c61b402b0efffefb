package run

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// VerifyOptions say what [Verify] does.
type VerifyOptions struct {
	Input  Input
	Filter Filter
	// Model says what to demand of the workloads. Its KubeVersion, Disable, Cache and Progress are set here.
	Model verify.Options
	// ReplayFlags are the flags that give simulate the same input and cluster. They go into each failure's replay.
	ReplayFlags []string
	// SuggestFlags are those that also give suggest the same demands. They go into the commands that write a cure.
	SuggestFlags []string
	// WithCures also works out the suggestions for the workloads in [report.Report.Examples].
	WithCures bool
}

// Verify finds the workloads that would not stay up through a rollout, an upgrade or the loss of a node or a zone.
func Verify(ctx context.Context, reader *source.Reader, o VerifyOptions) (*report.Report, error) {
	o.Input.reportsIfInterrupted = o.Filter.WriteBaseline == ""
	j, err := newJudge(ctx, reader, o.Input, o.Filter, o.Model)
	if err != nil {
		return nil, err
	}
	judging, stop := j.stepContext(ctx)
	r, err := j.verify(judging, "verifying")
	stop()
	o.WithCures = o.WithCures && !errors.Is(j.unread, source.ErrInterrupted)
	if err != nil {
		return nil, err
	}
	return j.conclude(ctx, r, o)
}

// A judge is a workspace that has been read, with all that verify and suggest ask of its workloads.
type judge struct {
	*workspace
	scopes   []*scope
	model    verify.Options
	findings Filter
	demands  demandsByWorkload
}

func newJudge(ctx context.Context, reader *source.Reader, in Input, f Filter, model verify.Options) (*judge, error) {
	w, err := open(ctx, reader, in, f.Baseline, f.WriteBaseline)
	if err != nil {
		return nil, err
	}
	return w.readForJudging(f, model)
}

func (w *workspace) readForJudging(f Filter, model verify.Options) (*judge, error) {
	f, err := f.withDefaults(w.project)
	if err != nil {
		return nil, err
	}
	model.Cache = &verify.Cache{}
	model.Disable = slices.DeleteFunc(verify.Checks(), func(c verify.Check) bool {
		return !slices.Contains(f.Disable, string(c))
	})
	scopes, err := w.readScopes()
	if err != nil {
		return nil, err
	}
	for _, s := range scopes {
		s.markUnstatedLabels()
	}
	demands := applyDemands(scopes, w.project.Workloads, filepath.Clean)
	return &judge{workspace: w, scopes: scopes, model: model, findings: f, demands: demands}, nil
}

// eachScope calls work with each scope and the model's options for it, and shows the progress.
func (j *judge) eachScope(doing string, work func(*scope, verify.Options) error) error {
	progress := j.startProgress(doing)
	defer progress.Finish()
	for i, s := range j.scopes {
		options := j.model
		options.KubeVersion, options.NodeLabels = s.kubeVersion, s.nodeLabels
		options.Progress = func(share float64) { progress.Show((float64(i) + share) / float64(len(j.scopes))) }
		if err := work(s, options); err != nil {
			return err
		}
	}
	return nil
}

// verify returns a report with all verdicts and all findings. It has not been filtered, and has no exit code yet.
func (j *judge) verify(ctx context.Context, doing string) (*report.Report, error) {
	r := &report.Report{Command: report.Verify, ShowsNotes: j.findings.ShowsNotes}
	err := j.eachScope(doing, func(s *scope, options verify.Options) error {
		result, err := verify.RunContext(ctx, s.cluster, s.allObjects(), options)
		if err != nil {
			return j.passOverIfInterrupted(ctx, s, err)
		}
		s.addResult(r, result)
		for _, component := range s.Unknown {
			s.addUnknownComponent(r, component, options.Disable)
		}
		return nil
	})
	if len(r.Workloads) == 0 {
		r.Findings = j.withNothingChecked(r.Findings, "workload")
	}
	return r, err
}

// addResult enters the model's result in a report, with an ID and a place for each workload and each finding.
func (s *scope) addResult(r *report.Report, result verify.Result) {
	r.Scopes = append(r.Scopes, report.ScopeResult{Scope: s.Scope, ZoneLosses: result.ZoneLosses})
	budgets := s.budgetsByNamespace()
	for _, w := range result.Workloads {
		id := s.idAt(w.Index, w.Kind, w.Namespace, w.Name)
		r.Workloads = append(r.Workloads, report.Workload{
			ID: id, Workload: w, At: s.placeAt(w.Index, id), CureAt: s.placesOfCures(w, budgets),
		})
	}
	r.Findings = append(r.Findings, findingsOf(s.Scope, slices.Concat(s.Faults, s.Notes))...)
	for _, f := range result.Findings {
		id := s.idAt(f.Index, f.Kind, f.Namespace, f.Name)
		r.Findings = append(r.Findings, report.Finding{ID: id, Diagnostic: s.Place(f.Index, f.Diagnostic)})
	}
	r.Premises, r.Caveats = withNew(r.Premises, result.Premises), withNew(r.Caveats, result.Caveats)
	r.Premises, r.Caveats = withNew(r.Premises, s.premisesOnPolicies()), withNew(r.Caveats, s.premisesOnPolicies())
}

// withNew adds to a list the sentences that it lacks.
func withNew(list, more []string) []string {
	for _, sentence := range more {
		if !slices.Contains(list, sentence) {
			list = append(list, sentence)
		}
	}
	return list
}

// addUnknownComponent enters a component of a KubeVela Application whose objects cannot be worked out.
// It may have pods, so it stands in the report as a workload whose verdicts are all unknown.
func (s *scope) addUnknownComponent(r *report.Report, c source.UnknownComponent, disabled []verify.Check) {
	id := s.Qualify(workload.NewID(c.Kind, c.Namespace, c.Name))
	w := report.Workload{ID: id, At: c.Diagnostic, Workload: verify.Workload{
		Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Index: -1, Checks: []verify.Outcome{},
		Exposure: verify.ExposureNone,
	}}
	w.At.Object, w.At.Message = workload.ObjectName(id.Kind, c.Namespace, c.Name), ""
	for _, name := range verify.Checks() {
		if slices.Contains(disabled, name) {
			continue
		}
		outcome := unknownOutcome(name, words.Unjudged+c.Message)
		w.Checks = append(w.Checks, outcome)
		r.Findings = append(r.Findings, findingFor(w, outcome))
	}
	r.Workloads = append(r.Workloads, w)
}

func unknownOutcome(name verify.Check, reason string) verify.Outcome {
	return verify.Outcome{
		Check: name, Verdict: verify.Unknown, Grade: verify.Grade(check.NotJudged), Severity: diag.Warning,
		Reason: reason, Cause: words.Unknown, Steps: []string{}, Replay: []string{},
	}
}

// findingFor returns the finding for a workload's check that fails or is unknown.
func findingFor(w report.Workload, o verify.Outcome) report.Finding {
	d := w.At
	d.Rule, d.Severity, d.Message = string(o.Check), o.Severity, o.Reason
	return report.Finding{ID: w.ID, Diagnostic: d}
}

// conclude turns the verdicts and findings of a report into the answer of verify or of the gate.
func (j *judge) conclude(ctx context.Context, r *report.Report, o VerifyOptions) (_ *report.Report, err error) {
	r.Findings, err = j.filter(j.findings, r, r.Findings)
	if err != nil {
		return nil, err
	}
	markReported(r)
	for _, w := range r.Workloads {
		completeReplays(w, slices.Concat(j.Paths, o.ReplayFlags))
	}
	r.SuggestArgs = j.suggestArgs(o.SuggestFlags)
	if o.WithCures {
		if err := j.addCures(ctx, r); err != nil {
			return nil, err
		}
	}
	r.Err = j.unread
	return j.finish(r, j.fails(r)), nil
}

// A workloadCheck is one check of one workload.
type workloadCheck struct {
	id    report.ID
	check verify.Check
}

// markReported lists in each workload the failures that still have a finding.
// A check that got worse is reported even if the baseline has it.
func markReported(r *report.Report) {
	isReported := map[workloadCheck]bool{}
	for _, f := range r.Findings {
		isReported[workloadCheck{f.ID, verify.Check(f.Rule)}] = true
	}
	for _, c := range r.Changes {
		if c.IsWorse {
			isReported[workloadCheck{c.ID, c.After.Check}] = true
		}
	}
	for i, w := range r.Workloads {
		for _, o := range w.Checks {
			if o.Severity != "" && isReported[workloadCheck{w.ID, o.Check}] {
				r.Workloads[i].Reported = append(r.Workloads[i].Reported, o.Check)
			}
		}
	}
}

// completeReplays puts the arguments that name the input into each replay, after its first word "simulate".
func completeReplays(w report.Workload, args []string) {
	if w.ID.Build != "" {
		args = append(args, "--scope="+w.ID.Build)
	}
	if w.ID.Cluster != "" {
		args = append(args, "--cluster="+w.ID.Cluster)
	}
	for i, o := range w.Checks {
		if len(o.Replay) > 0 {
			w.Checks[i].Replay = slices.Concat(o.Replay[:1], args, o.Replay[1:])
		}
	}
}

// failOn returns the least severity of a finding in a workload that fails the run.
func (j *judge) failOn(id report.ID) config.FailOn {
	return cmp.Or(j.demands[id].FailOn, j.findings.FailOn)
}

// fails reports whether a finding is as severe as failOn asks for its workload, or a verdict got worse.
func (j *judge) fails(r *report.Report) bool {
	isSevere := func(f report.Finding) bool { return j.failOn(f.ID).Includes(f.Severity) }
	failsTheGate := func(c report.Change) bool { return c.IsWorse && !c.IsExempt }
	return slices.ContainsFunc(r.Findings, isSevere) || slices.ContainsFunc(r.Changes, failsTheGate)
}
