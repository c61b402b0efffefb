package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/spread/lint"
)

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Find constraints that are invalid or do not do what was meant",
		Long: `Check the constraints in manifests, KubeVela Applications, Helm values, custom
resources, patches, scheduler configurations and Terraform files.

An error is refused by Kubernetes. A warning is accepted, but very likely not
what was meant. A note is advice. To skip rules for one object, list them in
its annotation ` + lint.IgnoreAnnotation + `.`,
		Example: `  topospread lint manifests/
  topospread lint --build --write-baseline baseline.yaml .
  helm template ./chart | topospread lint --fail-on warning
  kubectl get nodes -o json | topospread lint --nodes - manifests/
  topospread lint --fix --diff manifests/
  topospread lint --explain selector-empty`,
	}
	var (
		o               run.LintOptions
		input           inputOptions
		filter          filterFlags
		format, explain string
		fix, diff       bool
	)
	input.addFlags(cmd)
	input.addSkipFlag(cmd)
	input.addBuildFlags(cmd)
	filter.add(cmd)
	outputFlag(cmd, &format, report.FormatNames(report.Lint)...)
	nodesFlag(cmd, &input.Facts, "check against the nodes")
	autoscaledFlag(cmd, &input.Facts)
	defaultsFlag(cmd, &input.Facts.Defaults)
	kubeVersionFlag(cmd, &input.Facts.KubeVersion)
	flags := cmd.Flags()
	flags.StringSliceVar(&o.RequireKeys, "require-key", nil,
		"demand that replicated workloads spread over `KEY`; repeatable")
	flags.BoolVar(&fix, "fix", false,
		"make the unambiguous repairs in place, of notes too with --notes, and report what is left")
	flags.BoolVar(&diff, "diff", false, "print the repairs as a diff instead, and exit with 1 if there are any")
	flags.StringVar(&explain, "explain", "", "describe `RULE`, or all of them given \"all\"")
	completeWith(cmd, "explain", run.RuleIDs())
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if explain != "" {
			return report.Explain(a.stdout, run.Rules(), explain)
		}
		o.Input, o.Filter = a.inputOf(&input, paths), filter.parsed(cmd)
		o.Fix = edit.Destination{Write: fix && !diff, Diff: diff, Out: a.stdout, OutIsTerminal: a.stdout.IsTerminal}
		r, err := run.Lint(cmd.Context(), a.reader, o)
		if err != nil {
			return err
		}
		return a.print(r, format, &input)
	}
	return cmd
}
