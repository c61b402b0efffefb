package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
)

type renderOptions struct {
	format  string
	lenient bool
}

func (a *app) renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render [FILE]",
		Short: "Render parameters to the trait's patch",
		Long: `Render a parameter file to the patch that the topologyspreadconstraints trait
makes of it. For a KubeVela Application, render a patch for each component that
uses the trait. Send the patch as a merge patch, not a strategic one.`,
		Example: `  topospread render params.yaml
  topospread render -o json params.cue | kubectl patch deployment web --type merge --patch-file /dev/stdin`,
		Args: atMostArgs(1),
	}
	var o renderOptions
	outputFlag(cmd, &o.format, "yaml", "json")
	lenientFlag(cmd, &o.lenient)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return a.render(&o, args) }
	return cmd
}

func (a *app) render(o *renderOptions, args []string) error {
	if len(args) == 0 && !a.reader.StdinIsPiped() {
		return source.ErrNoInput
	}
	path := "-"
	if len(args) > 0 {
		path = args[0]
	}
	file, err := a.reader.ReadParameters(path)
	if err != nil {
		return err
	}
	patches, warnings, err := cue.Render(file.Name, file.Text, lenientIf(o.lenient))
	if err := a.complain(warnings, err); err != nil {
		return err
	}
	return report.Patches(a.stdout, patches, o.format == "json", a.say)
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
