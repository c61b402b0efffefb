package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/audit"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

type suggestOptions struct {
	searchOptions
	findings findingOptions
	to       edit.Destination
}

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
	var o suggestOptions
	a.searchFlags(cmd, &o.searchOptions)
	a.destinationFlags(cmd, &o.to)
	outputFlag(cmd, &o.findings.format, "text", "params", "json", "markdown")
	o.findings.addFilterFlags(cmd)
	cmd.Flags().BoolVar(&o.demands.Budgets, "budgets", false, "also add a PodDisruptionBudget where one is the cure")
	cmd.Flags().BoolVar(&o.demands.AssumeZones, "assume-zones", false,
		"without nodes, take them to be in three zones with room enough, and give what is best there")
	choiceFlag(cmd, &o.findings.failOn, "fail-on", "",
		"the least severity of a failure left that makes the exit code 1", "never", "error", "warning", "note")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if o.findings.format != "text" && (o.to.Write || o.to.Diff) {
			return errors.New("-o excludes -w and --diff; choose one")
		}
		parts, err := a.searchParts(cmd, &o.searchOptions, paths, o.findings.baseline)
		if err != nil {
			return err
		}
		o.input.project.FailOn = "" // that is for the commands that check
		if err := o.findings.complete(cmd, &o.input); err != nil {
			return err
		}
		o.demands.Disable = checksAmong(o.findings.disable)
		return a.suggest(&o, parts)
	}
	return cmd
}

func (a *app) suggest(o *suggestOptions, parts []config.Part) error {
	if o.to.Diff {
		if err := a.reader.Keep(config.Inputs(parts)); err != nil {
			return err
		}
	}
	var suggestions []judge.Suggestion
	var faults diag.List
	o.demands.Cache = &verify.Cache{}
	inputs, unread, err := a.readDemanding(&o.searchOptions, parts)
	if err != nil {
		return err
	}
	ctx := context.Background()
	err = a.search(inputs, "searching", func(in judge.Input) error {
		found, invalid, err := judge.Suggest(ctx, in)
		suggestions = append(suggestions, found...)
		faults = append(faults, invalid...)
		return err
	})
	if err != nil {
		return err
	}
	a.reader.Account.Workloads = len(suggestions) // not each of a dump's pods
	defer a.giveAccount(&o.input, "verified")
	if len(faults) == 0 && unread == nil {
		faults = a.nothingChecked(&o.input, len(suggestions), "workload")
	}
	left, err := a.failuresLeft(&o.findings, suggestions)
	if err != nil {
		return err
	}
	text := a.text(a.stdout)
	text.WithNotes, text.Verbose = o.findings.notes, o.input.verbose
	isEdit := o.to.Write || o.to.Diff
	switch {
	case isEdit && (faults.Err() != nil || len(a.reader.Account.Of(source.Unreadable)) > 0):
		defer a.say("nothing was changed")
	case isEdit:
		err = a.writeSuggestions(o.to, text, parts, suggestions)
	case o.findings.format == "json":
		err = report.SuggestionsJSON(a.stdout, suggestions, faults, a.account())
	case o.findings.format == "markdown":
		a.stdout.Print(text.SuggestionsInMarkdown(suggestions, faults, a.account()))
	case o.findings.format == "params":
		a.stdout.Print(report.SuggestedParameters(suggestions))
		if !slices.ContainsFunc(suggestions, func(s judge.Suggestion) bool { return s.Changed }) {
			a.say("no other constraints are suggested, so there are no parameters to print")
			a.stderr.Print(report.Stronger(suggestions))
		}
	default:
		a.stdout.Print(text.Suggestions(suggestions))
	}
	return failIf(report.Fails(left, o.findings.failOn), unread, a.complain(faults, err))
}

// failuresLeft returns those that the suggestions do not cure, if --fail-on asks about them.
func (a *app) failuresLeft(o *findingOptions, suggestions []judge.Suggestion) (diag.List, error) {
	if o.failOn == "never" {
		return nil, nil
	}
	left := make([]config.Found, len(suggestions))
	for i, s := range suggestions {
		left[i] = s.FailuresLeft()
	}
	return a.filterFindings(o, left, audit.IsVerifyRule)
}

func (a *app) writeSuggestions(
	to edit.Destination, text report.Text, parts []config.Part, suggestions []judge.Suggestion,
) error {
	job := edit.Suggest{Changes: judge.Agreed(suggestions)}
	account := a.reader.Account
	ctx, stop := interruptible(context.Background())
	defer stop()
	out, err := job.Run(ctx, a.reader, config.Inputs(parts), to)
	a.reader.Account = account // the input is counted once
	if err := a.complain(out.Diagnostics, err); err != nil {
		return err
	}
	var byHand []judge.Suggestion
	var warnings diag.List
	for _, s := range suggestions {
		known := len(warnings)
		if s.Changed && !job.HasList(s.Ref) {
			warnings = append(warnings, s.Warning(rule.Edit, edit.NoOrigin))
		}
		if s.Budget != nil && !job.HasBudget(s.Ref) {
			warnings = append(warnings,
				s.Warning(rule.Edit, "no file was found that can take its budget; add that by hand"))
		}
		if len(warnings) > known {
			byHand = append(byHand, s)
		}
	}
	switch {
	case to.Write:
		a.stdout.Print(text.Suggestions(suggestions))
	case len(byHand) > 0:
		a.stderr.Print(a.text(a.stderr).Suggestions(byHand))
	default:
		a.stderr.Print(report.Stronger(suggestions))
	}
	err = a.complain(report.OncePerPlace(warnings), a.summarize(out, to, edit.Changed, "workload"))
	return failIf(to.Diff && len(byHand) > 0, err)
}
