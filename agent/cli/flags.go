package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// pathFlag is an absolute path. It expands "~", which shells leave alone in --state=~/x and in quotes.
type pathFlag string

func (f *pathFlag) String() string { return string(*f) }
func (f *pathFlag) Type() string   { return "path" }

func (f *pathFlag) Set(path string) error {
	if path == "" {
		return errors.New("the path is empty; name one, or leave the flag out")
	}
	if first, rest, _ := strings.Cut(filepath.ToSlash(path), "/"); first == "~" && config.Home(os.Getenv) != "" {
		path = filepath.Join(config.Home(os.Getenv), rest)
	}
	abs, err := filepath.Abs(path)
	*f = pathFlag(abs)
	return err
}

// timeFlag is an instant, or zero if the flag is absent.
type timeFlag time.Time

func (f *timeFlag) Type() string { return "time" }

func (f *timeFlag) String() string {
	if time.Time(*f).IsZero() {
		return ""
	}
	return time.Time(*f).Format(time.RFC3339)
}

func (f *timeFlag) Set(text string) error {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return errors.New("write an RFC 3339 time with its zone, like 2026-03-01T14:30:00Z")
	}
	*f = timeFlag(t)
	return nil
}

func addNowFlag(cmd *cobra.Command, now *time.Time) {
	cmd.Flags().Var((*timeFlag)(now), "now", "judge ages as of this RFC 3339 `TIME`, and probe no port")
}

// choiceFlag is one of a few words.
type choiceFlag struct {
	value   *string
	choices []string
}

func (f choiceFlag) String() string { return *f.value }
func (f choiceFlag) Type() string   { return strings.Join(f.choices, "|") }

func (f choiceFlag) Set(word string) error {
	if slices.Contains(f.choices, word) {
		*f.value = word
		return nil
	}
	distance := func(choice string) int {
		if word != "" && strings.HasPrefix(choice, word) {
			return 0
		}
		return levenshtein.ComputeDistance(strings.ToLower(word), choice)
	}
	if near := slices.MinFunc(f.choices, func(a, b string) int { return distance(a) - distance(b) }); distance(near) <= 2 {
		return fmt.Errorf("did you mean %q?", near)
	}
	return fmt.Errorf("choose from %s", strings.Join(f.choices, ", "))
}

func addChoiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().Var(choiceFlag{value, choices}, name, usage)
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func addModelFlags(cmd *cobra.Command, opt *agent.Options) {
	cmd.Flags().StringVar(&opt.Model, "model", "", "have the model of this `NAME` explain findings")
	addServerFlags(cmd, &opt.Provider, &opt.ModelURL)
}

func addServerFlags(cmd *cobra.Command, provider, url *string) {
	addChoiceFlag(cmd, provider, "provider", "whose model it is; the key is read from its usual variable, such as OPENAI_API_KEY", config.Providers()...)
	cmd.Flags().StringVar(url, "model-url", "", "the base `URL` of an OpenAI-compatible server (default: the provider's, or OpenAI's)")
}

func (p *program) addColorFlag(root *cobra.Command) {
	p.color = "auto"
	addChoiceFlag(root, &p.color, "color", "when to use colour; auto means on a terminal, unless NO_COLOR is set", "auto", "always", "never")
	root.PersistentFlags().AddFlag(root.Flags().Lookup("color"))
}

// addCycleFlags adds the flags that scan and watch share.
func addCycleFlags(cmd *cobra.Command, opt *agent.Options) {
	cmd.Flags().Var((*pathFlag)(&opt.Home), "home", "look for agents' data under `DIR`, ignoring their own location variables")
	cmd.Flags().BoolVar(&opt.All, "all", false, "read everything, not only the last 64 MiB of files changed in the last 7 days")
	addHistoryFlag(cmd, &opt.History)
	addNowFlag(cmd, &opt.Now)
	addChoiceFlag(cmd, &opt.Presence, "presence", "in a fleet, whether this host is always there, so that its silence is a fault (default: the config's, or always)", config.Presences()...)
	addModelFlags(cmd, opt)
}

func addHistoryFlag(cmd *cobra.Command, history *bool) {
	cmd.Flags().BoolVar(history, "history", false, "include faults in sessions that have been inactive for 24 hours")
}

func orPresent(now time.Time) time.Time { return cmp.Or(now, time.Now()).UTC() }
