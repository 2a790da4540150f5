package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxFullErrors is how many log errors get an entry. The rest get a line each, and a terminal shows maxRareErrors of those.
	maxFullErrors, maxRareErrors = 6, 10
	// maxRemarks bounds the calm sessions that are singled out.
	maxRemarks = 3
	// maxAssumptions bounds the distinct notes on how sources were read.
	maxAssumptions = 8
)

// Report returns the screen of scan and report.
func (v *View) Report() render.Document {
	w := v.newWriter()
	full, rare := v.splitItems()
	leading, later := v.Needs[:v.Leading()], v.Needs[v.Leading():]
	body := []render.Block{
		newList("Needs you", each(leading, w.needEntry), nil), w.itemList(full),
		newList(v.LaterNeedsHeading(), each(later, w.needEntry), nil), v.rareList(rare),
	}
	body = append(body, v.fixList(), v.briefList("Worth knowing", v.Minor))
	if v.opt.History {
		body = append(body, w.historyList())
	}
	isMuted := func(f report.Finding) bool { return f.Status == report.Muted }
	muted := slices.DeleteFunc(slices.Clone(v.Closed), func(f report.Finding) bool { return !isMuted(f) })
	resolved := slices.DeleteFunc(slices.Clone(v.Closed), isMuted)
	body = append(body, v.briefList("Muted", muted), v.briefList("Resolved", resolved))
	return render.Document{
		Title: v.fleet.verdict(v.verdict()),
		AsOf:  asOf(v.Now),
		Scope: v.fleet.notes(),
		Body:  append(body, Prompts(v.rep.Model)...),
		Notes: slices.Concat(w.calmNotes(), v.leftOutNotes(), assumedNotes(v.rep.Sources), unreadNotes(v.rep.Sources),
			unsentNotes(v.rep.Notifications), v.gettingStarted()),
		Closing: phrase.NonEmpty(v.modelLine(), v.fleet.lastRuns(v.rep.LastCycle, v.rep.LastWatch), v.opt.Remark),
	}
}

// LaterNeedsHeading stands above the sessions that need a person, and come after the critical things to fix.
func (v *View) LaterNeedsHeading() string {
	if v.Leading() > 0 {
		return "Also needs you"
	}
	return "Needs you"
}

// NeedEntries returns the report's entry for each of Needs, in the same order.
func (v *View) NeedEntries() []render.Entry { return each(v.Needs, v.newWriter().needEntry) }

func asOf(now time.Time) string { return "As of " + phrase.Stamp(now) + "." }

func (v *View) briefList(heading string, findings []report.Finding) render.List {
	return newList(heading, nil, each(findings, v.brief))
}

// splitItems sets the rarer log errors apart, so that a noisy log does not bury the rest. Each list keeps room for news.
func (v *View) splitItems() (full, rare []triage.Item) {
	isPlain := func(item triage.Item) bool {
		return item.Incident == nil && item.Kind == finding.LogError && item.Severity < finding.Critical
	}
	errors := v.WithRoomForNews(slices.DeleteFunc(slices.Clone(v.Items), func(item triage.Item) bool { return !isPlain(item) }), maxFullErrors)
	getsEntry := func(item triage.Item) bool {
		return !isPlain(item) || slices.ContainsFunc(errors[:min(len(errors), maxFullErrors)], func(e triage.Item) bool { return e.ID == item.ID })
	}
	for _, item := range v.WithRoomForNews(slices.DeleteFunc(slices.Clone(v.Items), func(item triage.Item) bool { return !getsEntry(item) }), MaxItems) {
		if len(full) >= MaxItems && isPlain(item) { // a terminal would show the rarer ones, and not this
			rare = append(rare, item)
		} else {
			full = append(full, item)
		}
	}
	return full, v.WithRoomForNews(append(rare, errors[min(len(errors), maxFullErrors):]...), maxRareErrors)
}

func (w entryWriter) itemList(items []triage.Item) render.List {
	entries := each(items, func(item triage.Item) render.Entry {
		if item.Incident == nil {
			return w.faultEntry(item.Finding)
		}
		e := w.incidentEntry(*item.Incident)
		e.Label = strings.ToUpper(strings.TrimPrefix(w.incidentName(item.Finding), "the "))
		return e
	})
	critical := triage.Critical(items[min(len(items), MaxItems):])
	return limited(newList("Fix once", entries, nil), MaxItems, phrase.If(critical > 0, phrase.Number(critical)+" of them critical"))
}

// rareList gives each of the rarer log errors a line.
func (v *View) rareList(rare []triage.Item) render.List {
	var lines, most int64
	for _, item := range rare[min(len(rare), maxRareErrors):] {
		lines += item.Count
		most = max(most, item.Count)
	}
	rest := phrase.Count(lines, "line") + " in all, none seen more than " + phrase.Count(most, "time")
	if most == 1 {
		rest = "each seen once"
	}
	briefs := each(rare, func(item triage.Item) render.Brief { return v.brief(item.Finding) })
	return limited(newList("Other errors", nil, briefs), maxRareErrors, rest)
}

