package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
)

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
	format := outputFlag(cmd, "yaml", "json")
	options := lenientFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name := files.Stdin
		if len(args) > 0 && args[0] != "-" {
			name = args[0]
		} else if len(args) == 0 && !a.stdinIsPiped() {
			return errNoInput
		}
		src, err := a.readAtMost(name, cue.MaxSize)
		if err != nil {
			return err
		}
		patches, warnings, err := cue.Render(name, src, options()...)
		if err := a.complain(warnings, err); err != nil {
			return err
		}
		return a.writePatches(patches, *format)
	}
	return cmd
}

func lenientFlag(cmd *cobra.Command) func() []cue.Option {
	lenient := cmd.Flags().Bool("lenient", false, "accept all that the trait accepts, even what Kubernetes refuses")
	return func() []cue.Option {
		if *lenient {
			return []cue.Option{cue.Lenient()}
		}
		return nil
	}
}

func (a *app) writePatches(patches []cue.Patch, format string) error {
	for i, patch := range patches {
		owner := "component " + patch.Component + " of " + patch.Application
		if format == "json" {
			if patch.Component != "" {
				a.sayf("patch %d: %s", i+1, owner)
			}
			if err := report.Indented(a.stdout, json.RawMessage(patch.JSON)); err != nil {
				return err
			}
			continue
		}
		n, err := manifest.FromJSON(patch.JSON)
		if err != nil {
			return err
		}
		if patch.Component == "" {
			owner = ""
		}
		a.writeYAML(n, i, owner)
	}
	return nil
}

// writeYAML writes the document at index of a stream, under an optional comment.
func (a *app) writeYAML(n *manifest.Node, index int, comment string) {
	if index > 0 {
		a.stdout.print("---\n")
	}
	if comment != "" {
		a.stdout.print("# " + phrase.Printable(comment) + "\n")
	}
	a.stdout.print(string(n.YAML()))
}
