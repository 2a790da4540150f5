package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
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
	if f := v.Blocker(s); f != nil {
		facts.AddTextOnly("Fault", f.Label()+" · "+phrase.Line(f.Title))
	}
	facts.AddTextOnly("Last request", phrase.If(s.Requests.Last != s.Title, phrase.Line(s.Requests.Last)))
	facts.AddTextOnly("Waiting", v.waitingFor(s))
	facts.Add("Tmux pane", phrase.Line(s.Terminal.Pane))
	facts.Add("Open call", phrase.Line(s.Activity))
	facts.Add("Last active", phrase.Moment(v.Now, s.LastActive))
	facts.AddTextOnly("Health", v.healthText(s))
	facts.AddTextOnly("Risks", risks(s))
	facts.Add("Context", phrase.If(s.Health.ContextFill > 0, fmt.Sprintf("%.0f%% full", s.Health.ContextFill*100)))
	w := s.Health.Work
	facts.Add("Work", phrase.Join(", ",
		phrase.Count(w.Calls, "call")+phrase.If(w.Failures > 0, fmt.Sprintf(" (%d failed)", w.Failures)),
		phrase.IfAny(w.Reads, "read", phrase.If(w.RepeatedReads > 0, fmt.Sprintf(" (%d repeated)", w.RepeatedReads))),
		phrase.If(w.NameSearches > 0, phrase.Plural(w.NameSearches, "search by name", "searches by name")),
		phrase.If(w.TextSearches > 0, phrase.Plural(w.TextSearches, "search by content", "searches by content")),
		phrase.IfAny(w.FilesModified, "file", " modified"), phrase.IfAny(w.Compactions, "compaction", "")))
	facts.Add("Tokens", tokenCounts(s.Tokens))
	facts.Add("Partial", phrase.If(s.Partial, "Its transcript was read from the middle, so these counts are too low."))
	facts.Add("Resumes", phrase.If(s.Resumes != finding.Resumes{}, resumeCounts(s.Resumes)))
	return facts
}

// healthText does not call a session healthy while a fault holds it up, as the score is only about its context and calls.
func (v *View) healthText(s finding.Session) string {
	if v.Blocker(s) != nil {
		return fmt.Sprintf("Its fault holds it up. Its score is %d of 100.", s.Health.Score)
	}
	return fmt.Sprintf("%d of 100, %s", s.Health.Score, s.Health.Status)
}

// treeFacts lists a session's sub-agents, and the findings of them all.
func (v *View) treeFacts(s finding.Session) (facts render.Notes) {
	below := v.Trees.Members(s)[1:]
	if s.Below.Sessions > 0 || len(below) > 0 {
		facts.Add("Sub-agents", fmt.Sprintf("%s made %s, %d failed; tokens: %s", phrase.Count(s.Below.Sessions, "sub-agent"),
			phrase.Count(s.Below.Calls, "call"), s.Below.Failures, tokenCounts(sumTokens(below))))
	}
	for _, child := range below {
		facts.AddTextOnly("Sub-agent", phrase.Join(", ", v.sessionID(child), string(child.State), sessionTitle(child)))
	}
	for _, f := range v.findingsBelow(s) {
		details := phrase.Brackets(phrase.If(!f.Open(), string(f.Status)), phrase.Ago(v.Now, f.LastSeen), "id "+v.findingID(f.ID))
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

// sessionSteps gives the commands that take a root session's work up again. It offers no resume that would not help.
func (v *View) sessionSteps(root finding.Session) (notes render.Notes) {
	host := v.OtherHost(root.Host)
	where := phrase.Around(", run this on ", host, "") + ":"
	resume := phrase.Line(root.Command)
	if f := v.Blocker(root); f != nil {
		step := v.firstStep(*f, root)
		notes = append(notes, Next(phrase.Join(" ", phrase.Line(f.Remedy), step.Lead), step.Line))
		if step.Line != "" || f.Kind == finding.SessionWedged {
			resume = ""
		}
	} else if triage.Waits(root) && !root.State.Over() {
		notes = append(notes, Next("Answer it in the terminal where it is open"+phrase.Around(", tmux pane ", phrase.Line(root.Terminal.Pane), "")+".", ""))
	}
	if resume != "" {
		text := "To go on with it"
		if !root.State.Over() {
			text = "If it is still open, close it first, since two processes must not write one session. To resume it"
		}
		notes = append(notes, render.Note{Label: "RESUME", Text: text + where, Command: resume})
	}
	text := phrase.If(root.Health.ShouldCheckpoint, "A checkpoint is due. ") + "To write a note that a new session can start from"
	return append(notes, render.Note{Label: "HAND OVER", Text: text + where, Command: v.commandOn(host, "checkpoint", v.sessionID(root)), TextOnly: host == ""})
}
