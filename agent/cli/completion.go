package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// A shell is offered at most maxOffers values, the worst or newest, each with maxOfferBytes of description.
	maxOffers, maxOfferBytes = 200, 70
	// offerTimeout bounds the wait at a prompt.
	offerTimeout = 2 * time.Second
	// shortID is as long as the ids in a report.
	shortID = 8
)

// plainWord is what any shell takes as one word and does not expand. Nothing else from a watched source is offered.
var plainWord = lazy.MustCompile(`^[\pL\pN_][\pL\pN_.:-]*$`)

// offer is a value for a shell to complete.
type offer struct {
	value string
	about redact.Text
}

type offerer func(context.Context, *query.Reader) ([]offer, error)

// addCompletion adds the completion verb, and says what each verb's arguments and flags complete to.
func (p *program) addCompletion(root *cobra.Command) {
	open := findingOffers(report.Finding.Open)
	arguments := map[string]cobra.CompletionFunc{
		"show":         once(p.offering(findingOffers(func(report.Finding) bool { return true }))),
		"mute":         p.offering(open),
		"resolve":      p.offering(findingOffers(func(f report.Finding) bool { return f.Status != report.Resolved })),
		"unmute":       p.offering(findingOffers(func(f report.Finding) bool { return f.Mute != nil })),
		"sessions":     once(p.offering(sessionOffers)),
		"checkpoint":   once(orPath(p.offering(sessionOffers))),
		"fleet forget": once(p.offering(hostOffers)),
		"fix propose":  once(p.offering(open)),
	}
	for _, verb := range []string{"show", "approve", "reject", "withdraw", "deployed"} {
		arguments["fix "+verb] = once(p.offering(fixOffers))
	}
	var kinds []string
	for _, kind := range finding.Kinds() {
		kinds = append(kinds, string(kind))
	}
	ages := cobra.FixedCompletions([]string{"1h", "12h", "1d", "7d", "30d"}, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	flags := map[string]cobra.CompletionFunc{
		"kind": cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveNoFileComp), "project": p.offering(projectOffers),
		"host": p.offering(hostOffers), "fleet": cobra.NoFileCompletions,
		"since": ages, "for": ages, "older-than": ages, "home": folders, "state": folders,
		"now": cobra.NoFileCompletions, "model": cobra.NoFileCompletions, "model-url": cobra.NoFileCompletions,
		"reason": cobra.NoFileCompletions, "schedule": cobra.NoFileCompletions, "listen": cobra.NoFileCompletions,
	}
	for _, cmd := range allCommands(root) {
		if complete, ok := arguments[strings.TrimPrefix(cmd.CommandPath(), "snagwatch ")]; ok {
			cmd.ValidArgsFunction = complete
		} else if cmd.Use == cmd.Name() { // it takes no arguments
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		for name, complete := range flags {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // it fails if the verb has no such flag, or completes it itself
		}
	}
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short = "Print a script that completes verbs, flags and ids in your shell"
	completion.Example = `  source <(snagwatch completion bash)
  snagwatch completion zsh > "${fpath[1]}/_snagwatch"
  snagwatch completion fish > ~/.config/fish/completions/snagwatch.fish`
}

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}

// offering completes from the state. If that cannot be read it offers nothing, and the verb itself will say why.
func (p *program) offering(list offerer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, typed string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), offerTimeout)
		defer cancel()
		p.connectWait = offerTimeout / 2 // which leaves time to offer what this host knows
		_ = p.withReader(ctx, func(d *query.Reader) error {
			offers, err := list(ctx, d)
			words = fitting(offers, given, typed)
			return err
		})
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

var hashID = lazy.MustCompile(`^[0-9a-f]{32,}$`)

// fitting shortens a hash as a report does, unless more was typed or another starts the same.
func fitting(offers []offer, given []string, typed string) (words []string) {
	starts, seen := map[string]int{}, map[string]bool{}
	for _, o := range offers {
		starts[o.value[:min(len(o.value), shortID)]]++
	}
	for _, o := range offers {
		taken := slices.ContainsFunc(given, func(id string) bool { return strings.HasPrefix(o.value, id) })
		if len(words) == maxOffers || taken || seen[o.value] || !strings.HasPrefix(o.value, typed) || !plainWord.MatchString(o.value) {
			continue
		}
		if seen[o.value] = true; hashID.MatchString(o.value) && len(typed) <= shortID && starts[o.value[:shortID]] == 1 {
			o.value = o.value[:shortID]
		}
		words = append(words, cobra.CompletionWithDesc(o.value, o.about.OneLine().Clip(maxOfferBytes).String()))
	}
	return words
}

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

// fromReport makes offers of the stored report, closed findings included.
func fromReport(pick func(*report.Report) []offer) offerer {
	return func(ctx context.Context, d *query.Reader) ([]offer, error) {
		rep, err := d.Report(ctx, query.Query{Now: time.Now().UTC(), Closed: true})
		if err != nil {
			return nil, err
		}
		return pick(rep), nil
	}
}

func findingOffers(wanted func(report.Finding) bool) offerer {
	return fromReport(func(rep *report.Report) (offers []offer) {
		for _, f := range rep.Findings {
			if wanted(f) {
				offers = append(offers, offer{f.ID, f.Title})
			}
		}
		return offers
	})
}

var sessionOffers = fromReport(func(rep *report.Report) (offers []offer) {
	for _, s := range rep.Sessions {
		offers = append(offers, offer{s.ID, redact.Sprintf("%s: %s", s.Project, s.Title)})
	}
	return offers
})

var projectOffers = fromReport(func(rep *report.Report) (offers []offer) {
	for _, s := range rep.Sessions {
		offers = append(offers, offer{s.Project.String(), s.Folder})
	}
	return offers
})

func hostOffers(ctx context.Context, d *query.Reader) (offers []offer, _ error) {
	hosts, err := d.Hosts(ctx)
	for _, h := range hosts {
		offers = append(offers, offer{h.Name, hostStates[h.State]})
	}
	return offers, err
}

var hostStates = map[string]redact.Text{
	report.HostReporting: redact.Const(report.HostReporting), report.HostSilent: redact.Const(report.HostSilent), report.HostAway: redact.Const(report.HostAway),
	report.HostDegraded: redact.Const(report.HostDegraded),
}

func fixOffers(ctx context.Context, d *query.Reader) (offers []offer, _ error) {
	list, err := fix.List(ctx, d.State(), time.Now().UTC())
	if err != nil {
		return nil, err
	}
	for _, f := range slices.Backward(list.Fixes) {
		offers = append(offers, offer{f.ID, f.Title})
	}
	return offers, nil
}
