package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"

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
  topospread verify -o html . > report.html
  topospread verify --nodes nodes.yaml manifests/
  topospread verify --live --context prod`,
	}
	var (
		o       run.GateOptions
		input   inputOptions
		filter  filterFlags
		format  string
		summary string
	)
	a.searchFlags(cmd, &input, &o.Model)
	cmd.Flag("verbose").Usage = "add every story with its replay, what the verdicts assume, and all that is passed over"
	filter.add(cmd)
	outputFlag(cmd, &format, report.FormatNames(report.Verify)...)
	cmd.Flags().StringVar(&o.Base, "base", "",
		"report only what differs from the merge base with the git revision `REF`, or from that folder")
	cmd.Flags().StringVar(&summary, "summary", "", "also write the answer as Markdown to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		if err := parseDepth(cmd, &o.Model); err != nil {
			return err
		}
		o.Input, o.Filter = a.inputOf(&input, paths), filter.parsed(cmd)
		o.ReplayFlags, o.WithCures = replayFlags(cmd), report.FormatNamed(format).ShowsCures || summary != ""
		o.Model.Scenes = report.FormatNamed(format).DrawsStories
		o.SuggestFlags = suggestFlags(cmd)
		var r *report.Report
		if o.Base == "" {
			r, err = run.Verify(cmd.Context(), a.reader, o.VerifyOptions)
		} else {
			r, err = run.Gate(cmd.Context(), a.reader, o)
		}
		if err != nil {
			return err
		}
		if err := a.writeSummary(summary, r, &input); err != nil {
			r.Err = errors.Join(r.Err, fmt.Errorf("--summary: %w", err))
		}
		return a.print(r, format, &input)
	}
	return cmd
}

// writeSummary writes a report as Markdown to a file, if one is named. So one run serves annotations and a comment.
func (a *app) writeSummary(file string, r *report.Report, o *inputOptions) error {
	if file == "" {
		return nil
	}
	var page bytes.Buffer
	printer := a.printer()
	printer.Stdout, printer.Stderr, printer.Verbose = report.NewStream(&page), report.NewStream(io.Discard), o.verbose
	if err := errors.Join(printer.Print(r, report.FormatNamed("markdown")), printer.Stdout.Flush()); err != nil {
		return err
	}
	a.reader.Checkout().AddNamed(file)
	return a.reader.Checkout().WriteFile(file, page.Bytes())
}
