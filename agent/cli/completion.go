package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/suggest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// offerTimeout bounds the wait at a prompt.
const offerTimeout = 2 * time.Second

var openFindings = suggest.Findings(report.Finding.Open)

// addFlagCompletion says what the flags complete to, on whichever verb.
func (p *program) addFlagCompletion(root *cobra.Command) {
	var kinds []string
	for _, kind := range finding.Kinds() {
		kinds = append(kinds, string(kind))
	}
	ages := cobra.FixedCompletions([]string{"1h", "12h", "1d", "7d", "30d"}, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	flags := map[string]cobra.CompletionFunc{
		"kind": cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveNoFileComp), "project": p.offer(suggest.Projects),
		"host": p.offer(suggest.Hosts), "fleet": cobra.NoFileCompletions,
		"since": ages, "for": ages, "older-than": ages, "home": folders, "state": folders,
		"now": cobra.NoFileCompletions, "model": cobra.NoFileCompletions, "model-url": cobra.NoFileCompletions,
		"reason": cobra.NoFileCompletions, "schedule": cobra.NoFileCompletions, "listen": cobra.NoFileCompletions,
	}
	for _, cmd := range allCommands(root) {
		register := func(flag *pflag.Flag) {
			if complete := flags[flag.Name]; complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails if the verb completes it itself
			}
		}
		cmd.Flags().VisitAll(register)
		cmd.PersistentFlags().VisitAll(register)
	}
}

// offer completes from the state. If that cannot be read it offers nothing, and the verb itself will say why.
func (p *program) offer(list suggest.List) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), offerTimeout)
		defer cancel()
		if w, err := p.workspace(); err == nil {
			w.ConnectWait = offerTimeout / 2 // which leaves time to offer what this host knows
			_ = w.Read(ctx, func(reader *query.Reader) error {
				offers, err := list(ctx, reader)
				words = suggest.Words(offers, given, typed)
				return err
			})
		}
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// once completes only the first argument.
func once(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(given) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, given, typed)
	}
}

// orPath leaves to the shell what no offer fits.
func orPath(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
		words, directive := complete(cmd, given, typed)
		if len(words) == 0 {
			directive = cobra.ShellCompDirectiveDefault
		}
		return words, directive
	}
}
