package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const completionsAnnotation = "topospread/completions"

// completeWith gives the words that a shell offers as a flag's value.
func completeWith(cmd *cobra.Command, flag string, words []string) {
	_ = cmd.Flags().SetAnnotation(flag, completionsAnnotation, words) // the flag exists
}

// prepareCompletion hands those words to cobra, but only when a shell asks.
// cobra keeps them in a global, which would keep every [Run] of a process in memory.
func prepareCompletion(running *cobra.Command, _ []string) {
	if running.Name() == cobra.ShellCompRequestCmd {
		registerCompletions(running.Root())
	}
}

func registerCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if words, ok := flag.Annotations[completionsAnnotation]; ok {
			complete := cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // the flag exists
		}
	})
	for _, child := range cmd.Commands() {
		registerCompletions(child)
	}
}
