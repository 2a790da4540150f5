package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
)

// maxListed bounds the findings that a decision names. The rest are counted.
const maxListed = 50

// verdict is what mute, unmute and resolve differ in.
type verdict struct {
	act func(context.Context, *query.Reader, decide.Order) (decide.Outcome, error)
	// done and wouldDo start the first line of the output.
	done, wouldDo string
	// terms ends that line, and aboutRule is said of a standing rule.
	terms     func(decide.Order) string
	aboutRule string
	// whyNot says why a finding was left as it was.
	whyNot func(report.Finding) string
}

// decide gives cmd the flags and the work that the three verbs share.
func (p *program) decide(cmd *cobra.Command, order *decide.Order, v verdict) *cobra.Command {
	flags := cmd.Flags()
	flags.Var((*wordFlag)(&order.Kind), "kind", "choose the findings of this `KIND`, or of a pattern like 'session.*'")
	flags.Var((*wordFlag)(&order.Project), "project", "choose the findings whose sessions are all of the project of this `NAME`")
	flags.Var((*sourceFlag)(&order.Source), "source", "choose the findings seen only in this `PATH`: a file, a folder, a glob, or a bare file name")
	flags.Var((*durationFlag)(&order.OlderThan), "older-than", "choose the findings last seen at least this `DURATION` ago")
	flags.BoolVar(&order.DryRun, "dry-run", false, "print what would change, and change nothing")
	addNowFlag(cmd, &order.Now)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		order.IDs, order.Now, order.Kind = ids, orPresent(order.Now), strings.ToLower(order.Kind)
		order.By = osUser()
		return p.withReader(cmd.Context(), func(d *query.Reader) error {
			out, err := v.act(cmd.Context(), d, *order)
			if errors.Is(err, query.ErrRefused) || errors.Is(err, query.ErrNotFound) || errors.Is(err, query.ErrAmbiguous) {
				return fmt.Errorf("%w: %w", errUsage, err)
			} else if err != nil {
				return err
			}
			_, err = fmt.Fprintln(os.Stdout, strings.Join(v.account(*order, out), "\n"))
			return err
		})
	}
	return cmd
}

// account says what was done, line by line.
func (v verdict) account(order decide.Order, out decide.Outcome) (lines []string) {
	verb, noun, terms := v.done, "findings", ""
	if order.DryRun {
		verb = v.wouldDo
	}
	if len(out.Changed) == 1 {
		noun = "finding"
	}
	if v.terms != nil {
		terms = v.terms(order)
	}
	if len(out.Changed) > 0 {
		lines = append(lines, fmt.Sprintf("%s %d %s%s:", verb, len(out.Changed), noun, terms))
	} else if len(out.Unchanged) == 0 {
		lines = append(lines, "No finding matched. `snagwatch report --closed` lists them all, and `snagwatch show ID` gives one's kind.")
	}
	lines = append(lines, listed(out.Changed, func(f report.Finding) string { return string(f.Kind) })...)
	if len(out.Unchanged) > 0 {
		lines = append(append(lines, "Left as before:"), listed(out.Unchanged, v.whyNot)...)
	}
	if !out.Rule.IsZero() {
		lines = append(lines, fmt.Sprintf("%s all that match %s%s%s.", verb, out.Rule.OneLine(), v.aboutRule, terms))
	}
	if order.DryRun {
		lines = append(lines, "Dry run: nothing was changed.")
	}
	return lines
}

func listed(findings []report.Finding, remark func(report.Finding) string) (lines []string) {
	for _, f := range findings[:min(len(findings), maxListed)] {
		lines = append(lines, fmt.Sprintf("  %.8s  %s (%s)", f.ID, f.Title.OneLine(), remark(f)))
	}
	if more := len(findings) - maxListed; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return lines
}

// wordFlag is a selector. An empty one, as from an unset shell variable, would choose more than was meant, and a second
// would silently replace the first.
type wordFlag string

func (f *wordFlag) String() string { return string(*f) }
func (f *wordFlag) Type() string   { return "string" }

func (f *wordFlag) Set(word string) error {
	switch {
	case strings.TrimSpace(word) == "":
		return errors.New("it is empty; give a value, or leave the flag out")
	case *f != "":
		return errors.New("it is given twice; run the command once for each")
	}
	*f = wordFlag(strings.TrimSpace(word))
	return nil
}

// sourceFlag is an absolute path or glob, or else a bare name that is not in the working folder.
type sourceFlag string

func (f *sourceFlag) String() string { return string(*f) }
func (f *sourceFlag) Type() string   { return "path" }

func (f *sourceFlag) Set(name string) error {
	if err := (*wordFlag)(f).Set(name); err != nil {
		return err
	}
	if _, err := os.Lstat(name); err == nil || name == "~" || filepath.Base(name) != name {
		return (*pathFlag)(f).Set(name)
	}
	return nil
}

// durationFlag is a positive duration, written as in the config, or 0 if the flag is absent.
type durationFlag time.Duration

func (f *durationFlag) Type() string { return "duration" }

func (f *durationFlag) String() string {
	if *f == 0 {
		return ""
	}
	return time.Duration(*f).String()
}

func (f *durationFlag) Set(text string) error {
	var d config.Duration
	if err := d.UnmarshalText([]byte(text)); err != nil || d.Duration <= 0 {
		return errors.New("write a duration above zero, like 90m, 12h or 7d")
	}
	*f = durationFlag(d.Duration)
	return nil
}
