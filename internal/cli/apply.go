package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/source"
)

type applyOptions struct {
	input inputOptions
	list  listOptions
	job   edit.Apply
	to    edit.Destination
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply (-p PARAMS | --preset NAME) PATH...",
		Short: "Put constraints into manifests, changing no other byte",
		Long: `Put the constraints of a parameter file or a preset into the workloads of
manifests, in each file's own style. An omitted selector becomes the workload's own.
Patches are passed over, and so are DaemonSets, Helm hooks and Jobs without labels,
unless --kind names them. If any input has a fault, nothing is written.

Given a ResourceList on stdin, act as a KRM function, and take the parameters
from its functionConfig.`,
		Example: `  topospread apply --preset require-zones --diff manifests/
  topospread apply -p params.yaml -w --mode if-absent -l tier=frontend manifests/
  topospread apply -p params.yaml -w --path controller.topologySpreadConstraints values.yaml
  helm template ./chart | topospread apply -p params.yaml`,
	}
	var o applyOptions
	o.list.addFlags(cmd)
	choiceFlag(cmd, &o.job.Mode, "mode", "", "what to do where a list exists", edit.Modes...)
	fileSelectionFlags(cmd, &o.job.Selection)
	a.destinationFlags(cmd, &o.to)
	o.input.addFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return a.apply(&o, paths) }
	return cmd
}

func (a *app) apply(o *applyOptions, paths []string) error {
	inputs, err := a.find(&o.input, paths, nil)
	if err != nil {
		return err
	}
	if !o.list.isGiven() && len(inputs) == 1 && inputs[0].Name == source.Stdin {
		err = a.configureAsFunction(&o.job, inputs[0])
	} else {
		o.job.Builder, _, err = a.loadList(o.list)
	}
	if err != nil {
		return err
	}
	out, err := o.job.Run(a.reader, inputs, o.to)
	if err := a.complain(out.Diagnostics, err); err != nil {
		return err
	}
	defer a.giveAccount(&o.input, "read")

	const maxNamed = 20
	noun := "workload"
	if o.job.Path != "" {
		noun = "list"
	}
	if len(out.Changes)+len(out.Kept) == 0 {
		return a.complain(nothingMatched(&o.job.Selection, noun), nil)
	}
	for _, name := range out.Changes[:min(len(out.Changes), maxNamed)] {
		a.say(edit.Changed.In(o.to) + " " + name)
	}
	return a.summarize(out, o.to, edit.Changed, noun)
}

func (a *app) configureAsFunction(job *edit.Apply, stdin source.Input) error {
	list, isResourceList, err := a.reader.ReadResourceList(stdin)
	if err != nil || !isResourceList {
		return cmp.Or(err, errNoParams)
	}
	return a.complain(job.Configure(list), nil)
}
