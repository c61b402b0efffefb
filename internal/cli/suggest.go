package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
)

func (a *app) suggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest PATH...",
		Short: "Find the constraints that each workload should have, and write them",
		Long: `For each workload, find the smallest change to its constraints that gives the
best verdicts of verify, and none that is worse. Without nodes, only what does
no harm on any cluster is written, and the stronger answer is shown. What only
replicas or a strategy can cure is given as advice, and never written.`,
		Example: `  topospread suggest .
  topospread suggest --diff --budgets --live manifests/
  topospread suggest -w --build --zones 3,3,3 .
  topospread suggest -w --min-available majority database.yaml
  topospread suggest -o params web.yaml > params.yaml`,
	}
	var (
		o      run.SuggestOptions
		input  inputOptions
		filter filterFlags
		format string
	)
	a.searchFlags(cmd, &input, &o.Model)
	a.destinationFlags(cmd, &o.To)
	outputFlag(cmd, &format, report.FormatNames(report.Suggest)...)
	filter.addShared(cmd)
	cmd.Flags().BoolVar(&o.Model.Budgets, "budgets", false, "also add a PodDisruptionBudget where one is the cure")
	cmd.Flags().BoolVar(&o.Model.AssumeZones, "assume-zones", false,
		"without nodes, take them to be in three zones with room enough, and give what is best there")
	choiceFlag(cmd, &filter.failOn, "fail-on", "",
		"the least severity of a failure left that makes the exit code 1", "never", "error", "warning", "note")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if format != "text" && (o.To.Write || o.To.Diff) {
			return errors.New("-o excludes -w and --diff; choose one")
		}
		if err := parseDepth(cmd, &o.Model); err != nil {
			return err
		}
		o.Input, o.Filter, o.Flags = a.inputOf(&input, paths), filter.parsed(cmd), suggestFlags(cmd)
		r, err := run.Suggest(cmd.Context(), a.reader, o)
		if err != nil {
			return err
		}
		return a.print(r, format, &input)
	}
	return cmd
}
