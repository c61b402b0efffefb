package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/spread"
)

type definitionOptions struct {
	cue.Definition
	flavor, format string
	defaults       listOptions
}

func (a *app) definitionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "definition",
		Short: "Generate the trait definition",
		Long: `Generate a definition of the topologyspreadconstraints trait. By default it is
a drop-in replacement for the platform's own.`,
		Example: `  topospread definition --strict > topologyspreadconstraints.cue
  topospread definition --name zonal --preset require-zones --budget -o yaml | kubectl apply -f -
  topospread definition --name racks --defaults params.yaml > racks.cue`,
		Args: atMostArgs(0),
	}
	var o definitionOptions
	choiceFlag(cmd, &o.flavor, "flavor", "", "the platform to match", string(cue.KubeVela), string(cue.Spectro))
	outputFlag(cmd, &o.format, "cue", "yaml")
	flags := cmd.Flags()
	flags.BoolVar(&o.Strict, "strict", false, "make the trait refuse what vet refuses")
	flags.StringVar((*string)(&o.Mode), "mode", "",
		"on a workload that has constraints, replace them or merge with them (default: fail if they differ)")
	completeWith(cmd, "mode", []string{string(cue.Replace), string(cue.Merge)})
	flags.StringVar(&o.Name, "name", "", "the trait's name (default topologyspreadconstraints)")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", "the namespace, for -o yaml (default vela-system)")
	flags.StringVar(&o.Description, "description", "", "the trait's description")
	flags.StringToStringVar(&o.Labels, "label", nil, "a label for the definition, as `KEY=VALUE`; repeatable")
	flags.StringVar(&o.defaults.file, "defaults", "",
		"the parameter file `PARAMS` to apply when the trait is used without properties")
	o.defaults.addPresetFlag(cmd, "defaults")
	flags.BoolVar(&o.Budget, "budget", false, "make the trait also output a PodDisruptionBudget for the workload")
	cmd.RunE = func(*cobra.Command, []string) error { return a.definition(&o) }
	return cmd
}

func (a *app) definition(o *definitionOptions) (err error) {
	o.Flavor = cue.Flavor(o.flavor)
	if o.defaults.isGiven() {
		o.Defaults, _, err = a.loadList(o.defaults)
		if err != nil {
			return err
		}
		if len(o.Defaults.Spec().Constraints) == 0 {
			return errors.New("--defaults: " + o.defaults.file + " has no constraints; add some, or leave the flag out")
		}
	}
	if slices.ContainsFunc(o.Defaults.Spec().Constraints, hasSelector) {
		a.say("warning: " + o.defaults.file + " has a labelSelector, so every component with this trait " +
			"counts those pods; remove it, and each counts its own")
	}
	generate := o.CUE
	if o.format == "yaml" {
		generate = o.YAML
	}
	out, err := generate()
	if err != nil {
		return err
	}
	if o.format == "cue" && o.Namespace != "" {
		a.say("the CUE form has no namespace; pass it to vela def apply -n, or use -o yaml")
	}
	if o.format == "cue" && o.Flavor == cue.Spectro {
		a.say("warning: vela def apply refuses Spectro's category label, as it does in Spectro's own text; " +
			"for KubeVela, use -o yaml and kubectl apply")
	}
	a.stdout.Print(string(out))
	return nil
}

func hasSelector(c spread.ConstraintSpec) bool { return c.LabelSelector != nil }
