package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
)

func (a *app) schemaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schema",
		Short: "Print the parameter schema as one file",
		Long: `Print the schema of parameter files: as CUE, whose entry point is #Parameter,
or as JSON Schema for editors, which lacks the rules that compare fields.`,
		Example: `  topospread schema > schema.cue && cue vet -c -d '#Parameter' schema.cue params.yaml
  topospread schema -o jsonschema > topospread.schema.json`,
		Args: atMostArgs(0),
	}
	var format string
	outputFlag(cmd, &format, "cue", "jsonschema")
	cmd.Run = func(*cobra.Command, []string) {
		generate := cue.Schema
		if format == "jsonschema" {
			generate = cue.JSONSchema
		}
		a.stdout.Print(string(generate()))
	}
	return cmd
}