func (w entryWriter) historyList() render.List {
	entries := each(w.PastIncidents, w.incidentEntry)
	var briefs []render.Brief
	for _, f := range w.LoneHistory() {
		if f.Severity == finding.Info {
			briefs = append(briefs, w.brief(f))
		} else {
			entries = append(entries, w.faultEntry(f))
		}
	}
	for _, s := range w.Abandoned {
		briefs = append(briefs, render.Brief{
			Label: "WAITING", Tone: render.Warning, Place: sessionPlace(s), Text: w.waitingFor(s),
			Age: phrase.Ago(w.Now, s.LastActive), Command: w.command("sessions", w.sessionID(s)),
		})
	}
	return newList("History", entries, briefs)
}

// calmNotes counts today's sessions that need nobody, and singles out those that soon may.
func (w entryWriter) calmNotes() render.Notes {
	notes := w.calmRemarks()
	if w.rep.Filtered != nil { // the filter may hide their findings, so they cannot be called fine
		return notes
	}
	if len(notes) > maxRemarks {
		text := fmt.Sprintf("And %d more like these.", len(notes)-maxRemarks)
		notes = append(notes[:maxRemarks], render.Note{Text: text, Command: w.command("sessions"), Page: "/sessions?sort=health"})
	}
	var parts []string
	for _, state := range []finding.SessionState{finding.Working, finding.Idle, finding.Ended} {
		n := countFunc(w.Calm, func(s finding.Session) bool { return s.State == state })
		if n > 0 && parts == nil {
			parts = append(parts, phrase.Count(n, "session")+" "+string(state))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state))
		}
	}
	if parts != nil {
		notes = slices.Insert(notes, 0, render.Note{Text: strings.Join(parts, ", ") + "."})
	}
	if len(notes) > 0 {
		notes[0].Label, notes[0].Tone = "FINE", render.Good
	}
	return notes
}

// calmRemarks names the calm sessions that are due a checkpoint, and then those that are degraded.
func (w entryWriter) calmRemarks() (notes render.Notes) {
	due := map[string]bool{}
	for _, f := range w.Checkpoints {
		s, command := w.Trees.RootsOf(f)[0], w.Command(f)
		due[s.ID] = true
		text := phrase.Join(" ", sessionPlace(s), "·", phrase.Sentence(f.Title), w.remedy(f), command.Lead)
		notes = append(notes, render.Note{Text: text, Command: command.Line})
	}
	for _, s := range w.Calm {
		if s.Health.Status == finding.Degraded && s.State != finding.Ended && !due[s.ID] {
			notes.Add("", phrase.Join(": ", SessionName(s)+" is degraded", risks(s))+".")
		}
	}
	return notes
}

// leftOutNotes counts what the report does not list, each with the command that does.
func (v *View) leftOutNotes() (notes render.Notes) {
	var filter string
	if v.rep.Filtered != nil {
		filter = phrase.Line(v.rep.Filtered.Flags)
	}
	old := phrase.Join(" and ", phrase.IfAny(v.historyCount(), "fault", ""), phrase.IfAny(len(v.Abandoned), "unanswered question", ""))
	if old != "" && !v.opt.History {
		notes = append(notes, v.historyNote(old, filter))
	}
	if hidden := v.rep.Filtered; v.filterHides() {
		what := phrase.Join(" and ", phrase.Count(hidden.Findings, "finding"), phrase.IfAny(hidden.Sessions, "session", ""))
		notes = append(notes, render.Note{Label: "FILTERED", Text: what + " left out by " + filter + ".", Command: v.command("report")})
	}
	if v.rep.Omitted != nil {
		text := phrase.Count(v.rep.Omitted.Sum(nil), "finding") + " beyond the worst " + phrase.Number(len(v.rep.Findings)) +
			". Narrow the report with --source, --kind, --severity or --since, or list them all:"
		command := v.command("report", "--format json", phrase.If(v.opt.Closed, "--closed"), filter)
		notes = append(notes, render.Note{Label: "NOT SHOWN", Text: text, Command: command})
	}
	if v.opt.Closed {
		for _, rule := range v.rep.MuteRules {
			notes.Add("MUTE RULE", MuteText(v.Now, rule))
		}
	} else if v.rep.Muted > 0 {
		notes = append(notes, v.mutedNote(v.rep.Muted, filter))
	}
	return notes
}

func (c *commands) historyNote(what, filter string) render.Note {
	text := what + " in sessions inactive for over 24 hours." + phrase.If(c.opt.Unsaved, " Add --history to list them.")
	return render.Note{Label: "HISTORY", Text: text, Command: c.command("report", "--history", filter), Page: "/findings"}
}

func (c *commands) mutedNote(n int, filter string) render.Note {
	return render.Note{Label: "MUTED", Text: phrase.Count(n, "finding") + " left out.", Command: c.command("report", "--closed", filter), Page: "/findings?status=muted"}
}

