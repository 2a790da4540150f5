package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Selection says which trees of sessions to list.
type Selection struct {
	// Matches picks a tree by its root. Flags are the ones that asked for that, quoted for a shell.
	Matches func(finding.Session) bool
	Flags   []string
	// All unfolds closed sub-agents and long-inactive sessions. JSON never folds them.
	All bool
}

// Listing is the trees of sessions that a selection picks.
type Listing struct {
	*View
	sel Selection
	// The roots: those that need a person, today's others, and the long inactive.
	needy, active, old []finding.Session
}

// Sessions picks trees of sessions.
func (v *View) Sessions(sel Selection) Listing {
	needy, active, old := v.Pick(sel.Matches)
	return Listing{v, sel, needy, active, old}
}

// Roots returns the roots that are not folded, in order.
func (l Listing) Roots() []finding.Session {
	if l.sel.All {
		return slices.Concat(l.needy, l.active, l.old)
	}
	return slices.Concat(l.needy, l.active)
}

// all returns every session of the listing, folded or not.
func (l Listing) all() []finding.Session {
	return l.Trees.Members(slices.Concat(l.needy, l.active, l.old)...)
}

// Title is the listing in one line.
func (l Listing) Title() string {
	recent := phrase.Count(len(l.needy)+len(l.active), "recent session")
	var title string
	switch {
	case len(l.Trees.Roots) == 0:
		title = "no sessions are known."
	case len(l.needy) > 0:
		title = recent + ", " + phrase.Plural(len(l.needy), "needs you.", "need you.")
	case len(l.active) > 0:
		title = recent + ", none needs you."
	default:
		title = cmp.Or(phrase.IfAny(len(l.old), "session", ", none active in the last 24 hours."), "no session matches.")
	}
	return l.fleet.verdict(title)
}

// Document returns the screen of the list of sessions.
func (l Listing) Document() render.Document {
	doc, shown := l.document()
	doc.Notes = append(l.notes(shown), resumeNotes(l.all())...)
	doc.Closing = phrase.NonEmpty(l.fleet.lastRuns(l.rep.LastCycle, l.rep.LastWatch))
	return doc
}

// LiveDocument is the list alone, for a screen that is redrawn. Of the notes it keeps only what was not read.
func (l Listing) LiveDocument() render.Document {
	doc, _ := l.document()
	doc.Notes = l.unreadNotes()
	if len(l.Trees.Roots) == 0 {
		doc.Title = l.fleet.verdict("no session has been active in the last 24 hours.")
	}
	return doc
}

// Freshness says whether a live view is live. watched says that a watch is running.
func (l Listing) Freshness(watched bool) string {
	if watched {
		return "A watch is keeping this up to date."
	}
	last := "nothing has been scanned"
	if l.rep.LastCycle != nil {
		last = "last scan " + phrase.Ago(l.Now, *l.rep.LastCycle)
	}
	return "No watch is running (" + last + "). Run `snagwatch watch`."
}

// document returns the title and the rows, and counts those.
func (l Listing) document() (doc render.Document, shown int) {
	tree := render.Tree{Header: render.TreeRow{ID: "ID", State: "STATE", Age: "AGE", Numbers: []string{"HEALTH", "TOKENS"}, Name: "SESSION"}}
	add := func(heading string, roots []finding.Session) {
		rows := each(l.members(roots, 0, !l.sel.All), l.row)
		shown += len(rows)
		if len(rows) > 0 {
			tree.Groups = append(tree.Groups, render.TreeGroup{Heading: heading, Rows: rows})
		}
	}
	add("Needs you", l.needy)
	add("Active in the last 24 hours", l.active)
	if l.sel.All {
		add("Older", l.old)
	}
	return render.Document{Title: l.Title(), AsOf: asOf(l.Now), Scope: l.fleet.notes(), Body: []render.Block{tree}}, shown
}

var healthWords = map[finding.HealthStatus]string{finding.Strained: "It is under strain", finding.Degraded: "It is degraded"}

var stateTones = map[finding.SessionState]render.Tone{
	finding.Working: render.Good, finding.Waiting: render.Warning, finding.Stalled: render.Warning, finding.Died: render.Critical,
}

func (v *View) row(m Member) render.TreeRow {
	name := SessionName(m.Session)
	if m.Depth > 0 {
		name = cmp.Or(sessionTitle(m.Session), "sub-agent")
	}
	var remarks []string
	if need := v.NeedOf(m.Session); need != nil {
		remarks = each(need.Findings, func(f report.Finding) string { return f.Label() + " · " + phrase.Line(f.Title) })
	}
	health := strconv.Itoa(m.Health.Score)
	if m.Blocked {
		health = "-"
	}
	return render.TreeRow{
		Depth: m.Depth, ID: v.sessionID(m.Session), State: string(m.State), Tone: stateTones[m.State], Name: name,
		Age: phrase.Age(v.Now, m.LastActive), Numbers: []string{health, cmp.Or(m.TreeTokens, "-")},
		Remarks: phrase.NonEmpty(slices.Concat(remarks, []string{m.Waiting}, m.Remarks)...),
	}
}

