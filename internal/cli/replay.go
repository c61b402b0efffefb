package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/text/phrase"
)

// inputFlags are those that say what is read, and on which cluster it is judged.
var inputFlags = []string{
	"config", "exclude", "allow", "build", "values", "set", "source", "render-with",
	"nodes", "zones", "control-plane", "node-label", "node-size", "autoscaled", "defaults", "kube-version",
	"live", "context", "kubeconfig", "namespace",
}

// replayFlags returns the flags that give simulate the same input and cluster.
func replayFlags(cmd *cobra.Command) []string { return givenFlags(cmd, inputFlags) }

// suggestFlags returns the flags that give suggest the same input, cluster and demands.
func suggestFlags(cmd *cobra.Command) []string {
	demands := []string{"cluster", "depth", "min-available", "domain-key", "disable", "budgets", "assume-zones"}
	return givenFlags(cmd, slices.Concat(inputFlags, demands))
}

// givenFlags spells those of some flags that the call has.
func givenFlags(cmd *cobra.Command, names []string) (args []string) {
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(names, f.Name) {
			return
		}
		if f.Value.Type() == "bool" && f.Value.String() == "true" {
			args = append(args, "--"+f.Name)
			return
		}
		values := []string{f.Value.String()}
		if list, isList := f.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		if f.Name == "zones" || f.Name == "disable" {
			values = []string{strings.Join(values, ",")}
		}
		for _, value := range values {
			args = append(args, "--"+f.Name+"="+withoutSecrets(f.Name, value))
		}
	})
	return args
}

// withoutSecrets keeps out of logs what the value of a flag may hold.
func withoutSecrets(flag, value string) string {
	switch key, _, _ := strings.Cut(value, "="); flag {
	case "set":
		return key + "=..."
	case "source":
		return render.Shown(value)
	case "render-with":
		if strings.Contains(value, "=") || phrase.HasPassword(value) { // it may set a variable to a token
			return "..."
		}
	}
	return value
}
