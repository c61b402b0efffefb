package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

func (a *app) destinationFlags(cmd *cobra.Command, to *edit.Destination) {
	to.Out = a.stdout
	to.OutIsTerminal = a.stdout.IsTerminal
	cmd.Flags().BoolVarP(&to.Write, "write", "w", false, "change the files in place")
	cmd.Flags().BoolVar(&to.Diff, "diff", false, "print a unified diff, and exit with 1 if there is one")
}

func selectionFlags(cmd *cobra.Command, s *source.Selection) {
	flags := cmd.Flags()
	flags.StringVarP(&s.Selector, "selector", "l", "", "only workloads whose own labels match `SELECTOR`")
	flags.StringSliceVar(&s.Kinds, "kind", nil, "only workloads of this `KIND`; repeatable")
	flags.StringSliceVarP(&s.Namespaces, "namespace", "n", nil, "only workloads in this `NAMESPACE`; repeatable")
}

// fileSelectionFlags adds the flags that make sense only for files.
func fileSelectionFlags(cmd *cobra.Command, s *source.Selection) {
	selectionFlags(cmd, s)
	cmd.Flags().StringSliceVar(&s.Names, "name", nil, "only workloads with this `NAME`; repeatable")
	cmd.Flags().StringVar(&s.Path, "path", "",
		"the list's `PATH` in a Helm values file or custom resource, such as controller.topologySpreadConstraints")
}

// summarize says what an edit did. A diff that is not empty ends the command with 1.
func (a *app) summarize(out edit.Tally, to edit.Destination, verb edit.Verb, noun string) error {
	a.say(out.Summary(verb.In(to), noun))
	return failIf(to.Diff && out.Files > 0)
}

func nothingMatched(s *source.Selection, what string) diag.List {
	return diag.List{{Rule: rule.NothingChecked, Severity: diag.Warning, Message: s.NothingMatched(what)}}
}