// notes counts what was folded, filtered or not read, each with the way to see it. shown counts the rows.
func (l Listing) notes(shown int) (notes render.Notes) {
	flags := strings.Join(l.sel.Flags, " ")
	if !l.sel.All {
		folded := phrase.Join(", and ", phrase.IfAny(len(l.old), "session", " inactive for over 24 hours"),
			phrase.IfAny(len(l.Trees.Members(l.Roots()...))-shown, "closed sub-agent", ""))
		if folded != "" {
			notes = append(notes, render.Note{Label: "FOLDED", Text: folded + ".", Command: l.command("sessions", "--all", flags)})
		}
	}
	notes.Add("FILTERED", phrase.IfAny(len(l.Trees.Roots)-len(l.needy)-len(l.active)-len(l.old), "session", " left out by "+flags+"."))
	notes = append(notes, l.unreadNotes()...)
	if len(l.Trees.Roots) == 0 && l.fleet.hasOthers() {
		notes.Add("NOTE", "A host shares the sessions that moved in the last day, and those that an open finding names.")
	} else if len(l.Trees.Roots) == 0 {
		notes = append(notes, Next("This command lists the sessions that earlier scans found. Run one:", l.command("scan")))
	}
	return notes
}

func (l Listing) unreadNotes() render.Notes {
	unread := countFunc(l.rep.Sources, func(s diagnostics.Reading) bool { return !s.Error.IsZero() || len(s.Skipped) > 0 })
	if unread == 0 {
		return nil
	}
	text := "The last scan left " + phrase.Count(unread, "source") + " unread, wholly or in part. The report says why, and what reads them:"
	return render.Notes{{Label: "NOT READ", Tone: render.Warning, Text: text, Command: l.command("report")}}
}

// Member is a session as a row of its tree.
type Member struct {
	finding.Session
	Depth    int
	NeedsYou bool
	// Faults are as [triage.Triage.FaultsOf] gives them. Blocked says that one of them holds the session up.
	Faults  []report.Finding
	Blocked bool
	// Waiting says what it wants of its person, if anything.
	Waiting string
	// Remarks say what else is amiss with it or below it.
	Remarks []string
	// TreeTokens is the rounded count of its tokens and its sub-agents', or empty if none were recorded.
	TreeTokens string
}

// Name is the session's title, or else its id.
func (m Member) Name() string { return cmp.Or(phrase.Line(m.Title), m.ID) }

// Place is the session's project, branch and agent.
func (m Member) Place() string { return phrase.Join(" · ", sessionPlace(m.Session), m.Agent) }

// Tree returns a session and all below it, each before its own sub-agents.
func (v *View) Tree(s finding.Session) []Member { return v.members([]finding.Session{s}, 0, false) }

// members walks the trees of sessions. With fold, it leaves out closed sub-agents and all below them.
func (v *View) members(sessions []finding.Session, depth int, fold bool) (list []Member) {
	for _, s := range sessions {
		if fold && depth > 0 && s.State == finding.Ended {
			continue
		}
		need, tokens := v.NeedOf(s), sumTokens(v.Trees.Members(s))
		list = append(list, Member{
			Session: s, Depth: depth, NeedsYou: need != nil, Faults: v.FaultsOf(s), Blocked: v.Blocker(s) != nil || s.State == finding.Stalled,
			Waiting: phrase.If(need != nil, phrase.Join(" ", v.waitingFor(s), phrase.Around("(tmux pane ", phrase.Line(s.Terminal.Pane), ")"))),
			Remarks: sessionRemarks(s, need), TreeTokens: phrase.Rounded(tokens.Input + tokens.Output),
		})
		list = append(list, v.members(v.Trees.Children[s.ID], depth+1, fold)...)
	}
	return list
}

func sessionRemarks(s finding.Session, need *triage.Need) (remarks []string) {
	if s.Health.Status == finding.Strained || s.Health.Status == finding.Degraded {
		remarks = append(remarks, phrase.Join(": ", healthWords[s.Health.Status], risks(s))+".")
	}
	if s.Health.ShouldCheckpoint && need == nil {
		remarks = append(remarks, "A checkpoint is due.")
	}
	if s.Below.Failures > 0 {
		remarks = append(remarks, "Its "+phrase.Count(s.Below.Sessions, "sub-agent")+" failed "+phrase.Count(s.Below.Failures, "call")+".")
	}
	return phrase.NonEmpty(append(remarks, phrase.If(s.Partial, "Read from the middle, so its counts are too low."))...)
}

// resumesByVersion sums resumes by agent and version. It leaves out the versions in which none met an open call.
func resumesByVersion(sessions []finding.Session) []report.VersionResumes {
	sums := []report.VersionResumes{}
	for _, s := range sessions {
		if s.Resumes == (finding.Resumes{}) {
			continue
		}
		i := slices.IndexFunc(sums, func(sum report.VersionResumes) bool { return sum.Agent == s.Agent && sum.Version == s.Version })
		if i < 0 {
			i = len(sums)
			sums = append(sums, report.VersionResumes{Agent: s.Agent, Version: s.Version})
		}
		sums[i].MetOpenCall += s.Resumes.MetOpenCall
		sums[i].Calls += s.Resumes.Calls
		sums[i].Lost += s.Resumes.Lost
	}
	slices.SortFunc(sums, func(a, b report.VersionResumes) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Version.String(), b.Version.String()))
	})
	return sums
}

func resumeCounts(r finding.Resumes) string {
	return fmt.Sprintf("%s met an open call; %d of %s lost.", phrase.Count(r.MetOpenCall, "resume"), r.Lost, phrase.Count(r.Calls, "call"))
}

func resumeNotes(sessions []finding.Session) (notes render.Notes) {
	sums := resumesByVersion(sessions)
	if len(sums) > 0 {
		notes.Add("RESUMES", "A lost call is one whose result never came. That does not show that the resume ended it.")
	} else if len(sessions) > 0 {
		notes.Add("RESUMES", "No resume met an open call.")
	}
	for _, sum := range sums {
		notes.Add("", sum.Agent+" "+cmp.Or(phrase.Line(sum.Version), "(version unknown)")+": "+resumeCounts(sum.Resumes))
	}
	return notes
}
