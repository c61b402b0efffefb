package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topospread/topospread/internal/render"
)

// replayFlags returns the flags that give simulate the same input and cluster.
func replayFlags(cmd *cobra.Command) (args []string) {
	shared := []string{
		"config", "exclude", "allow", "build", "values", "set", "source",
		"nodes", "zones", "control-plane", "node-label", "node-size", "autoscaled", "defaults", "kube-version",
		"live", "context", "kubeconfig", "namespace",
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(shared, f.Name) {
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
		if f.Name == "zones" {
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
	}
	return value
}