// assumedNotes says once each thing that was assumed in reading, and of which sources, the most widespread first.
func assumedNotes(sources []diagnostics.Reading) (notes render.Notes) {
	paths := map[string][]redact.Text{}
	for _, s := range sources {
		for _, note := range s.Notes {
			paths[phrase.Line(note)] = append(paths[phrase.Line(note)], s.Name())
		}
	}
	widestFirst := func(a, b string) int { return cmp.Or(len(paths[b])-len(paths[a]), cmp.Compare(a, b)) }
	texts := slices.SortedFunc(maps.Keys(paths), widestFirst)
	for _, text := range texts[:min(len(texts), maxAssumptions)] {
		where := phrase.Line(paths[text][0])
		if len(paths[text]) > 1 {
			where = phrase.Count(len(paths[text]), "log")
		}
		notes.Add("NOTE", where+": "+text)
	}
	notes.Add("", phrase.Around("And ", phrase.IfAny(len(texts)-maxAssumptions, "other note", ""), ", which --format json lists by source."))
	return notes
}

// unreadNotes names each source that failed, and then counts the skips by reason, the largest first.
func unreadNotes(sources []diagnostics.Reading) (notes render.Notes) {
	type tally struct {
		reason, lastPath, noun string
		sources                int
		bytes                  int64
	}
	tallies := map[string]tally{}
	for _, s := range sources {
		name, problem := phrase.Line(s.Name()), phrase.Line(s.Error)
		if problem != "" {
			text := phrase.If(!strings.Contains(problem, name), name+": ") + problem
			notes = append(notes, render.Note{Label: "UNREADABLE", Tone: render.Critical, Text: text})
		}
		for _, skip := range s.Skipped {
			t := tallies[phrase.Line(skip.Reason)]
			if t.sources == 0 || t.lastPath != name {
				t.sources++
			}
			if s.IsConfigured() { // a command or a probe is no file
				t.noun = "source"
			}
			t.reason, t.lastPath = phrase.Line(skip.Reason), name
			t.bytes += skip.Bytes
			tallies[t.reason] = t
		}
	}
	largestFirst := func(a, b tally) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.reason, b.reason)) }
	for _, t := range slices.SortedFunc(maps.Values(tallies), largestFirst) {
		what := t.lastPath
		if t.sources > 1 {
			what = phrase.Count(t.sources, cmp.Or(t.noun, "file"))
		}
		if t.bytes > 0 {
			what += " (" + humanize.IBytes(uint64(t.bytes)) + ")"
		}
		notes = append(notes, render.Note{Label: "NOT READ", Tone: render.Warning, Text: what + ": " + t.reason})
	}
	return notes
}

// unsentNotes names each notifier whose last try failed, or that has given something up.
func unsentNotes(notifiers []report.Notifier) (notes render.Notes) {
	for _, n := range notifiers {
		if !n.Error.IsZero() || n.Dropped > 0 {
			notes.Add("NOT SENT", n.Name+": "+phrase.Join(" ", phrase.Sentence(n.Error),
				phrase.IfAny(n.Waiting, "item", " kept for a retry."), phrase.IfAny(n.Dropped, "item", " given up.")))
		}
	}
	return notes
}

// gettingStarted says where snagwatch looked and what to do, when there was nothing to read.
func (v *View) gettingStarted() (notes render.Notes) {
	ours := func(s finding.Session) bool { return v.OtherHost(s.Host) == "" }
	switch {
	case v.empty() && v.fleet.hasNoHosts():
		return render.Notes{joinNote(v.opt)}
	case v.empty():
	case v.fleet.hasOthers() && v.rep.LastCycle != nil && v.rep.Filtered == nil && v.readNothing() && !slices.ContainsFunc(v.rep.Sessions, ours):
		notes.Add("THIS HOST", "It found nothing to read.")
	default:
		return nil
	}
	if v.rep.LastCycle == nil && !v.opt.Unsaved {
		return render.Notes{Next("This command shows what earlier scans found. Run one:", v.opt.Command("scan"))}
	}
	if len(v.rep.Searched) > 0 {
		notes = append(notes, render.Note{Label: "LOOKED IN", Paths: each(v.rep.Searched, phrase.Line)})
	}
	const advice = "Name a log file, folder or glob with `snagwatch scan PATH`, or under [sources] in the config that " +
		"`snagwatch init` writes. If your agents' data is in another home folder, pass --home DIR. " +
		"To see a report on recorded sessions:"
	return append(notes, Next(advice, "snagwatch demo"))
}

// lastRuns says how fresh a report is, given when a cycle and a watch last ran.
func (c coverage) lastRuns(cycle, watch *time.Time) string {
	var parts []string
	if cycle != nil && !cycle.Equal(c.now) && (watch == nil || cycle.After(*watch)) {
		parts = append(parts, c.lastScan+phrase.Ago(c.now, *cycle)+".")
	}
	if watch != nil && c.opt.Watched {
		parts = append(parts, c.lastWatch+phrase.Ago(c.now, *watch)+", and follows its sessions between runs.")
	} else if watch != nil {
		parts = append(parts, c.lastWatch+phrase.Ago(c.now, *watch)+".")
	}
	return strings.Join(parts, " ")
}
