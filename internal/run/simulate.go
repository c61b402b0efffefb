package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// SimulateOptions say what [Simulate] does.
type SimulateOptions struct {
	Input Input
	// Scope chooses among the builds and folders that have workloads of the same names.
	Scope string
	Steps []sim.Step
	// Model says how to run the steps. Its KubeVersion and Progress are set here.
	Model sim.Options
}

// Simulate deploys the workloads of one scope on the model, and takes the steps.
func Simulate(ctx context.Context, reader *source.Reader, o SimulateOptions) (*report.Report, error) {
	w, err := open(ctx, reader, o.Input)
	if err != nil {
		return nil, err
	}
	s, err := w.scopeToSimulate(o)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Command: report.Simulate}
	if reader.Account.Workloads == 0 {
		const message = "the input has no workload to deploy"
		r.Faults = diag.List{{Rule: rule.NothingChecked, Severity: diag.Error, Message: message}}
		return w.finish(r, true), nil
	}
	progress := w.startProgress("simulating")
	defer progress.Finish()
	o.Model.KubeVersion, o.Model.Progress = s.kubeVersion, progress.Show
	result, err := sim.Run(s.cluster, s.allObjects(), o.Steps, o.Model)
	if err != nil {
		return nil, err
	}
	r.Simulation = &result
	return w.finish(r, !result.OK()), nil
}

func (w *workspace) scopeToSimulate(o SimulateOptions) (*scope, error) {
	scopes, err := w.readScopes()
	if err != nil {
		return nil, err
	}
	// A replay names its workloads, so the faults of others do not matter to it. It names a scope unless it means the
	// one that has no name.
	isReplay := len(o.Model.Only) > 0
	if o.Scope != "" || isReplay && len(scopes) > 1 {
		scopes = slices.DeleteFunc(scopes, func(s *scope) bool {
			return filepath.Clean(s.Build) != filepath.Clean(o.Scope) || w.Cluster == "" && s.Cluster != ""
		})
	}
	if len(scopes) == 0 {
		return nil, errors.New("--scope: no such build or folder stands apart; verify prints those that do")
	}
	s := scopes[0]
	switch {
	case len(scopes) > 1 && s.Build != "":
		return nil, fmt.Errorf("%s has workloads of the same names as another build or folder; choose one with --scope",
			s.Build)
	case len(scopes) > 1:
		return nil, fmt.Errorf("the input is for several clusters, such as %s; choose one with --cluster", s.Cluster)
	case !isReplay && (w.unread != nil || s.Faults.Err() != nil):
		return nil, cmp.Or(w.withRemedies(w.unread), s.Faults.Err())
	case !s.hasGivenNodes():
		return nil, errNoCluster
	}
	return s, nil
}

// withRemedies adds to an error the sources that could not be downloaded, for a run that ends without an account.
func (w *workspace) withRemedies(err error) error {
	for _, o := range w.reader.Account.Of(source.Unreachable) {
		err = errors.Join(err, errors.New(o.Detail+"; "+o.Remedy))
	}
	return err
}
