package store

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A source that has maxErrorFindings open findings gets no further log.error unless it is critical, and one that has
// maxFindings no further one of any kind. The gap keeps noise from crowding out a crash.
const maxErrorFindings, maxFindings = 1000, 2000

// overflowID is the finding that counts what a source has no room for.
var overflowID = finding.ID(finding.LogError, "overflow", "")

// hasRoom reports whether a source has a finding already, or may have one more. Counting a source's findings for each
// new one would be quadratic, so a transaction counts again only when its running estimate comes to a limit,
// and a batch that has found its source full does not count again.
func (w *writer) hasRoom(source string, f finding.Finding) bool {
	if w.column(`SELECT finding FROM tallies WHERE source = $1 AND finding = $2 LIMIT 1`, source, f.ID) != nil {
		return true
	}
	fits := func(count int) bool {
		return count < maxErrorFindings || count < maxFindings && (f.Kind != finding.LogError || f.Severity == finding.Critical)
	}
	if !fits(w.counted) {
		return false
	}
	count, known := w.room[source]
	if !known || !fits(count) {
		count = w.unresolved(source)
		w.counted = count
	}
	if w.room == nil {
		w.room = map[string]int{}
	}
	w.room[source] = count + 1 // this finding, or the one for the overflow
	return fits(count)
}

// unresolved counts a source's findings. Those that are resolved are left out once that matters.
func (w *writer) unresolved(source string) int {
	ids := w.column(`SELECT DISTINCT finding FROM tallies WHERE source = $1`, source)
	resolved := 0
	if len(ids) >= maxErrorFindings && w.err == nil {
		resolved, w.err = w.resolved(w.ctx, ids)
	}
	return len(ids) - resolved
}

// overflowed keeps a critical fault's title as a value, so that it is still told and shown.
func overflowed(f finding.Finding) finding.Finding {
	f.Slots = nil
	if f.Severity == finding.Critical {
		f.AddWords(finding.Word{Slot: finding.MessageSlot, Text: f.Title})
	}
	f.ID, f.Kind, f.Location, f.Trace, f.Command = overflowID, finding.LogError, nil, nil, redact.Text{}
	f.Title = redact.Const("further faults, counted together because their source has too many distinct ones")
	f.Remedy = redact.Const("Add the messages that are noise to the source's ignore list. Room comes back as its findings are resolved.")
	return f
}
