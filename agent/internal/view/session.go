package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// maxTitle bounds a title that names a session or a finding within a line.
const maxTitle = 48

// sessionPlace is project/branch, or the start of the id if neither is known. In a fleet its host comes first.
func sessionPlace(s finding.Session) string {
	place := phrase.Join("/", cmp.Or(phrase.Line(s.Project), phrase.Line(s.Folder)), phrase.Line(s.Branch))
	return phrase.Join(":", s.Host, cmp.Or(place, s.ID[:min(len(s.ID), minPrefix)]))
}

func sessionTitle(s finding.Session) string {
	return phrase.Around(`"`, phrase.Line(s.Title.OneLine().Clip(maxTitle)), `"`)
}

// SessionName names a session as its owner knows it: project/branch, agent and title.
func SessionName(s finding.Session) string {
	return phrase.Join(" · ", sessionPlace(s), s.Agent, sessionTitle(s))
}

// sessionNames names the latest of a finding's root sessions, if it has any, and counts the rest.
func (v *View) sessionNames(f report.Finding, name func(finding.Session) string) string {
	roots := v.Trees.RootsOf(f)
	if len(roots) == 0 {
		return ""
	}
	return phrase.Join(" and ", name(roots[0]), phrase.IfAny(len(roots)-1, "other session", ""))
}

func risks(s finding.Session) string { return phrase.Join("; ", each(s.Health.Risks, phrase.Line)...) }

// Session returns the screen of one session in full.
func (v *View) Session(s finding.Session) render.Document {
	return render.Document{
		Title:   SessionName(s),
		Scope:   v.fleet.caveats(),
		Facts:   append(v.sessionFacts(s), v.treeFacts(s)...),
		Notes:   v.sessionSteps(v.Trees.Root(s)),
		Closing: phrase.NonEmpty(v.fleet.lastRuns(v.rep.LastCycle, v.rep.LastWatch)),
	}
}

func (v *View) sessionFacts(s finding.Session) (facts render.Notes) {
	facts.Add("Id", s.ID)
	facts.Add("Host", s.Host)
	facts.Add("Agent", phrase.Join(" ", s.Agent, phrase.Line(s.Version)))
	facts.Add("Started by", s.Parent)
	facts.Add("Folder", phrase.Line(s.Folder))
	facts.AddTextOnly("Title", phrase.Line(s.Title))
	facts.AddTextOnly("State", string(s.State))
	facts.Add("Waiting", v.waitingFor(s))
	facts.Add("Tmux pane", phrase.Line(s.Terminal.Pane))
	facts.Add("Open call", phrase.Line(s.Activity))
	facts.Add("Last active", phrase.Moment(v.Now, s.LastActive))
	facts.AddTextOnly("Health", fmt.Sprintf("%d of 100, %s", s.Health.Score, s.Health.Status))
	facts.AddTextOnly("Risks", risks(s))
	facts.Add("Context", phrase.If(s.Health.ContextFill > 0, fmt.Sprintf("%.0f%% full", s.Health.ContextFill*100)))
	w := s.Health.Work
	facts.Add("Work", fmt.Sprintf("%s, %d failed; %s, %d repeated; searches: %d by name, %d by content; %s modified; %s",
		phrase.Count(w.Calls, "call"), w.Failures, phrase.Count(w.Reads, "read"), w.RepeatedReads, w.NameSearches, w.TextSearches,
		phrase.Count(w.FilesModified, "file"), phrase.Count(w.Compactions, "compaction")))
	facts.Add("Tokens", tokenCounts(s.Tokens))
	facts.Add("Partial", phrase.If(s.Partial, "Its transcript was read from the middle, so these counts are too low."))
	facts.Add("Resumes", phrase.If(s.Resumes != finding.Resumes{}, resumeCounts(s.Resumes)))
	return facts
}

// treeFacts lists a session's sub-agents, and the findings of them all.
func (v *View) treeFacts(s finding.Session) (facts render.Notes) {
	below := v.Trees.Members(s)[1:]
	if s.Below.Sessions > 0 || len(below) > 0 {
		facts.Add("Below it", fmt.Sprintf("%s made %s, %d failed; tokens: %s", phrase.Count(s.Below.Sessions, "sub-agent"),
			phrase.Count(s.Below.Calls, "call"), s.Below.Failures, tokenCounts(sumTokens(below))))
	}
	for _, child := range below {
		facts.AddTextOnly("Sub-agent", phrase.Join(", ", v.sessionID(child), string(child.State), sessionTitle(child)))
	}
	for _, f := range v.findingsBelow(s) {
		details := phrase.Brackets(phrase.Ago(v.Now, f.LastSeen), "id "+v.findingID(f.ID))
		facts.AddTextOnly("Finding", phrase.Join(" ", f.Label(), "·", phrase.Line(f.Title), details))
	}
	return facts
}

// findingsBelow returns the report's findings in a session and its sub-agents, as they showed there.
func (v *View) findingsBelow(s finding.Session) (findings []report.Finding) {
	members := v.Trees.Members(s)
	for _, f := range v.rep.Findings {
		if slices.ContainsFunc(members, func(m finding.Session) bool { return slices.Contains(f.Sessions, m.ID) }) {
			findings = append(findings, v.InTree(f, v.Trees.Root(s)))
		}
	}
	return findings
}

func sumTokens(sessions []finding.Session) (sum finding.Tokens) {
	for _, s := range sessions {
		sum.Add(s.Tokens)
	}
	return sum
}

func tokenCounts(t finding.Tokens) string {
	return fmt.Sprintf("%s in (%s cached), %s out", phrase.Number(t.Input), phrase.Number(t.Cached), phrase.Number(t.Output))
}

// sessionSteps gives the commands that take a root session's work up again.
func (v *View) sessionSteps(root finding.Session) (notes render.Notes) {
	host := v.OtherHost(root.Host)
	where := phrase.Around(", run this on ", host, "") + ":"
	if !root.Command.IsZero() {
		text := "To go on with it"
		if !root.State.Over() {
			text = "Only if it is not open elsewhere, since two processes must not write one session"
		}
		notes = append(notes, render.Note{Label: "RESUME", Text: text + where, Command: phrase.Line(root.Command)})
	}
	text := phrase.If(root.Health.ShouldCheckpoint, "A checkpoint is due. ") + "To write a note that a new session can start from"
	return append(notes, render.Note{Label: "HAND OVER", Text: text + where, Command: v.commandOn(host, "checkpoint", v.sessionID(root))})
}

// Event is a line of a session's timeline. Finding and Severity are empty unless it is about a finding.
type Event struct {
	At                      time.Time
	Text, Finding, Severity string
}

// Timeline returns when the findings of a session's tree began and last showed, and when each member last moved.
func (v *View) Timeline(s finding.Session) (events []Event) {
	for _, f := range v.findingsBelow(s) {
		events = append(events, Event{f.FirstSeen, phrase.Line(f.Title), f.ID, f.Severity.String()})
		if f.LastSeen.After(f.FirstSeen) {
			text := "Last seen, of " + phrase.Count(f.Count, "time") + ": " + strings.ToLower(f.Label())
			events = append(events, Event{f.LastSeen, text, f.ID, f.Severity.String()})
		}
	}
	for _, m := range v.Trees.Members(s)[1:] {
		events = append(events, Event{At: m.LastActive, Text: phrase.Join(" ", "Sub-agent", sessionTitle(m), "last moved, and is", string(m.State))})
	}
	events = append(events, Event{At: s.LastActive, Text: phrase.Join(": ", "Last activity", phrase.Line(s.Activity))})
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events
}
