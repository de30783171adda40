package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/urgo-project/urgo/adapters/null"
	"github.com/urgo-project/urgo/internal/settings"
)

// addCompletion adds `urgo completion`, and the values of the shared flags.
func addCompletion(root *cobra.Command) {
	// Registering fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("adapter", cobra.FixedCompletions(settings.AdapterNames(), cobra.ShellCompDirectiveNoFileComp))
	_ = root.RegisterFlagCompletionFunc("topology", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		// With no preset left, the shell offers files.
		return slices.DeleteFunc(null.Presets(), func(p string) bool { return !strings.HasPrefix(p, typed) }), cobra.ShellCompDirectiveDefault
	})
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			cmd.Short = "Print the completion script for a shell"
			cmd.Example = `  source <(urgo completion bash)
  urgo completion zsh > "${fpath[1]}/_urgo"`
			cmd.RunE = func(*cobra.Command, []string) error {
				return errors.New("name a shell: bash, zsh, fish or powershell")
			}
		} else if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
}
