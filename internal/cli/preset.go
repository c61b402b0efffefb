package cli

import (
	"errors"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// presets are the lists that --preset names.
var presets = map[string]func() spread.Builder{
	"require-zones": spread.RequireZones,
	"prefer-zones":  spread.PreferZones,
}

// listOptions name a list of constraints: a parameter file, or a preset in its place.
type listOptions struct {
	file, preset string
	// fileFlag is the name of the flag that gives the file.
	fileFlag string
}

func (o *listOptions) addFlags(cmd *cobra.Command) {
	paramsFlag(cmd, &o.file)
	o.addPresetFlag(cmd, "params")
}

func (o *listOptions) addPresetFlag(cmd *cobra.Command, fileFlag string) {
	o.fileFlag = fileFlag
	names := slices.Sorted(maps.Keys(presets))
	cmd.Flags().Var(&choice{&o.preset, names}, "preset",
		"a ready-made list in place of --"+fileFlag+": soft or hard over zones, and soft over nodes")
	completeWith(cmd, "preset", names)
}

func (o *listOptions) isGiven() bool { return o.file != "" || o.preset != "" }

// loadList returns the list, and a function that says in diagnostics on it where it comes from.
func (a *app) loadList(o listOptions) (b spread.Builder, place func(diag.List), err error) {
	switch {
	case o.preset == "":
		b, file, err := a.loadParameters(o.file)
		return b, file.Place, err
	case o.file != "":
		return b, nil, errors.New("--preset excludes --" + o.fileFlag + "; choose one")
	}
	place = func(list diag.List) {
		for i := range list {
			list[i].File = "preset " + o.preset
		}
	}
	return presets[o.preset](), place, nil
}
