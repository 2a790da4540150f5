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
	"github.com/spf13/pflag"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// value is a flag that parses into a variable. Its help names its form in backquotes, or else by form.
type value[T comparable] struct {
	target *T
	form   string
	parse  func(text string) (T, error)
}

func (v value[T]) Type() string { return v.form }

func (v value[T]) String() string {
	var unset T
	if *v.target == unset {
		return ""
	}
	return fmt.Sprint(*v.target)
}

func (v value[T]) Set(text string) (err error) {
	*v.target, err = v.parse(text)
	return err
}

// pathValue is an absolute path.
func pathValue(path *string) pflag.Value { return value[string]{path, "path", absPath} }

func absPath(typed string) (string, error) { return config.AbsPath(typed, os.Getenv) }

// wordValue is a selector. An empty one, as from an unset shell variable, would choose more than was meant, and a second
// would silently replace the first.
func wordValue(word *string) pflag.Value {
	return value[string]{word, "string", func(text string) (string, error) { return parseWord(*word, text) }}
}

func parseWord(earlier, text string) (string, error) {
	switch {
	case strings.TrimSpace(text) == "":
		return earlier, errors.New("it is empty; give a value, or leave the flag out")
	case earlier != "":
		return earlier, errors.New("it is given twice; run the command once for each")
	}
	return strings.TrimSpace(text), nil
}

// sharedWordValue is a word that may be set to the same value again, since completion parses the shared flags twice.
func sharedWordValue(word *string) pflag.Value {
	return value[string]{word, "string", func(text string) (string, error) {
		if text != "" && text == *word {
			return text, nil
		}
		return parseWord(*word, text)
	}}
}

// sourceValue is a word that is an absolute path or glob, or else a bare name that is not in the working folder.
func sourceValue(source *string) pflag.Value {
	return value[string]{source, "path", func(name string) (string, error) {
		word, err := parseWord(*source, name)
		if err != nil {
			return word, err
		}
		if _, err := os.Lstat(name); err == nil || name == "~" || filepath.Base(name) != name {
			return absPath(name)
		}
		return word, nil
	}}
}

// durationValue is a positive duration, written as in the config.
func durationValue(d *time.Duration) pflag.Value {
	return value[time.Duration]{d, "duration", parseDuration}
}

func parseDuration(text string) (time.Duration, error) {
	var d config.Duration
	if err := d.UnmarshalText([]byte(text)); err != nil || d.Duration <= 0 {
		return 0, errors.New("write a duration above zero, like 90m, 12h or 7d")
	}
	return d.Duration, nil
}

func parseTime(text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return t, errors.New("write an RFC 3339 time with its zone, like 2026-03-01T14:30:00Z")
	}
	return t, nil
}

func addNowFlag(cmd *cobra.Command, now *time.Time) {
	cmd.Flags().Var(value[time.Time]{now, "time", parseTime}, "now", "judge ages as of this RFC 3339 `TIME`, and probe no port")
}

// orPresent returns the value of --now, or else the present.
func orPresent(now time.Time) time.Time { return cmp.Or(now, time.Now()).UTC() }

// maxChoicesWidth bounds the choices that help writes beside their flag. More would widen the column of every flag.
const maxChoicesWidth = 24

// addChoiceFlag adds a flag that is one of a few words.
func addChoiceFlag(cmd *cobra.Command, word *string, name, usage string, choices ...string) {
	form := strings.Join(choices, "|")
	if len(form) > maxChoicesWidth {
		form = strings.ToUpper(strings.TrimPrefix(name, "in-"))
		usage += " (one of " + strings.Join(choices, ", ") + ")"
	}
	parse := func(text string) (string, error) { return parseChoice(text, choices) }
	cmd.Flags().Var(value[string]{word, form, parse}, name, usage)
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}

func parseChoice(word string, choices []string) (string, error) {
	if slices.Contains(choices, word) {
		return word, nil
	}
	distance := func(choice string) int {
		if word != "" && strings.HasPrefix(choice, word) {
			return 0
		}
		return levenshtein.ComputeDistance(strings.ToLower(word), choice)
	}
	near := slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	if distance(near) <= 2 {
		return "", fmt.Errorf("did you mean %q?", near)
	}
	return "", fmt.Errorf("choose from %s", strings.Join(choices, ", "))
}

// addFormatFlag offers text, which is the default, JSON and any more formats.
func addFormatFlag(cmd *cobra.Command, format *string, more ...string) {
	*format = "text"
	addChoiceFlag(cmd, format, "format", "how to print the result", append([]string{"text", "json"}, more...)...)
}

func addFailOnFlag(cmd *cobra.Command, severity *string) {
	addChoiceFlag(cmd, severity, "fail-on", "exit with 4 if an open finding is this bad or worse", finding.SeverityNames()...)
}

// addModelFlags adds --model, with this usage, --provider and --model-url.
func addModelFlags(cmd *cobra.Command, opt *agent.Options, usage string) {
	cmd.Flags().StringVar(&opt.Model, "model", "", usage)
	addChoiceFlag(cmd, &opt.Provider, "provider", "whose model it is; the key is read from its usual variable, such as OPENAI_API_KEY", config.Providers()...)
	cmd.Flags().StringVar(&opt.ModelURL, "model-url", "", "the base `URL` of an OpenAI-compatible server (default: the provider's, or OpenAI's)")
}

// chosenModel returns what the flags of addModelFlags say.
func chosenModel(opt agent.Options) config.Choice {
	return config.Flags(opt.Model, opt.Provider, opt.ModelURL)
}

// These usages are those of several verbs.
const (
	explainingModel = "have the model of this `NAME` explain findings"
	agentsHome      = "look for agents' data under `DIR`, ignoring their own location variables"
	maskedHome      = "write `DIR` as ~, as a scan with this flag does"
)

// addCycleFlags adds the flags that scan, watch and service share.
func addCycleFlags(cmd *cobra.Command, opt *agent.Options) {
	cmd.Flags().Var(pathValue(&opt.Home), "home", agentsHome)
	cmd.Flags().BoolVar(&opt.All, "all", false, "read everything, not only the last 64 MiB of files changed in the last 7 days")
	addHistoryFlag(cmd, &opt.History)
	addChoiceFlag(cmd, &opt.Presence, "presence", "in a fleet, whether this host is always there, so that its silence is a fault (default: the config's, or always)", config.Presences()...)
	addModelFlags(cmd, opt, explainingModel)
}

func addHistoryFlag(cmd *cobra.Command, history *bool) {
	cmd.Flags().BoolVar(history, "history", false, "include faults in sessions that have been inactive for 24 hours")
}
