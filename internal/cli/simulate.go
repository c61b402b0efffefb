package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/spread/sim"
)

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
  apply, apply=NAME              the same, with the replicas of the manifest
  delete-pods, delete-pods=NAME  delete all pods at once
  drain=NODE                     cordon a node and evict its pods
  upgrade                        drain all nodes in turn, with slow pods
  upgrade=N                      the same, up to N nodes at once
  slow-pods                      from here on, pods take time to start and stop
  outage=ZONE, outage=KEY=VALUE  make nodes unreachable
  recover                        bring back unreachable and cordoned nodes
  remove=NODE, =ZONE, =KEY=VALUE delete nodes with their pods
  replace=NODE                   delete a node until the next recover
  retire=NODE, =ZONE, =KEY=VALUE drain nodes, and delete each once it is empty
  retire                         the same for all autoscaled nodes
  add-node=ZONE                  add a node like the zone's first`,
		Example: `  topospread simulate deployment.yaml --zones 3,1,1 --step scale=9 --step scale=3
  kubectl get nodes,pods -A -o json | topospread simulate manifests/ --nodes - --step outage=eu-west-1a`,
	}
	var (
		o      run.SimulateOptions
		input  inputOptions
		steps  []string
		format string
	)
	input.addFlags(cmd)
	input.addBuildFlags(cmd)
	outputFlag(cmd, &format, report.FormatNames(report.Simulate)...)
	a.clusterFlags(cmd, &input)
	flags := cmd.Flags()
	flags.StringArrayVar(&steps, "step", nil, "a `STEP` to take after deploying; repeatable")
	flags.IntVar(&o.Model.Runs, "runs", 0, "the number `N` of runs (default: up to 100, fewer for large inputs)")
	flags.Uint64Var(&o.Model.Seed, "seed", 1, "the `SEED` of the first run")
	flags.StringArrayVar(&o.Model.Only, "only", nil,
		"only the workload `KIND/NAMESPACE/NAME`, while others just take up room; repeatable")
	flags.StringVar(&o.Scope, "scope", "", "of the builds and folders that have the same workloads, the one at `PATH`")
	flags.IntSliceVar(&o.Model.Choices, "choices", nil,
		"settle the first ties and races by these `NUMBERS`, as verify gives them")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if flags.Changed("runs") && o.Model.Runs < 1 {
			return errors.New("--runs: ask for 1 or more")
		}
		for _, text := range steps {
			step, err := sim.ParseStep(text)
			if err != nil {
				return fmt.Errorf("--step: %w", err)
			}
			o.Steps = append(o.Steps, step)
		}
		o.Input = a.inputOf(&input, paths)
		r, err := run.Simulate(cmd.Context(), a.reader, o)
		if err != nil {
			return err
		}
		return a.print(r, format, &input)
	}
	return cmd
}
