package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

type simulateOptions struct {
	input  inputOptions
	facts  config.Facts
	live   liveOptions
	steps  []string
	runs   sim.Options
	format string
	scope  string
}

func (a *app) simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate PATH... (--nodes FILE | --zones 3,1,1)",
		Short: "Show where pods will land, without a cluster",
		Long: `Deploy the workloads on a model of the scheduler, take the steps in order, and
show the worst of several runs. Exit with 1 if, at the end of any run, pods do
not run, a drain has not finished, or a hard constraint's skew is too high.

Steps:
  scale=N, scale=NAME:N          set the replicas of all workloads, or of one
  rollout, rollout=NAME          roll out a new revision
  delete-pods, delete-pods=NAME  delete all pods at once
  drain=NODE                     cordon a node and evict its pods
  upgrade                        drain all nodes in turn, with slow pods
  slow-pods                      from here on, pods take time to start and stop
  outage=ZONE, outage=KEY=VALUE  make nodes unreachable
  recover                        bring back unreachable and cordoned nodes
  remove=NODE, =ZONE, =KEY=VALUE delete nodes with their pods
  retire=NODE, =ZONE, =KEY=VALUE drain nodes, and delete each once it is empty
  retire                         the same for all autoscaled nodes
  add-node=ZONE                  add a node like the zone's first`,
		Example: `  topospread simulate deployment.yaml --zones 3,1,1 --step scale=9 --step scale=3
  kubectl get nodes,pods -A -o json | topospread simulate manifests/ --nodes - --step outage=eu-west-1a`,
	}
	var o simulateOptions
	o.input.addFlags(cmd)
	o.input.addBuildFlags(cmd)
	outputFlag(cmd, &o.format, "text", "json")
	nodesFlag(cmd, &o.facts, "the nodes, and any running pods,")
	zonesFlag(cmd, &o.facts)
	autoscaledFlag(cmd, &o.facts)
	defaultsFlag(cmd, &o.facts.Defaults)
	kubeVersionFlag(cmd, &o.facts.KubeVersion)
	a.optionalLiveFlags(cmd, &o.live)
	flags := cmd.Flags()
	flags.StringArrayVar(&o.steps, "step", nil, "a `STEP` to take after deploying; repeatable")
	flags.IntVar(&o.runs.Runs, "runs", 0, "the number `N` of runs (default: up to 100, fewer for large inputs)")
	flags.Uint64Var(&o.runs.Seed, "seed", 1, "the `SEED` of the first run")
	flags.StringArrayVar(&o.runs.Only, "only", nil,
		"only the workload `KIND/NAMESPACE/NAME`, while others just take up room; repeatable")
	flags.StringVar(&o.scope, "scope", "", "of the builds and folders that have the same workloads, the one at `PATH`")
	flags.IntSliceVar(&o.runs.Choices, "choices", nil,
		"settle the first ties and races by these `NUMBERS`, as verify gives them")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		if flags.Changed("runs") && o.runs.Runs < 1 {
			return errors.New("--runs: ask for 1 or more")
		}
		return a.simulate(&o, paths)
	}
	return cmd
}

func (a *app) simulate(o *simulateOptions, paths []string) (err error) {
	steps := make([]sim.Step, len(o.steps))
	for i, text := range o.steps {
		steps[i], err = sim.ParseStep(text)
		if err != nil {
			return fmt.Errorf("--step: %w", err)
		}
	}
	in, err := a.simulated(o, paths)
	if err != nil {
		return err
	}
	o.runs.KubeVersion = in.Options.KubeVersion
	defer a.giveAccount(&o.input, "simulated")
	if a.reader.Account.Workloads == 0 {
		const message = "the input has no workload to deploy"
		return a.complain(diag.List{{Rule: rule.NothingChecked, Severity: diag.Error, Message: message}}, nil)
	}
	progress := report.NewProgress(a.rawStderr, a.stderr.IsTerminal, "simulating")
	o.runs.Progress = progress.Show
	result, err := sim.Run(in.Target, slices.Concat(in.Objects, in.Related), steps, o.runs)
	progress.Finish()
	if err == nil {
		a.reader.Account.Workloads = len(result.Steps[0].Workloads) // not each of a dump's pods
	}
	switch {
	case err != nil:
		return a.complain(nil, err)
	case o.format == "json":
		err = report.Indented(a.stdout, struct {
			sim.Result
			Account report.Account `json:"account"`
		}{result, a.account()})
	default:
		a.stdout.Print(a.text(a.stdout).Simulation(result, a.reader.Account.MayHidePods()))
	}
	return failIf(!result.OK(), err)
}

// simulated reads the one scope that is to be simulated.
func (a *app) simulated(o *simulateOptions, paths []string) (in judge.Input, err error) {
	parts, err := a.partitionOrLive(&o.input, &o.facts, &o.live, paths)
	if err != nil {
		return in, err
	}
	inputs, unread, err := a.read(parts, o.facts, verify.Options{})
	if err != nil {
		return in, err
	}
	// A replay names its workloads, and the faults of others do not matter to it.
	isReplay := len(o.runs.Only) > 0
	if o.scope != "" || isReplay && len(inputs) > 1 {
		inputs = slices.DeleteFunc(inputs, func(in judge.Input) bool {
			return filepath.Clean(in.Build) != filepath.Clean(o.scope) || o.input.cluster == "" && in.Cluster != ""
		})
	}
	switch {
	case len(inputs) == 0:
		return in, errors.New("--scope: no such build or folder stands apart; verify prints those that do")
	case len(inputs) > 1 && inputs[0].Build != "":
		return in, fmt.Errorf("%s has workloads of the same names as another build or folder; choose one with --scope",
			inputs[0].Build)
	case len(inputs) > 1:
		return in, fmt.Errorf("the input is for several clusters, such as %s; choose one with --cluster",
			inputs[0].Cluster)
	}
	in = inputs[0]
	if !isReplay && (unread != nil || len(in.Faults) > 0) {
		return in, cmp.Or(unread, in.Faults.Err())
	}
	if len(in.Target.Nodes) == 0 && !in.HasNodes() && !(source.Placed{Objects: in.Related}).HasNodes() {
		return in, config.ErrNoCluster
	}
	return in, nil
}
