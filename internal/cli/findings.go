package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/config"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

// findingOptions say which findings are shown, how, and which fail the run.
type findingOptions struct {
	format, failOn          string
	disable                 []string
	notes                   bool
	baseline, writeBaseline string
}

func (o *findingOptions) addFlags(cmd *cobra.Command) {
	outputFlag(cmd, &o.format, "text", "json", "sarif", "github")
	choiceFlag(cmd, &o.failOn, "fail-on", "", "the least severity that makes the exit code 1", config.FailOnChoices...)
	flags := cmd.Flags()
	flags.BoolVar(&o.notes, "notes", false, "show notes too")
	flags.StringVar(&o.baseline, "baseline", "", "report only the findings that are not in the baseline `FILE`")
	flags.StringVar(&o.writeBaseline, "write-baseline", "",
		"write the findings to `FILE` as a baseline, instead of reporting them")
	disableFlag(cmd, &o.disable)
}

func disableFlag(cmd *cobra.Command, ids *[]string) {
	cmd.Flags().StringSliceVar(ids, "disable", nil, "skip `RULE`; repeatable")
	completeWith(cmd, "disable", audit.RuleIDs())
}

// complete takes from the project file what no flag has set.
func (o *findingOptions) complete(cmd *cobra.Command, project config.Project) error {
	if !cmd.Flags().Changed("fail-on") {
		o.failOn = cmp.Or(project.FailOn, o.failOn)
	}
	if !cmd.Flags().Changed("disable") {
		o.disable = project.Disable
	}
	if !cmd.Flags().Changed("baseline") {
		o.baseline = project.Baseline
	}
	o.notes = o.notes || o.failOn == string(diag.Note)
	return checkRuleIDs(o.disable)
}

func checkRuleIDs(disabled []string) error {
	for _, id := range disabled {
		if !slices.Contains(audit.RuleIDs(), id) {
			return errors.New("--disable: " + rule.NoSuch(id, audit.RuleIDs()))
		}
	}
	return nil
}

func (o *findingOptions) shows(d diag.Diagnostic) bool { return o.notes || d.Severity != diag.Note }

// filterFindings sorts findings, and drops those that are disabled or in the baseline.
// With --write-baseline it writes them there, and none is left.
func (a *app) filterFindings(o *findingOptions, findings diag.List) (diag.List, error) {
	findings = slices.DeleteFunc(findings, func(d diag.Diagnostic) bool {
		return slices.Contains(o.disable, d.Rule) && d.Rule != rule.Invalid
	})
	report.Sort(findings, a.order...)
	name := cmp.Or(o.writeBaseline, o.baseline)
	if name == "" {
		return findings, nil
	}
	fresh, err := config.NewSince(name, o.writeBaseline != "", findings)
	if err == nil {
		a.sayf("%s left out, being in the baseline %s", phrase.Count(len(findings)-len(fresh), "finding"), name)
	}
	return fresh, err
}

// printFindings writes them in any format but JSON.
func (a *app) printFindings(o *findingOptions, findings diag.List) error {
	shown := slices.DeleteFunc(slices.Clone(findings), func(d diag.Diagnostic) bool { return !o.shows(d) })
	switch o.format {
	case "sarif":
		sarif := report.SARIF{
			Version: version(),
			Rules:   audit.AllRules(),
			Root:    config.RepositoryRoot(),
			Source:  a.reader.Text,
		}
		return sarif.Write(a.stdout, shown)
	case "github":
		return report.GitHub(a.stdout, shown, config.RepositoryRoot())
	}
	text := a.text(a.stdout)
	text.WithRule = true
	if len(findings) > 0 {
		a.say(report.Tally(findings, o.notes))
	}
	return text.Write(a.stdout, shown)
}
