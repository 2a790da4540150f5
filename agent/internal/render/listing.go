package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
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

// listing is what the list of sessions says, in order.
type listing struct {
	verdict string
	fleet   []note
	groups  []group
	notes   []note
	closing []string
}

type group struct {
	heading string
	rows    []row
}

// row is a session, or at a depth above 0 a sub-agent.
type row struct {
	depth                                int
	id, state, age, health, tokens, name string
	remarks                              []string
}

// lister picks the trees for one listing.
type lister struct {
	triage
	hints
	rep *report.Report
	sel Selection
	// The roots that were picked: those that need a person, today's others, and the long inactive.
	needy, others, old []finding.Session
}

func listerOf(rep *report.Report, sel Selection, opt Options) lister {
	t := triageOf(rep)
	l := lister{triage: t, hints: hintsFor(rep, t.sessions, opt), rep: rep, sel: sel}
	for _, n := range t.needs {
		if sel.Matches(n.Session) {
			l.needy = append(l.needy, n.Session)
		}
	}
	for _, s := range t.sessions.roots {
		switch {
		case !sel.Matches(s) || l.need(s) != nil:
		case t.today(s):
			l.others = append(l.others, s)
		default:
			l.old = append(l.old, s)
		}
	}
	order := []finding.SessionState{finding.Stalled, finding.Died, finding.Working, finding.Idle, finding.Ended}
	slices.SortStableFunc(l.others, func(a, b finding.Session) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	return l
}

func (l lister) need(s finding.Session) *need {
	if i := slices.IndexFunc(l.needs, func(n need) bool { return n.ID == s.ID }); i >= 0 {
		return &l.needs[i]
	}
	return nil
}

// members returns every session in the picked trees, folded or not.
func (l lister) members() []finding.Session {
	members := []finding.Session{}
	for _, root := range slices.Concat(l.needy, l.others, l.old) {
		members = append(members, l.sessions.tree(root)...)
	}
	return members
}

func (l lister) listing() listing {
	if len(l.sessions.roots) == 0 {
		next := note{label: "NEXT", text: "This command lists the sessions that earlier scans found. Run one:", command: l.own("scan")}
		notes := append(l.unread(), next)
		if l.fleet.othersToo() {
			notes = append(l.unread(), note{label: "NOTE", text: "A host shares the sessions that moved in the last day, and those that an open finding names."})
		}
		return listing{verdict: l.fleet.verdict("no sessions are known."), fleet: l.fleet.notes(), notes: notes, closing: filled(lastRuns(l.rep))}
	}
	groups := []group{l.group("Needs you", l.needy), l.group("Active in the last 24 hours", l.others)}
	if l.sel.All {
		groups = append(groups, l.group("Older", l.old))
	}
	return listing{
		verdict: l.fleet.verdict(l.verdict()),
		fleet:   l.fleet.notes(),
		groups:  slices.DeleteFunc(groups, func(g group) bool { return len(g.rows) == 0 }),
		notes:   slices.Concat(l.leftOut(), l.unread(), resumeNotes(l.members())),
		closing: filled(lastRuns(l.rep)),
	}
}

func (l lister) verdict() string {
	today, needy := len(l.needy)+len(l.others), len(l.needy)
	switch {
	case today+len(l.old) == 0:
		return "no session matches."
	case today == 0:
		return counted(len(l.old), "session") + ", none active in the last 24 hours."
	case needy == 0:
		return counted(today, "recent session") + ", none needs you."
	case needy == 1:
		return counted(today, "recent session") + ", 1 needs you."
	}
	return fmt.Sprintf("%s, %d need you.", counted(today, "recent session"), needy)
}

func (l lister) group(heading string, roots []finding.Session) group {
	g := group{heading: heading}
	for _, root := range roots {
		g.rows = append(g.rows, l.rows(root, 0)...)
	}
	return g
}

func (l lister) folded(child finding.Session) bool { return child.State == finding.Ended && !l.sel.All }

func (l lister) rows(s finding.Session, depth int) []row {
	tokens := treeTokens(l.sessions.tree(s))
	r := row{
		depth: depth, id: l.sessionID(s), state: string(s.State), age: strings.TrimSuffix(ago(l.now, s.LastActive), " ago"),
		health: fmt.Sprint(s.Health.Score), tokens: compact(tokens.Input + tokens.Output), name: sessionName(s), remarks: l.remarks(s),
	}
	if r.age == "just now" || strings.HasPrefix(r.age, "at ") {
		r.age = "now"
	}
	if depth > 0 {
		r.name = cmp.Or(sessionTitle(s), "sub-agent")
	}
	rows := []row{r}
	for _, child := range l.sessions.children[s.ID] {
		if !l.folded(child) {
			rows = append(rows, l.rows(child, depth+1)...)
		}
	}
	return rows
}

// remarks says why a session needs a person, and what is amiss with it or below it.
func (l lister) remarks(s finding.Session) []string {
	var remarks []string
	if n := l.need(s); n != nil {
		for _, f := range n.findings {
			remarks = append(remarks, f.Label()+" · "+flat(f.Title))
		}
		remarks = append(remarks, waiting(s))
	}
	if s.Health.Status == finding.Strained || s.Health.Status == finding.Degraded {
		remarks = append(remarks, joined(": ", "Health "+string(s.Health.Status), risks(s))+".")
	}
	if s.Health.ShouldCheckpoint && l.need(s) == nil {
		remarks = append(remarks, "A checkpoint is due.")
	}
	if s.Below.Failures > 0 {
		remarks = append(remarks, fmt.Sprintf("Its %s failed %s.", counted(s.Below.Sessions, "sub-agent"), counted(s.Below.Failures, "call")))
	}
	if s.Partial {
		remarks = append(remarks, "Read from the middle, so its counts are too low.")
	}
	return filled(remarks...)
}

// leftOut counts what was folded or filtered, each with the way to see it.
func (l lister) leftOut() (notes []note) {
	var closed int
	for _, root := range slices.Concat(l.needy, l.others) {
		closed += len(l.sessions.tree(root)) - len(l.rows(root, 0))
	}
	var folded []string
	if len(l.old) > 0 && !l.sel.All {
		folded = append(folded, counted(len(l.old), "session")+" inactive for over 24 hours")
	}
	if closed > 0 {
		folded = append(folded, counted(closed, "closed sub-agent"))
	}
	flags := joined(" ", l.sel.Flags...)
	if folded != nil {
		notes = append(notes, note{label: "FOLDED", text: strings.Join(folded, ", and ") + ".", command: l.own("sessions --all", flags)})
	}
	if n := len(l.sessions.roots) - len(l.needy) - len(l.others) - len(l.old); n > 0 {
		notes = append(notes, note{label: "FILTERED", text: fmt.Sprintf("%s left out by %s.", counted(n, "session"), flags)})
	}
	return notes
}

func (l lister) unread() []note {
	n := 0
	for _, source := range l.rep.Sources {
		if !source.Error.IsZero() || len(source.Skipped) > 0 {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	text := fmt.Sprintf("The last scan left %s unread, wholly or in part. The report says why, and what reads them:", counted(n, "source"))
	return []note{{label: "NOT READ", text: text, command: l.own("report")}}
}

func treeTokens(members []finding.Session) (sum finding.Tokens) {
	for _, s := range members {
		sum.Input, sum.Cached, sum.Output = sum.Input+s.Tokens.Input, sum.Cached+s.Tokens.Cached, sum.Output+s.Tokens.Output
	}
	return sum
}

func risks(s finding.Session) string {
	names := make([]string, len(s.Health.Risks))
	for i, risk := range s.Health.Risks {
		names[i] = flat(risk)
	}
	return joined("; ", names...)
}
