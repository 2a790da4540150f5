package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// SessionText writes one session in full for a terminal.
func SessionText(w io.Writer, rep *report.Report, s finding.Session, opt Options) error {
	l, t := listerOfAll(rep, opt), newTerminal(opt)
	t.title(sessionName(s))
	t.footer(l.fleet.caveats(), nil)
	t.printf("\n")
	for _, fact := range l.facts(s) {
		t.paragraph(fact.name, fact.value)
	}
	t.footer(l.steps(s), filled(lastRuns(rep)))
	return t.flush(w)
}

// SessionMarkdown is [SessionText] as a document.
func SessionMarkdown(w io.Writer, rep *report.Report, s finding.Session, opt Options) error {
	l := listerOfAll(rep, opt)
	var d document
	d.printf("# snagwatch: %s\n", inert(sessionName(s)))
	d.notes(l.fleet.caveats())
	d.printf("\n")
	for _, fact := range l.facts(s) {
		d.item(fact.name, fact.value)
	}
	d.footer(l.steps(s), filled(lastRuns(rep)))
	return d.flush(w)
}

// SessionJSON writes a [report.Listing] of one session and all below it.
func SessionJSON(w io.Writer, rep *report.Report, s finding.Session, opt Options) error {
	l := listerOfAll(rep, opt)
	return l.writeJSON(w, l.sessions.tree(s))
}

func listerOfAll(rep *report.Report, opt Options) lister {
	return listerOf(rep, Selection{Matches: func(finding.Session) bool { return true }}, opt)
}

func (l lister) writeJSON(w io.Writer, members []finding.Session) error {
	out := report.Listing{Schema: report.Schema, Now: l.now, Sessions: members, NeedsYou: []string{}, Resumes: resumesByVersion(members), Fleet: l.rep.Fleet}
	for _, s := range members {
		if l.need(s) != nil {
			out.NeedsYou = append(out.NeedsYou, s.ID)
		}
	}
	return writeJSON(w, out)
}

func (l lister) facts(s finding.Session) []fact {
	list := []fact{
		{"Id", s.ID},
		{"Host", s.Host},
		{"Agent", joined(" ", s.Agent, flat(s.Version))},
		{"Started by", s.Parent},
		{"Folder", flat(s.Folder)},
		{"Title", flat(s.Title)},
		{"State", string(s.State)},
		{"Open call", flat(s.Activity)},
		{"Last active", moment(l.now, s.LastActive)},
		{"Health", fmt.Sprintf("%d of 100, %s", s.Health.Score, s.Health.Status)},
		{"Risks", risks(s)},
	}
	if fill := s.Health.ContextFill; fill > 0 {
		list = append(list, fact{"Context", fmt.Sprintf("%.0f%% full", fill*100)})
	}
	list = append(list, fact{"Work", workCounts(s.Health.Work)}, fact{"Tokens", tokenCounts(s.Tokens)})
	if s.Partial {
		list = append(list, fact{"Partial", "Its transcript was read from the middle, so these counts are too low."})
	}
	if s.Resumes != (finding.Resumes{}) {
		list = append(list, fact{"Resumes", resumeCounts(s.Resumes)})
	}
	return known(slices.Concat(list, l.subagentFacts(s), l.findingFacts(s)))
}

func workCounts(w finding.Work) string {
	return fmt.Sprintf("%s, %d failed; %s, %d repeated; searches: %d by name, %d by content; %s modified; %s",
		counted(w.Calls, "call"), w.Failures, counted(w.Reads, "read"), w.RepeatedReads, w.NameSearches, w.TextSearches,
		counted(w.FilesModified, "file"), counted(w.Compactions, "compaction"))
}

func tokenCounts(t finding.Tokens) string {
	return fmt.Sprintf("%s in (%s cached), %s out", humanize.Comma(t.Input), humanize.Comma(t.Cached), humanize.Comma(t.Output))
}

func (l lister) subagentFacts(s finding.Session) []fact {
	below := l.sessions.tree(s)[1:]
	if s.Below.Sessions == 0 && len(below) == 0 {
		return nil
	}
	list := []fact{{"Below it", fmt.Sprintf("%s made %s, %d failed; tokens: %s",
		counted(s.Below.Sessions, "sub-agent"), counted(s.Below.Calls, "call"), s.Below.Failures, tokenCounts(treeTokens(below)))}}
	for _, child := range below {
		list = append(list, fact{"Sub-agent", joined(", ", l.sessionID(child), string(child.State), sessionTitle(child))})
	}
	return list
}

// findingFacts lists the open findings of a session's tree, history included.
func (l lister) findingFacts(s finding.Session) (list []fact) {
	members := l.sessions.tree(s)
	inTree := func(id string) bool {
		return slices.ContainsFunc(members, func(member finding.Session) bool { return member.ID == id })
	}
	for _, f := range l.rep.Findings {
		if slices.ContainsFunc(f.Sessions, inTree) {
			f = l.share(f, l.sessions.root(s))
			text := []string{f.Label(), "·", flat(f.Title), bracketed(ago(l.now, f.LastSeen), "id "+l.findingID(f))}
			list = append(list, fact{"Finding", strings.Join(filled(text...), " ")})
		}
	}
	return list
}

// steps holds the commands that take a session's work up again. For a sub-agent they are those of its root.
func (l lister) steps(s finding.Session) (notes []note) {
	root := l.sessions.root(s)
	home := l.fleet.elsewhere(root.Host)
	there := func(text string) string {
		if home == "" {
			return text
		}
		return strings.TrimSuffix(text, ":") + ", run this on " + home + ":"
	}
	if !root.Command.IsZero() {
		text := "To go on with it:"
		if !root.State.Over() {
			text = "Only if it is not open elsewhere, since two processes must not write one session:"
		}
		notes = append(notes, note{label: "RESUME", text: there(text), command: flat(root.Command)})
	}
	text := "To write a note that a new session can start from:"
	if root.Health.ShouldCheckpoint {
		text = "A checkpoint is due. " + text
	}
	return append(notes, note{label: "HAND OVER", text: there(text), command: l.on(home, "checkpoint", l.sessionID(root))})
}
