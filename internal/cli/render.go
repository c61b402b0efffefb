package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

type renderOptions struct {
	format  string
	lenient bool
}

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [PATH...]",
		Short: "Render parameters to the trait's patch",
		Long: `Render a parameter file to the patch that the topologyspreadconstraints trait
makes of it. For a KubeVela Application, render a patch for each component that
uses the trait, or any trait among the PATHs that gives constraints.
Send the patch as a merge patch, not a strategic one.`,
		Example: `  topospread render params.yaml
  topospread render -o json params.cue | kubectl patch deployment web --type merge --patch-file /dev/stdin
  topospread render app.yaml definitions/`,
	}
	var o renderOptions
	outputFlag(cmd, &o.format, "yaml", "json")
	lenientFlag(cmd, &o.lenient)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.render(&o, args) }
	return cmd
}

func (a *app) render(o *renderOptions, args []string) error {
	inputs, err := a.reader.Find(source.Query{Paths: args, Extensions: source.ParameterExtensions})
	if err != nil {
		return err
	}
	patches, found, err := a.reader.Render(inputs, lenientIf(o.lenient))
	if err := a.complain(found, err); err != nil {
		return err
	}
	if len(patches) == 0 {
		const message = "there is nothing to render: no parameter file, and no Application with constraints"
		return a.complain(diag.List{{Rule: rule.NotParameters, Severity: diag.Error, Message: message}}, nil)
	}
	shown := make([]report.Patch, len(patches))
	for i, p := range patches {
		shown[i] = report.Patch{Application: p.Application, Component: p.Component, JSON: p.JSON}
	}
	return report.Patches(a.stdout, shown, o.format == "json", a.say)
}

func lenientFlag(cmd *cobra.Command, lenient *bool) {
	cmd.Flags().BoolVar(lenient, "lenient", false, "accept all that the trait accepts, even what Kubernetes refuses")
}

func lenientIf(lenient bool) cue.Option {
	if lenient {
		return cue.Lenient()
	}
	return nil
}
