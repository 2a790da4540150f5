// Package plain words the results that are only ever plain lines or JSON: decisions, a log's patterns and the state folder.
package plain

import (
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/report"
)

// maxListed bounds the findings that a decision names. The rest are counted.
const maxListed = 50

// Muted says what a mute did.
func Muted(order decide.Order, out decide.Outcome) string {
	until := " until unmuted"
	if order.For != 0 {
		until = " until " + order.Now.Add(order.For).Format(time.DateTime) + " UTC"
	}
	return wording{done: "Muted", wouldDo: "Would mute", until: until, aboutRule: ", also those still to come,"}.of(order, out)
}

// Unmuted says what an unmute did.
func Unmuted(order decide.Order, out decide.Outcome) string {
	whyNot := func(f report.Finding) string {
		if f.Mute == nil {
			return "not muted"
		}
		return "still muted; end that with `snagwatch unmute " + f.Mute.Rule.OneLine().String() + "`"
	}
	return wording{done: "Unmuted", wouldDo: "Would unmute", whyNot: whyNot}.of(order, out)
}

// Resolved says what a resolve did.
func Resolved(order decide.Order, out decide.Outcome) string {
	whyNot := func(report.Finding) string { return "already resolved" }
	return wording{done: "Resolved", wouldDo: "Would resolve", whyNot: whyNot}.of(order, out)
}

// Reopened says what a reopen did.
func Reopened(order decide.Order, out decide.Outcome) string {
	whyNot := func(f report.Finding) string {
		if f.Status != report.Resolved {
			return "not resolved"
		}
		return "it is over, and comes back by itself if it happens again"
	}
	return wording{done: "Reopened", wouldDo: "Would reopen", whyNot: whyNot}.of(order, out)
}

// wording is what the decisions' outputs differ in.
type wording struct {
	// done, or in a dry run wouldDo, starts the first line, and until ends it. aboutRule is said of a standing rule.
	done, wouldDo, until, aboutRule string
	// whyNot says why a finding was left as it was.
	whyNot func(report.Finding) string
}

func (w wording) of(order decide.Order, out decide.Outcome) string {
	var lines []string
	verb, noun := w.done, "findings"
	if order.DryRun {
		verb = w.wouldDo
	}
	if len(out.Changed) == 1 {
		noun = "finding"
	}
	if len(out.Changed) > 0 {
		lines = append(lines, fmt.Sprintf("%s %d %s%s:", verb, len(out.Changed), noun, w.until))
	} else if len(out.Unchanged) == 0 {
		lines = append(lines, "No finding matched. `snagwatch report --closed` lists them all, and `snagwatch show ID` gives one's kind.")
	}
	lines = append(lines, listed(out.Changed, func(f report.Finding) string { return string(f.Kind) })...)
	if len(out.Unchanged) > 0 {
		lines = append(append(lines, "Left as before:"), listed(out.Unchanged, w.whyNot)...)
	}
	if !out.Rule.IsZero() {
		lines = append(lines, fmt.Sprintf("%s all that match %s%s%s.", verb, out.Rule.OneLine(), w.aboutRule, w.until))
	}
	if order.DryRun {
		lines = append(lines, "Dry run: nothing was changed.")
	}
	return strings.Join(lines, "\n")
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
