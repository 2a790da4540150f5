package view

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// A status line names lineNames sessions, each by at most lineNameCells of its project.
	lineNames, lineNameCells = 2, 16
	// staleAfter is how old the last scan may be before a status line says so, unless a watch is running.
	staleAfter = 15 * time.Minute
)

var waitVerbs = map[finding.WaitKind]string{finding.Approval: "approval", finding.Question: "question"}

// Line is the listing as one short line for a status bar. watched says that a watch is keeping it up to date.
func (l Listing) Line(watched bool) string {
	if l.rep.LastCycle == nil && len(l.Trees.Roots) == 0 {
		return "no scan yet"
	}
	needs := phrase.Join(", ", each(l.needy[:min(len(l.needy), lineNames)], l.needInBrief)...)
	if len(l.needy) > 0 {
		needs = phrase.Plural(len(l.needy), "needs you: ", "need you: ") + needs + phrase.If(len(l.needy) > lineNames, ", …")
	}
	var working, stale string
	if n := countFunc(l.active, func(s finding.Session) bool { return s.State == finding.Working }); n > 0 {
		working = phrase.Number(n) + " working"
	}
	if last := l.rep.LastCycle; !watched && last != nil && l.Now.Sub(*last) > staleAfter {
		stale = "as of " + phrase.Ago(l.Now, *last)
	}
	failed := countFunc(l.rep.Sources, func(s diagnostics.Reading) bool { return !s.Error.IsZero() })
	return phrase.Join(" · ", cmp.Or(needs, phrase.If(working == "", "none needs you")), working, phrase.IfAny(failed, "source", " unreadable"), stale)
}

// needInBrief is like "shop question 4m".
func (l Listing) needInBrief(s finding.Session) string {
	why := cmp.Or(waitVerbs[s.Wait.Kind], phrase.If(l.CanGoOn(s), "can go on"), "waiting")
	if need := l.NeedOf(s); len(need.Findings) > 0 {
		why = strings.ToLower(need.Findings[0].Label())
	}
	name := render.Clip(plainName(cmp.Or(phrase.Line(s.Project), s.Agent)), lineNameCells)
	return phrase.Join(" ", name, why, phrase.Age(l.Now, waitingSince(s)))
}

// plainName keeps only what no status bar or prompt reads as markup or a command, as tmux does "#" and zsh "%" and "$".
func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || slices.Contains([]rune("-_."), r) {
			return r
		}
		return '_'
	}, name)
}
