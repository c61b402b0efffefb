package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/verify"
)

// searchFlags declares the flags that verify and suggest share.
func (a *app) searchFlags(cmd *cobra.Command, input *inputOptions, model *verify.Options) {
	input.addFlags(cmd)
	input.addSkipFlag(cmd)
	input.addBuildFlags(cmd)
	a.clusterFlags(cmd, input)
	flags := cmd.Flags()
	flags.Int("depth", 0, "let only `N` everyday events come in a row (default no limit)")
	flags.StringVar(&model.MinAvailable, "min-available", "",
		"the pods that must stay ready: `N`, P% or majority (default 1)")
	flags.StringVar(&model.DomainKey, "domain-key", spread.Zone, "the node label `KEY` that stands for a zone")
}

// parseDepth turns --depth 0 into verify's value for no events. In verify.Options, 0 is no limit.
func parseDepth(cmd *cobra.Command, model *verify.Options) error {
	depth, err := cmd.Flags().GetInt("depth") // the flag keeps what was typed, for the commands that the report prints
	if err != nil || !cmd.Flags().Changed("depth") {
		return err
	}
	if depth < 0 || depth > verify.MaxDepth {
		return fmt.Errorf("--depth: %d makes no sense; give one from 0 to %d", depth, verify.MaxDepth)
	}
	model.Depth = cmp.Or(depth, verify.NoEvents)
	return nil
}
