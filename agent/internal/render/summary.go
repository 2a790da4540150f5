package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// verdict is the report in one line. It calls all well only if everything was read and nothing was found.
func (o outliner) verdict() string { return o.fleet.verdict(o.standing()) }

func (o outliner) standing() string {
	history := o.historyCount()
	var failed, skipped int
	for _, s := range o.rep.Sources {
		if !s.Error.IsZero() {
			failed++
		} else if len(s.Skipped) > 0 {
			skipped++
		}
	}
	trouble, blind := joined(" ", o.needyCount(), o.incidentCount(), faultCount(o.faults), o.beyondCount(), awaiting(o.rep.Fixes), branchTrouble(o.rep.Branch)), ""
	if failed > 0 {
		blind = counted(failed, "source") + " could not be read."
	}
	silences := slices.DeleteFunc(slices.Clone(o.faults), func(f report.Finding) bool { return f.Kind != finding.FleetSilent })
	blind = joined(" ", blind, o.fleet.blind(len(silences)))
	switch {
	case o.rep.Filtered != nil && o.rep.Filtered.Findings+o.rep.Filtered.Sessions > 0:
		return o.filteredVerdict(trouble, blind)
	case trouble != "":
		return joined(" ", trouble, blind)
	case o.empty() && o.fleet.deserted():
		return noHosts
	case o.empty() && o.rep.LastCycle == nil && !o.opt.Unsaved:
		return "nothing has been scanned yet."
	case o.empty():
		return "found nothing to read."
	case failed > 0 && failed == len(o.rep.Sources)+o.rep.Dormant && !o.fleet.othersToo(), blind != "" && failed == 0 && o.fleet.only() != "":
		return blind
	case blind != "":
		return blind + " Nothing in the rest needs you."
	case history > 0 && o.opt.History:
		return fmt.Sprintf("nothing needs you now. %s in older sessions.", counted(history, "fault"))
	case skipped > 0:
		return fmt.Sprintf("nothing that was read needs you. %s not read in full.", counted(skipped, "source"))
	case o.fleet.cutOff():
		return "nothing on it needs you."
	case len(o.rep.Findings)+o.rep.Muted+len(o.rep.Fixes) > 0:
		return "nothing needs you now."
	}
	return "all is well."
}

// empty reports whether there was nothing to read.
func (o outliner) empty() bool {
	if left := o.rep.Filtered; left != nil && left.Findings+left.Sessions > 0 {
		return false
	}
	return len(o.rep.Sessions)+len(o.rep.Findings)+o.rep.Muted == 0 && o.readNothing() && !o.fleet.othersToo()
}

// readNothing is about this host's last cycle. A path that was passed over, such as a glob that matches no file, has no
// format and no bytes.
func (o outliner) readNothing() bool {
	something := func(s diagnostics.Reading) bool {
		return s.Format != "" || !s.Error.IsZero() || len(s.Skipped) == 0 ||
			slices.ContainsFunc(s.Skipped, func(skip diagnostics.Skip) bool { return skip.Bytes > 0 })
	}
	return o.rep.Dormant == 0 && !slices.ContainsFunc(o.rep.Sources, something)
}

func (o outliner) needyCount() string {
	n, verb := len(o.needs), "need"
	if n == 0 {
		return ""
	}
	if n == 1 {
		verb = "needs"
	}
	if total := n + len(o.calm); total > n && o.rep.Filtered == nil {
		return fmt.Sprintf("%d of %d sessions %s you.", n, total, verb)
	}
	return fmt.Sprintf("%s %s you.", counted(n, "session"), verb)
}

func faultCount(faults []report.Finding) string {
	var keys, others, critical int
	for _, f := range faults {
		if f.Kind == finding.FleetSilent { // the verdict counts those as hosts
			continue
		}
		if f.Kind == finding.TranscriptSecret {
			keys++
			continue
		}
		if others++; f.Severity == finding.Critical {
			critical++
		}
	}
	var rotate string
	if keys > 0 {
		rotate = counted(keys, "key") + " to rotate."
	}
	switch {
	case others == 0:
		return rotate
	case critical == 0:
		return joined(" ", rotate, counted(others, "fault")+" to fix.")
	case critical == others:
		return joined(" ", rotate, counted(critical, "critical fault")+" to fix.")
	}
	return joined(" ", rotate, fmt.Sprintf("%s to fix, %d critical.", counted(others, "fault"), critical))
}

