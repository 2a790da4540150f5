// Package logs reads plain logs.
//
// log.error: lines of level error or worse. Key: the message, with each word that holds a digit blanked.
//
// Look-alike: the word "error" in the message of a line of another level.
package logs

import (
	"regexp"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/crash"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// State is what is kept about a log between cycles.
type State struct {
	// Clock is the time of the newest line that had one.
	Clock time.Time    `json:"clock,omitzero"`
	Trace *crash.Trace `json:"trace,omitempty"`
	// Held is the last error line. It is counted for now, and taken back if it turns out to introduce a crash.
	Held *heldError `json:"held,omitempty"`
}

type heldError struct {
	Finding finding.Finding `json:"finding"`
	Shown   bool            `json:"shown,omitempty"`
}

func (h *heldError) key() string {
	return redact.Sprintf("%s@%d", h.Finding.Evidence[0].Path, h.Finding.Evidence[0].Offset).String()
}

// Line folds the next line.
func (s *State) Line(env *fold.Env, line tail.Line) {
	head := parseHeader(line.Text)
	if s.Trace != nil {
		if head.at.IsZero() && head.level == noLevel && s.Trace.Take(env, line) {
			return
		}
		s.Trace.End(env)
		s.release(env, !s.Trace.Real())
		s.Trace = nil
	}
	if !head.at.IsZero() {
		s.Clock = head.at.UTC()
	}
	at := s.Clock
	if at.IsZero() {
		at = env.Modified
	}
	s.Trace = crash.Begin(env, line, at)
	if s.Trace == nil || head.level != noLevel {
		s.release(env, true)
	}
	if head.level == errorLevel {
		s.Held = &heldError{Finding: errorFinding(env, line, head.message, at)}
	}
}

// release counts the held error for good, or drops it.
func (s *State) release(env *fold.Env, counts bool) {
	if s.Held == nil {
		return
	}
	if s.Held.Shown {
		env.Retract(s.Held.Finding.ID, s.Held.key())
	}
	if counts {
		env.Add(s.Held.Finding)
	}
	s.Held = nil
}

// Flush counts what later lines may still change.
func (s *State) Flush(env *fold.Env) error {
	if s.Trace != nil {
		if s.Trace.Show(env); s.Trace.Real() {
			s.release(env, false)
		}
	}
	if s.Held != nil && !s.Held.Shown {
		s.Held.Shown = true
		env.Put(s.Held.key(), s.Held.Finding)
	}
	return nil
}

var variable = regexp.MustCompile(`[\w.:/-]*\d[\w.:/-]*`)

func errorFinding(env *fold.Env, line tail.Line, message int, at time.Time) finding.Finding {
	text := env.Redactor.Head(line.Text[message:], 300).OneLine()
	template := strings.TrimSpace(variable.ReplaceAllString(text.String(), "<*>"))
	if template == "" {
		template = "(no message)"
	}
	return finding.Finding{
		ID: finding.ID(finding.LogError, template), Kind: finding.LogError, Severity: finding.Warning, Count: 1,
		Title: env.Redactor.Text(template).Clip(160), FirstSeen: at, LastSeen: at,
		Evidence: []finding.Evidence{env.Quote(line, at)},
		Remedy:   redact.Const("Search the program's source for this message, and read the lines logged just before the first one."),
	}
}
