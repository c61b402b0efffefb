package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/audit"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// findingOptions say which findings are shown, how, and which fail the run.
type findingOptions struct {
	command, format, failOn string
	disable                 []string
	notes                   bool
	baseline, writeBaseline string
	reach                   config.Reach
}

func (o *findingOptions) addFlags(cmd *cobra.Command, ownFormats ...string) {
	o.command = cmd.Name()
	outputFlag(cmd, &o.format, append([]string{"text", "json", "sarif", "github"}, ownFormats...)...)
	choiceFlag(cmd, &o.failOn, "fail-on", "", "the least severity that makes the exit code 1", config.FailOnChoices...)
	cmd.Flags().StringVar(&o.writeBaseline, "write-baseline", "",
		"write the findings to `FILE` as a baseline, instead of reporting them")
	o.addFilterFlags(cmd)
}

func (o *findingOptions) addFilterFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.notes, "notes", false, "show notes too")
	flags.StringVar(&o.baseline, "baseline", "", "count only the findings that are not in the baseline `FILE`")
	flags.StringSliceVar(&o.disable, "disable", nil, "skip `RULE`; repeatable")
	completeWith(cmd, "disable", audit.RuleIDs())
}

// complete takes from the project file what no flag has set.
func (o *findingOptions) complete(cmd *cobra.Command, input *inputOptions) error {
	project := input.project
	o.reach.Cluster, o.reach.Paths = input.cluster, cmd.Flags().Args()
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
	for _, id := range o.disable {
		if !slices.Contains(audit.RuleIDs(), id) {
			return errors.New("--disable: " + rule.NoSuch(id, audit.RuleIDs()))
		}
	}
	return nil
}

// shows never hides that something is not proved, since silence would say that it is.
func (o *findingOptions) shows(d diag.Diagnostic) bool {
	return o.notes || d.Severity != diag.Note || d.Rule == rule.NotProved
}

// filterFindings drops from each scope the findings that are disabled or in the baseline, and returns the rest merged
// and sorted. With --write-baseline it writes them there instead. isOwnRule tells the command's rules from another's.
func (a *app) filterFindings(o *findingOptions, all []config.Found, isOwnRule func(string) bool) (diag.List, error) {
	for i := range all {
		all[i].Findings = slices.DeleteFunc(all[i].Findings, func(d diag.Diagnostic) bool {
			return slices.Contains(o.disable, d.Rule) && d.Rule != rule.Invalid
		})
		report.Sort(all[i].Findings, a.order...)
	}
	if o.baseline+o.writeBaseline != "" {
		if err := a.applyBaseline(o, all, isOwnRule); err != nil {
			return nil, a.complain(nil, err)
		}
	}
	findings := config.Merge(all)
	report.Sort(findings, a.order...)
	return findings, nil
}

func (a *app) applyBaseline(o *findingOptions, all []config.Found, isOwnRule func(string) bool) (err error) {
	var baseline config.Baseline
	summary := "%s left out, being in the baseline %s"
	if o.writeBaseline == "" {
		baseline, err = config.LoadBaseline(o.baseline)
	} else {
		summary = "wrote %s to the baseline %s"
		o.reach.IsOwnRule = isOwnRule
		baseline, err = config.WriteBaseline(o.writeBaseline, all, o.reach)
	}
	if err != nil {
		return err
	}
	known := 0
	for i, found := range all {
		all[i].Findings = baseline.New(found)
		known += len(found.Findings) - len(all[i].Findings)
	}
	a.sayf(summary, phrase.Count(known, "finding"), cmp.Or(o.writeBaseline, o.baseline))
	return nil
}

// printFindings writes them in any format but JSON.
func (a *app) printFindings(o *findingOptions, findings diag.List) error {
	shown := slices.DeleteFunc(slices.Clone(findings), func(d diag.Diagnostic) bool { return !o.shows(d) })
	switch o.format {
	case "sarif":
		sarif := report.SARIF{
			Version: version(),
			Command: o.command,
			Rules:   audit.AllRules(),
			Root:    config.RepositoryRoot(),
			Source:  a.reader.Text,
		}
		if len(shown) > report.MaxSARIFResults {
			a.sayf("GitHub takes at most %d results, so the %d least severe are left out", report.MaxSARIFResults,
				len(shown)-report.MaxSARIFResults)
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
