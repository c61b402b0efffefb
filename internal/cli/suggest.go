package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/config"
	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

type suggestOptions struct {
	searchOptions
	format, failOn string
	disable        []string
	to             edit.Destination
}

func (a *app) suggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest PATH...",
		Short: "Find the constraints that each workload should have, and write them",
		Long: `For each workload, find the smallest change to its constraints that gives the
best verdicts of verify, and none that is worse. What only replicas, a strategy
or a budget can cure is given as advice, and never written.`,
		Example: `  topospread suggest .
  topospread suggest --diff manifests/
  topospread suggest -w --min-available majority database.yaml
  topospread suggest -o params web.yaml > params.yaml`,
	}
	var o suggestOptions
	a.searchFlags(cmd, &o.searchOptions)
	a.destinationFlags(cmd, &o.to)
	outputFlag(cmd, &o.format, "text", "params", "json")
	kubeVersionFlag(cmd, &o.facts.KubeVersion)
	disableFlag(cmd, &o.disable)
	choiceFlag(cmd, &o.failOn, "fail-on", "", "the least severity of a failure left that makes the exit code 1",
		"never", "error", "warning", "note")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if o.format != "text" && (o.to.Write || o.to.Diff) {
			return errors.New("-o excludes -w and --diff; choose one")
		}
		parts, err := a.searchParts(&o.searchOptions, paths)
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("disable") {
			o.disable = o.input.project.Disable
		}
		if err := checkRuleIDs(o.disable); err != nil {
			return err
		}
		o.demands.Disable = checksAmong(o.disable)
		return a.suggest(&o, parts)
	}
	return cmd
}

func (a *app) suggest(o *suggestOptions, parts []config.Part) error {
	var suggestions []audit.Suggestion
	var faults diag.List
	for _, part := range parts {
		err := a.search(&o.searchOptions, part, "searching", func(in audit.Input) error {
			found, invalid, err := audit.Suggest(in)
			suggestions = append(suggestions, found...)
			faults = append(faults, invalid...)
			return err
		})
		if err != nil {
			return err
		}
	}
	defer a.giveAccount(&o.input, "verified")
	if len(faults) == 0 {
		faults = a.nothingChecked(&o.input, len(suggestions), "workload")
	}
	var err error
	isEdit := o.to.Write || o.to.Diff
	switch {
	case isEdit && faults.Err() != nil:
		defer a.say("nothing was changed")
	case isEdit:
		err = a.writeSuggestions(o.to, parts, suggestions)
	case o.format == "json":
		err = report.SuggestionsJSON(a.stdout, suggestions, faults, a.account())
	case o.format == "params":
		a.stdout.Print(report.SuggestedParameters(suggestions))
	default:
		a.stdout.Print(a.text(a.stdout).Suggestions(suggestions))
	}
	return failIf(report.Fails(failuresLeft(suggestions), o.failOn), a.complain(faults, err))
}

// failuresLeft returns the severity of each failure that the suggestions do not cure.
func failuresLeft(suggestions []audit.Suggestion) (left diag.List) {
	for _, s := range suggestions {
		for _, outcome := range s.After {
			if outcome.Severity != "" {
				left = append(left, diag.Diagnostic{Severity: outcome.Severity})
			}
		}
	}
	return left
}

func (a *app) writeSuggestions(to edit.Destination, parts []config.Part, suggestions []audit.Suggestion) error {
	job := edit.Suggest{Lists: audit.Agreed(suggestions)}
	account := a.reader.Account
	out, err := job.Run(a.reader, config.Inputs(parts), to)
	a.reader.Account = account // the input is counted once
	if err := a.complain(out.Diagnostics, err); err != nil {
		return err
	}
	var byHand []audit.Suggestion
	var warnings diag.List
	for _, s := range suggestions {
		if s.Changed && !job.HasEdited(s.Ref) {
			byHand = append(byHand, s)
			const message = "the list is not written here for this workload and cluster alone; " +
				"make the change where it comes from"
			warnings = append(warnings, s.Warning(rule.Edit, message))
		}
	}
	if to.Write {
		a.stdout.Print(a.text(a.stdout).Suggestions(suggestions))
	} else if len(byHand) > 0 {
		a.stderr.Print(a.text(a.stderr).Suggestions(byHand))
	}
	return a.complain(warnings, a.summarize(out, to, edit.Changed, "workload"))
}
