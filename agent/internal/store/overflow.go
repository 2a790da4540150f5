package store

import (
	"database/sql"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A source that has maxErrorFindings findings gets no further log.error, and one that has maxFindings no further one of
// any kind. The gap keeps noise from crowding out a crash.
const maxErrorFindings, maxFindings = 1000, 2000

// overflowID is the finding that counts what a source has no room for.
var overflowID = finding.ID(finding.LogError, "overflow", "")

// hasRoom reports whether a source has a finding already, or may have one more.
func (w *writer) hasRoom(source string, f finding.Finding) bool {
	var count int
	w.each(`
		SELECT iif(EXISTS (SELECT 1 FROM tallies WHERE source = $1 AND finding = $2), 0,
			(SELECT count(DISTINCT finding) FROM tallies WHERE source = $1))`,
		[]any{source, f.ID}, func(row *sql.Rows) error { return row.Scan(&count) })
	return count < maxErrorFindings || count < maxFindings && f.Kind != finding.LogError
}

func overflowed(f finding.Finding) finding.Finding {
	f.ID, f.Kind, f.Location, f.Command = overflowID, finding.LogError, nil, redact.Text{}
	f.Title = redact.Const("further faults, counted together because their source has too many distinct ones")
	f.Remedy = redact.Const("Add the messages that are noise to the source's ignore list. Room comes back as its old findings expire.")
	return f
}
