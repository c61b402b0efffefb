package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// filterFlags are the flags that say which findings are reported, and which of those fail the run.
type filterFlags struct {
	filter run.Filter
	failOn string
}

// add declares the flags of lint and verify.
func (f *filterFlags) add(cmd *cobra.Command) {
	f.addShared(cmd)
	choiceFlag(cmd, &f.failOn, "fail-on", "", "the least severity that makes the exit code 1", config.FailOnChoices...)
	cmd.Flags().StringVar(&f.filter.WriteBaseline, "write-baseline", "",
		"write the findings to `FILE` as a baseline, instead of reporting them")
}

// addShared declares the flags that suggest has too.
func (f *filterFlags) addShared(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.filter.ShowsNotes, "notes", false, "show notes too")
	flags.StringVar(&f.filter.Baseline, "baseline", "", "count only the findings that are not in the baseline `FILE`")
	flags.StringSliceVar(&f.filter.Disable, "disable", nil, "skip `RULE`; repeatable")
	completeWith(cmd, "disable", run.RuleIDs())
}

// parsed leaves unset what no flag has set, so that the project file decides it.
func (f *filterFlags) parsed(cmd *cobra.Command) run.Filter {
	filter := f.filter
	if cmd.Flags().Changed("fail-on") {
		filter.FailOn = config.FailOn(f.failOn)
	}
	filter.NoBaseline = cmd.Flags().Changed("baseline") && filter.Baseline == ""
	return filter
}

// print prints a report, and returns what the command should end with.
func (a *app) print(r *report.Report, format string, o *inputOptions) error {
	printer := a.printer()
	printer.Verbose, printer.Root = o.verbose, config.RepositoryRoot()
	err := printer.Print(r, report.FormatNamed(format))
	unread := r.Err
	if format == "text" && !o.verbose {
		unread = withFewFailedBuilds(unread)
	}
	return failIf(r.ExitCode != report.Passed, errors.Join(unread, err))
}

// maxFailedBuilds is how many errors of builds end the text. More would push the answer off the screen.
const maxFailedBuilds = 10

// withFewFailedBuilds only counts the builds that have failed after the first few. It keeps every other error.
func withFewFailedBuilds(err error) error {
	var kept []error
	isSeen := map[string]bool{} // clusters may share a build
	for _, part := range partsOf(err) {
		var failed *source.InputError
		if !errors.As(part, &failed) || failed.Input.Build == nil {
			kept = append(kept, part)
			continue
		}
		isSeen[part.Error()] = true
		if len(isSeen) <= maxFailedBuilds {
			kept = append(kept, part)
		}
	}
	if more := len(isSeen) - maxFailedBuilds; more > 0 {
		kept = append(kept, fmt.Errorf("and %s, which --verbose lists", phrase.Count(more, "more failed build")))
	}
	return errors.Join(kept...)
}

// partsOf undoes [errors.Join], at any depth. A list of diagnostics stays whole.
func partsOf(err error) (parts []error) {
	joined, isJoined := err.(interface{ Unwrap() []error })
	if _, isList := joined.(diag.List); !isJoined || isList {
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		parts = append(parts, partsOf(part)...)
	}
	return parts
}