// gettingStarted says where snagwatch looked and what to do, when there was nothing to read.
func (o outliner) gettingStarted() (notes []note) {
	ours := func(s finding.Session) bool { return o.fleet.elsewhere(s.Host) == "" }
	switch {
	case o.empty() && o.fleet.deserted():
		return []note{joinNote(o.opt)}
	case o.empty():
	case o.fleet.othersToo() && o.rep.LastCycle != nil && o.rep.Filtered == nil && o.readNothing() && !slices.ContainsFunc(o.rep.Sessions, ours):
		notes = []note{{label: "THIS HOST", text: "It found nothing to read."}}
	default:
		return nil
	}
	if o.rep.LastCycle == nil && !o.opt.Unsaved {
		return []note{{label: "NEXT", text: "This command shows what earlier scans found. Run one:", command: o.opt.Command("scan")}}
	}
	if len(o.rep.Searched) > 0 {
		looked := note{label: "LOOKED IN"}
		for _, place := range o.rep.Searched {
			looked.list = append(looked.list, flat(place))
		}
		notes = append(notes, looked)
	}
	return append(notes, note{
		label: "NEXT",
		text: "Name a log file, folder or glob with `snagwatch scan PATH`, or under [sources] in the config that " +
			"`snagwatch init` writes. If your agents' data is in another home folder, pass --home DIR. To see a report on recorded sessions:",
		command: "snagwatch demo",
	})
}

// unread names each source that failed, and then counts the skips by reason, the largest first.
func unread(sources []diagnostics.Reading) (notes []note) {
	type tally struct {
		reason, path string
		files        int
		bytes        int64
		notFiles     bool
	}
	tallies := map[string]tally{}
	for _, s := range sources {
		path := flat(s.Path)
		if problem := flat(s.Error); strings.Contains(problem, path) && problem != "" {
			notes = append(notes, note{label: "UNREADABLE", text: problem})
		} else if problem != "" {
			notes = append(notes, note{label: "UNREADABLE", text: path + ": " + problem})
		}
		for _, skip := range s.Skipped {
			t := tallies[flat(skip.Reason)]
			if t.files == 0 || t.path != path {
				t.files++
			}
			t.reason, t.path, t.bytes = flat(skip.Reason), path, t.bytes+skip.Bytes
			t.notFiles = t.notFiles || strings.HasPrefix(path, "command:") || strings.HasPrefix(path, "probe:")
			tallies[t.reason] = t
		}
	}
	largestFirst := func(a, b tally) int { return cmp.Or(cmp.Compare(b.bytes, a.bytes), cmp.Compare(a.reason, b.reason)) }
	for _, t := range slices.SortedFunc(maps.Values(tallies), largestFirst) {
		what := t.path
		if t.files > 1 && t.notFiles {
			what = counted(t.files, "source")
		} else if t.files > 1 {
			what = counted(t.files, "file")
		}
		if t.bytes > 0 {
			what += " (" + humanize.IBytes(uint64(t.bytes)) + ")"
		}
		notes = append(notes, note{label: "NOT READ", text: what + ": " + t.reason})
	}
	return notes
}

func (o outliner) model() string {
	m := o.rep.Model
	name := "Model (" + flat(m.Name) + ")"
	reachesOut := slices.ContainsFunc(o.rep.Sources, diagnostics.Reading.IsConfigured)
	switch {
	case o.opt.DryRun && m.Name.IsZero():
		return "Dry run: nothing was saved. Model off."
	case o.opt.DryRun && reachesOut:
		return joined(" ", fmt.Sprintf("Dry run: nothing was saved. %s would get %s.", name, counted(len(m.Prompts), "prompt")), sentence(flat(m.Error)))
	case o.opt.DryRun:
		return joined(" ", fmt.Sprintf("Dry run: nothing was saved or sent. %s would get %s.", name, counted(len(m.Prompts), "prompt")), sentence(flat(m.Error)))
	case m.Name.IsZero() && o.rep.Fleet != nil && o.rep.LastCycle == nil: // the report holds no cycle of this host's
		return ""
	case m.Name.IsZero() && (o.rep.Fleet != nil || !o.opt.Joined.IsZero()):
		return "Model off on this host."
	case m.Name.IsZero() && slices.ContainsFunc(o.rep.Findings, func(f report.Finding) bool { return f.Analysis != nil }):
		return "Model off. The explanations are from earlier cycles."
	case m.Name.IsZero() && (reachesOut || o.rep.Branch != (report.Branch{}) || len(o.rep.Notifications) > 0): // a sync or a notifier talks to a server
		return "Model off."
	case m.Name.IsZero():
		return "Model off. Nothing left this machine."
	}
	if m.Error.IsZero() {
		return usage(m)
	}
	return usage(m) + " An explanation is missing: " + sentence(flat(m.Error))
}

// lastRuns says how fresh the report is.
func lastRuns(rep *report.Report) string {
	var scan, watch string
	scanned, watched := "Last scanned ", "Watch last ran "
	if rep.Fleet != nil {
		scanned, watched = "This host last scanned ", "Watch last ran on this host "
	}
	cycle := rep.LastCycle
	if t := rep.LastWatch; t != nil {
		watch = watched + ago(rep.Now, *t) + "."
		if cycle != nil && !cycle.After(*t) {
			cycle = nil
		}
	}
	if cycle != nil && !cycle.Equal(rep.Now) {
		scan = scanned + ago(rep.Now, *cycle) + "."
	}
	return joined(" ", scan, watch)
}
