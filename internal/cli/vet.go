package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
)

type vetOptions struct {
	input   inputOptions
	format  string
	lenient bool
	traits  []string
}

func (a *app) vetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vet PATH...",
		Short: "Check parameter files and KubeVela Applications",
		Long: `Check parameter files, and the trait's uses in KubeVela Applications, as the
trait and then Kubernetes will. In a folder, other files are skipped.`,
		Example: `  topospread vet params.yaml
  topospread vet -o json apps/`,
	}
	var o vetOptions
	o.input.addFlags(cmd)
	o.input.addSkipFlag(cmd)
	outputFlag(cmd, &o.format, "text", "json")
	lenientFlag(cmd, &o.lenient)
	cmd.Flags().StringSliceVar(&o.traits, "trait", nil,
		"also check the trait `NAME`, made with definition --name; repeatable")
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return a.vet(&o, paths) }
	return cmd
}

func (a *app) vet(o *vetOptions, paths []string) error {
	inputs, err := a.find(&o.input, paths, source.ParameterExtensions)
	if err != nil {
		return err
	}
	defer a.giveAccount(&o.input, "checked")
	findings, readErr := a.reader.Vet(inputs, lenientIf(o.lenient), cue.TraitNames(o.traits...))
	const sought = "parameter file, and no Application that uses the trait"
	findings = append(findings, a.nothingChecked(&o.input, a.reader.Account.Files, sought)...)
	if o.format == "json" {
		err = report.JSON(a.stdout, findings, a.account())
	} else {
		a.stdout.Print(a.text(a.stdout).Diagnostics(findings))
	}
	return failIf(findings.Err() != nil, readErr, err)
}
