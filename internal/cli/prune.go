package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/edit"
)

type pruneOptions struct {
	input    inputOptions
	defaults string
	job      edit.Prune
	to       edit.Destination
}

func (a *app) pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --defaults FILE PATH...",
		Short: "Remove lists that a cluster-wide default covers",
		Long: `Compare each list of constraints with the scheduler's defaults, say what its
removal would change, and remove those for which the defaults are the same.
Include the Services: the defaults reach a Job's pods only through one.`,
		Example: `  topospread prune --defaults scheduler.yaml --diff manifests/
  topospread prune --defaults talos-patch.yaml --force -w apps/`,
	}
	var o pruneOptions
	defaultsFlag(cmd, &o.defaults)
	a.destinationFlags(cmd, &o.to)
	cmd.Flags().BoolVar(&o.job.Force, "force", false, "remove the other lists too")
	o.input.addFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return a.prune(&o, paths) }
	return cmd
}

func (a *app) prune(o *pruneOptions, paths []string) error {
	if o.defaults == "" {
		return errors.New("no defaults; name the scheduler's configuration with --defaults")
	}
	inputs, err := a.find(&o.input, paths, nil)
	if err != nil {
		return err
	}
	profiles, err := a.reader.ReadProfiles(o.defaults)
	if err != nil {
		return err
	}
	o.job.Defaults = profiles.Defaults
	out, err := o.job.Run(a.reader, inputs, o.to)
	if err := a.complain(out.Diagnostics, err); err != nil {
		return err
	}
	defer a.giveAccount(&o.input, "read")
	_ = a.complain(a.noWorkloadOrList(&o.input), nil) // a warning
	return a.summarize(out, o.to, edit.Removed, "list")
}
