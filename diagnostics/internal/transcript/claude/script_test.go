package claude

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	ownID   = "11111111-1111-4111-8111-111111111111"
	otherID = "22222222-2222-4222-8222-222222222222"
	// lostLine stands for a line that could not be read.
	lostLine = ""
)

var epoch = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// script writes a transcript. Each record hangs from the one before, unless from says otherwise.
type script struct {
	lines   []string
	last    string
	elapsed time.Duration
}

func (s *script) add(fields string, args ...any) *script {
	id, parent := fmt.Sprint("u", len(s.lines)+1), "null"
	if s.last != "" {
		parent = fmt.Sprintf("%q", s.last)
	}
	s.elapsed += time.Second
	s.last = id
	return s.raw(fmt.Sprintf(`{"parentUuid":%s,%s,"uuid":%q,"timestamp":%q}`, parent, fmt.Sprintf(fields, args...), id, epoch.Add(s.elapsed).Format(time.RFC3339)))
}

func (s *script) raw(lines ...string) *script { s.lines = append(s.lines, lines...); return s }

func (s *script) from(parent string) *script { s.last = parent; return s }

func (s *script) anHourLater() *script { s.elapsed += time.Hour; return s }

// with adds fields to the last record.
func (s *script) with(fields string) *script {
	s.lines[len(s.lines)-1] = "{" + fields + "," + s.lines[len(s.lines)-1][1:]
	return s
}

func (s *script) user(text string) *script {
	return s.add(`"type":"user","message":{"content":%q}`, text)
}

func (s *script) block(id, stop, block string) *script {
	return s.add(`"type":"assistant","message":{"id":%q,"stop_reason":%s,"content":[%s]}`, id, stop, block)
}

func (s *script) answer() *script {
	return s.block(fmt.Sprint("m", len(s.lines)), `"end_turn"`, `{"type":"text","text":"Done."}`)
}

func (s *script) call(name, input string) *script {
	return s.block(fmt.Sprint("m", len(s.lines)), `"tool_use"`, fmt.Sprintf(`{"type":"tool_use","id":"c","name":%q,"input":%s}`, name, input))
}

func (s *script) result(failed bool, text string) *script {
	return s.add(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","is_error":%t,"content":%q}]}`, failed, text)
}

func (s *script) synthetic(text string) *script {
	return s.add(`"type":"assistant","message":{"model":"<synthetic>","content":[{"type":"text","text":%q}]}`, text)
}

func (s *script) progress(data string) *script { return s.add(`"type":"progress","data":%s`, data) }

func (s *script) compact() *script {
	return s.from("").add(`"type":"system","subtype":"compact_boundary","compactMetadata":{"trigger":"auto"}`)
}

func (s *script) turns(n int) *script {
	for range n {
		s.user("Go on").answer()
	}
	return s
}

func begin() *script { return &script{} }

// read returns the events, and the saved state at the end. With restart, each record is a cycle of its own.
func (s *script) read(t testing.TB, path string, restart bool) (events []transcript.Event, saved []byte) {
	r := newReader(path)
	for i, line := range s.lines {
		if line == lostLine {
			r.(*reader).Damaged()
		} else {
			r.Read(jsonview.Loose(line), func(e transcript.Event) { events = append(events, e) })
		}
		if restart || i == len(s.lines)-1 {
			var err error
			saved, err = json.Marshal(r)
			require.NoError(t, err)
			r = newReader(path)
			require.NoError(t, json.Unmarshal(saved, r))
		}
	}
	return events, saved
}

// events also proves that cutting the script into cycles changes nothing.
func (s *script) events(t *testing.T, path string) []transcript.Event {
	whole, _ := s.read(t, path, false)
	cut, _ := s.read(t, path, true)
	require.Equal(t, whole, cut)
	return whole
}

func only(kind transcript.Type, events []transcript.Event) (kept []transcript.Event) {
	for _, e := range events {
		if e.Type == kind {
			kept = append(kept, e)
		}
	}
	return kept
}

// outline names the events that move a turn.
func outline(events []transcript.Event) string {
	names := map[transcript.Type]string{
		transcript.Request: "request", transcript.Reply: "reply", transcript.CallStart: "call", transcript.TurnEnd: "end",
		transcript.Abort: "abort", transcript.Failure: "failure", transcript.Retry: "retry", transcript.Compaction: "compaction",
		transcript.Resume: "resume", transcript.Shutdown: "shutdown", transcript.Progress: "progress",
		transcript.ChildStart: "child", transcript.ChildEnd: "child-end",
	}
	var words []string
	for _, e := range events {
		word := names[e.Type]
		switch {
		case e.Type == transcript.Prompt:
			word = []string{"prompt", "steering", "automatic", "notice"}[e.Origin]
		case e.Type == transcript.CallEnd:
			word = []string{"ok", "failed", "interrupted", "refused"}[e.Outcome]
		case e.Type == transcript.ChildStart, e.Type == transcript.ChildEnd:
			word += ":" + e.ID
		case e.Status != 0:
			word += fmt.Sprint(":", e.Status)
		case e.More:
			word += "+"
		}
		if e.Thread != "" && word != "" {
			word += "@" + e.Thread
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
