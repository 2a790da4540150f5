// Package crash finds .NET stack traces in a log's lines, and groups them by cause.
//
// crash: key is the innermost exception's type and its first in-app functions. An outer wrapper such as
// AggregateException, line numbers and folders do not change it. It is a warning if the program carried on.
//
// Look-alike: a line that names an exception but has no frames.
package crash

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	keyFrames     = 3
	evidenceBytes = 2000
	// maxMessageLines is how many lines may stand between an exception and its first frame.
	maxMessageLines = 8
)

// Trace is the trace being read. It is saved, so one that two cycles share is still one.
type Trace struct {
	Start finding.Evidence `json:"start"`
	Fatal bool             `json:"fatal,omitempty"`
	// Banner says that the log announced a crash, which is then one even with no frames.
	Banner  bool        `json:"banner,omitempty"`
	Type    redact.Text `json:"type,omitzero"`
	Message redact.Text `json:"message,omitzero"`
	// Frames are the innermost exception's: in-app ones, or else the first of any.
	Frames []finding.Location `json:"frames,omitempty"`
	Top    redact.Text        `json:"top,omitzero"`
	// Outer says that the innermost exception's frames have ended.
	Outer bool `json:"outer,omitempty"`
	Stray int  `json:"stray,omitempty"`
	// Shown is the finding under which the unfinished trace has been counted for now.
	Shown string `json:"shown,omitempty"`
}

// Begin returns the trace that a line may start, or nil.
func Begin(env *fold.Env, line tail.Line, at time.Time) *Trace {
	if bytes.HasPrefix(line.Text, []byte("=== ")) {
		if match := dotnetBanner.FindSubmatch(line.Text); match != nil {
			if local, err := time.ParseInLocation(time.DateTime, strings.ReplaceAll(string(match[1]), ".", ":"), time.Local); err == nil {
				at = local
			}
			return &Trace{Start: env.Quote(line, at), Banner: true, Fatal: bytes.Contains(match[2], []byte("Unhandled"))}
		}
	}
	t := &Trace{Fatal: bytes.Contains(bytes.ToLower(line.Text[:min(len(line.Text), 200)]), []byte("unhandled exception."))}
	if !bytes.Contains(line.Text, []byte("Exception")) || !t.exception(env, line) {
		return nil
	}
	t.Start = env.Quote(line, at)
	return t
}

func (t *Trace) exception(env *fold.Env, line tail.Line) bool {
	match := dotnetException.FindSubmatch(line.Text[:min(len(line.Text), 8<<10)])
	if match != nil {
		t.Type, t.Message = env.Redactor.Head(match[1], 200), env.Redactor.Head(line.Text[len(line.Text)-len(match[2]):], 200)
	}
	return match != nil
}

// Take reports whether a line continues the trace. A line that starts a log record never does.
func (t *Trace) Take(env *fold.Env, line tail.Line) bool {
	text := string(line.Text[:min(len(line.Text), 8<<10)])
	trimmed := strings.TrimSpace(text)
	switch function, file, number, isFrame := parseDotnetFrame(text); {
	case isFrame:
		t.frame(env.Redactor, function, file, number)
	case strings.HasPrefix(trimmed, "--->") || t.Type.IsZero() && trimmed != "":
		if t.Top.IsZero() {
			t.exception(env, line)
		}
	case strings.HasPrefix(trimmed, "--- End of"):
		t.Outer = t.Outer || !t.Top.IsZero() && strings.Contains(trimmed, "inner exception")
	case t.Top.IsZero() && t.Stray < maxMessageLines && trimmed != "" && !strings.HasPrefix(text, "=== "):
		t.Stray++
	default:
		return false
	}
	t.Start.Text = redact.Join([]redact.Text{t.Start.Text, env.Quote(line, t.Start.Time).Text}, "\n").Clip(evidenceBytes)
	return true
}

func (t *Trace) frame(r *redact.Redactor, function, file string, line int) {
	if t.Top.IsZero() {
		t.Top = r.Text(function)
	}
	if !dotnetLibrary(function) && len(t.Frames) < keyFrames && (!t.Outer || len(t.Frames) == 0) {
		t.Frames = append(t.Frames, finding.Location{Function: r.Text(function), File: r.Text(file), Line: line})
	}
}

// Real reports whether enough has been seen to call it a crash.
func (t *Trace) Real() bool { return !t.Type.IsZero() && (t.Banner || t.Fatal || !t.Top.IsZero()) }

// Show counts a trace that more lines may follow, in a way that can be taken back.
func (t *Trace) Show(env *fold.Env) {
	t.hide(env)
	if t.Real() {
		f := t.finding(env.Redactor)
		t.Shown = f.ID
		env.Put(t.key(), f)
	}
}

// End counts the finished trace.
func (t *Trace) End(env *fold.Env) {
	t.hide(env)
	if t.Real() {
		env.Add(t.finding(env.Redactor))
	}
}

func (t *Trace) hide(env *fold.Env) {
	if t.Shown != "" {
		env.Retract(t.Shown, t.key())
	}
}

func (t *Trace) key() string { return fmt.Sprintf("%s@%d", t.Start.Path, t.Start.Offset) }

func (t *Trace) finding(r *redact.Redactor) finding.Finding {
	name := r.Text(t.Type.String()[strings.LastIndexByte(t.Type.String(), '.')+1:])
	f := finding.Finding{
		Kind: finding.Crash, Severity: finding.Warning, Count: 1, FirstSeen: t.Start.Time, LastSeen: t.Start.Time,
		Evidence: []finding.Evidence{t.Start},
		Title:    redact.Join([]redact.Text{name, t.Message.Clip(80)}, ": "),
		Remedy:   redact.Const("The trace has no frame of the program's own. Look at what it was doing just before, and update the library on top."),
	}
	key := []string{t.Type.String()}
	for _, frame := range t.Frames {
		key = append(key, frame.Function.String())
	}
	if len(t.Frames) > 0 {
		f.Location = new(t.Frames[0])
		f.Title = redact.Sprintf("%s in %s", name, f.Location.Function)
		f.Remedy = redact.Sprintf("Start at %s: find out how it can meet this case, and handle it there.", f.Location.Function)
	} else {
		key = append(key, t.Top.String())
	}
	if f.ID = finding.ID(finding.Crash, key...); t.Fatal {
		f.Severity = finding.Critical
	}
	return f
}
