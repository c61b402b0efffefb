package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
)

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Find the workloads that would not stay up through a rollout, an upgrade or a lost zone",
		Long: `Check that each workload schedules, rolls out and drains, that enough of its
pods stay ready through a rollout, a node upgrade and the loss of a node or a
zone, and that it recovers: after any everyday events, in any order. Without
nodes, each workload gets a made-up cluster of three zones.`,
		Example: `  topospread verify .
  topospread verify --build --min-available majority .
  topospread verify --build --base origin/main -o markdown .
  topospread verify --nodes nodes.yaml manifests/
  topospread verify --live --context prod`,
	}
	var (
		o      run.GateOptions
		input  inputOptions
		filter filterFlags
		format string
	)
	a.searchFlags(cmd, &input, &o.Model)
	filter.add(cmd)
	outputFlag(cmd, &format, report.FormatNames(report.Verify)...)
	cmd.Flags().StringVar(&o.Base, "base", "", "report only what differs from the git revision or the folder `REF`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if err := parseDepth(cmd, &o.Model); err != nil {
			return err
		}
		o.Input, o.Filter = a.inputOf(&input, paths), filter.parsed(cmd)
		o.ReplayFlags, o.WithCures = replayFlags(cmd), report.FormatNamed(format).ShowsCures
		var r *report.Report
		if o.Base == "" {
			r, err = run.Verify(cmd.Context(), a.reader, o.VerifyOptions)
		} else {
			r, err = run.Gate(cmd.Context(), a.reader, o)
		}
		if err != nil {
			return err
		}
		return a.print(r, format, &input)
	}
	return cmd
}
