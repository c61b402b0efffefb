package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
)

func (a *app) definitionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "definition",
		Short: "Generate the trait definition",
		Long: `Generate a definition of the topologyspreadconstraints trait. By default it is
a drop-in replacement for the platform's own.`,
		Example: `  topospread definition --strict > topologyspreadconstraints.cue
  topospread definition --name zonal --defaults params.yaml -o yaml | kubectl apply -f -`,
		Args: atMostArgs(0),
	}
	var d cue.Definition
	flavor := choiceFlag(cmd, "flavor", "", "the platform to match", string(cue.KubeVela), string(cue.Spectro))
	format := outputFlag(cmd, "cue", "yaml")
	flags := cmd.Flags()
	flags.BoolVar(&d.Strict, "strict", false, "make the trait refuse what Kubernetes would refuse")
	flags.StringVar(&d.Name, "name", "", "the trait's name (default topologyspreadconstraints)")
	flags.StringVarP(&d.Namespace, "namespace", "n", "", "the namespace, for -o yaml (default vela-system)")
	flags.StringVar(&d.Description, "description", "", "the trait's description")
	flags.StringToStringVar(&d.Labels, "label", nil, "a label for the definition, as `KEY=VALUE`; repeatable")
	defaults := flags.String("defaults", "", "the parameter file `PARAMS` to apply when the trait is used without properties")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		d.Flavor = cue.Flavor(*flavor)
		if *defaults != "" {
			if d.Defaults, err = a.loadParameters(*defaults); err != nil {
				return err
			}
			if constraints, _ := d.Defaults.Unresolved(); len(constraints) == 0 {
				return errors.New("--defaults: " + *defaults + " has no constraints; add some, or leave the flag out")
			}
		}
		generate := d.YAML
		if *format == "cue" {
			generate = d.CUE
			if d.Namespace != "" {
				a.say("the CUE form has no namespace; pass it to vela def apply -n, or use -o yaml")
			}
		}
		out, err := generate()
		if err == nil && *format == "cue" && d.Flavor == cue.Spectro {
			a.say("warning: vela def apply refuses Spectro's category label, as it does in Spectro's own text; for KubeVela, use -o yaml and kubectl apply")
		}
		a.stdout.print(string(out))
		return err
	}
	return cmd
}
