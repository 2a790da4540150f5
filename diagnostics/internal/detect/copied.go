package detect

// The history in a repaired copy has been judged and counted where it was first written. Its events only describe the
// session, and at its end the session is at rest, with nothing remembered against it. Damage, a broken chain and
// secrets are still looked for, since those are faults of the file; a secret has the key that it has in the original.

import (
	"bytes"
	"strings"
	"time"
	"unicode"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// markRoom is how near to a record's end a repair puts its keys. Only that much of every other line is searched.
const markRoom = 256

// copyMark is the key from its first capital on. A search for a rare first byte is ten times as fast.
var copyMark = []byte(strings.TrimLeftFunc(transcript.CopiedFrom, unicode.IsLower) + `"`)

// Replaces is the session of which another is the repaired copy.
type Replaces struct {
	ID string `json:"id"`
	// Until is when that session had last moved.
	Until time.Time `json:"until"`
}

// enterCopy is called before a line's records are read. It notes whether they are copied history.
func (t *Transcript) enterCopy(line []byte, records []jsonview.Value) {
	if len(records) == 0 {
		return
	}
	from := ""
	if bytes.Contains(line[max(len(line)-markRoom, 0):], copyMark) {
		from = transcript.SafeID(records[0].Get(transcript.CopiedFrom).Str())
	}
	if from != t.CopiedFrom && t.CopiedFrom != "" {
		t.endCopy()
	}
	t.CopiedFrom = from
}

// leaveCopy is called after a line of copied history.
func (t *Transcript) leaveCopy(record jsonview.Value) {
	original := transcript.SafeID(record.Get(transcript.RepairOf).Str())
	if original == "" {
		return
	}
	if main := t.Main(); original != main.ID { // a sub-agent keeps its id
		t.Replaces = Replaces{original, main.LastActive}
	}
	t.endCopy()
}

// creditCopy gives the events of copied history the keys that they have in the original.
func (t *Transcript) creditCopy() {
	if main := t.Main(); main.Author == "" || main.Author == main.ID {
		main.Author = t.CopiedFrom
	}
}

func (t *Transcript) endCopy() {
	for _, thread := range t.Threads {
		thread.Apply(&session.Step{Event: transcript.Event{Type: transcript.Shutdown, Time: t.now(), Copied: true}, Env: t.step.Env, Line: t.step.Line})
	}
	if main := t.Main(); main.Author == t.CopiedFrom {
		main.Author = ""
	}
	t.CopiedFrom = ""
}

// repairCommand returns the command that mends a session, or nothing if no copy of it could be resumed.
func repairCommand(r *redact.Redactor, format *transcript.Format, s *session.Summary, path string) redact.Text {
	if s.Parent != "" || !format.Repairs(path) {
		return redact.Text{}
	}
	return r.Text("snagwatch repair " + s.ID)
}
