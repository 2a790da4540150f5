// Package stored encodes the state of a source. Its cursor and its summary are JSON. A summary has the keys that all
// kinds share, and its content under the key of its kind:
//
//	{"version":1,"format":"claude","transcript":{...}}
//	{"version":1,"format":"text","log":{...},"command":{...}}
package stored

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/command"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/probes"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// version is that of a cursor and a summary.
const version = 1

// ErrNewer means that a later release wrote a state.
var ErrNewer = errors.New("upgrade it")

// document is a summary as it is stored.
type document struct {
	source.Summary
	Transcript   *detect.Transcript `json:"transcript,omitempty"`
	Log          *logs.State        `json:"log,omitempty"`
	PolyPilotLog *polypilot.Log     `json:"host_log,omitempty"`
	Roster       *polypilot.Roster  `json:"roster,omitempty"`
	History      *polypilot.History `json:"history,omitempty"`
	Server       *polypilot.Server  `json:"server,omitempty"`
	Command      *command.State     `json:"command,omitempty"`
	Probe        *probe.State       `json:"probe,omitempty"`
}

func newDocument(summary source.Summary) *document {
	d := &document{Summary: summary}
	switch c := summary.Content.(type) {
	case transcripts.Content:
		d.Transcript = c.Transcript
	case *logfile.Content:
		d.Log = c.Log
	case polypilot.Content:
		d.PolyPilotLog, d.Roster, d.History, d.Server = c.Log, c.Roster, c.History, c.Server
	case *command.Content:
		d.Log, d.Command = c.Log, c.Shown
	case probes.Content:
		d.Probe = c.State
	}
	return d
}

func (d *document) content() source.Content {
	app := polypilot.Content{Log: d.PolyPilotLog, Roster: d.Roster, History: d.History, Server: d.Server}
	switch {
	case d.Transcript != nil:
		return transcripts.Content{Transcript: d.Transcript}
	case app != polypilot.Content{}:
		return app
	case d.Command != nil:
		return &command.Content{Content: logfile.Content{Log: d.Log}, Shown: d.Command}
	case d.Log != nil:
		return &logfile.Content{Log: d.Log}
	case d.Probe != nil:
		return probes.Content{State: d.Probe}
	}
	return nil
}

// Decode sets a source's cursor and summary from its Saved, or to zero if that fails.
func Decode(src *source.Source, r *redact.Redactor) error {
	src.Cursor = tail.Cursor{}
	src.Summary = source.Summary{}
	if len(src.Saved.Summary) == 0 {
		return nil
	}
	var d document
	err := r.Unmarshal(src.Saved.Summary, &d)
	if d.Version > version {
		return fmt.Errorf("the state of %s has version %d, and this snagwatch knows %d: %w", r.Text(src.Key()), d.Version, version, ErrNewer)
	}
	if t := d.Transcript; err == nil && t != nil && (len(t.Threads) == 0 || slices.Contains(t.Threads, nil)) {
		err = errors.New("a session is missing")
	}
	var cursor tail.Cursor
	if err == nil && len(src.Saved.Cursor) > 0 {
		err = json.Unmarshal(src.Saved.Cursor, &cursor)
	}
	if err != nil {
		return fmt.Errorf("decode the state of %s: %w", r.Text(src.Key()), err)
	}
	src.Cursor = cursor
	src.Summary = d.Summary
	src.Summary.Content = d.content()
	upgradeSkippedHead(src)
	return nil
}

// upgradeSkippedHead moves a skipped head into the cursor. State from before cursors kept it has it among the skips.
func upgradeSkippedHead(src *source.Source) {
	i := slices.IndexFunc(src.Summary.Skipped, func(skip source.DatedSkip) bool {
		return strings.HasPrefix(skip.Reason.String(), "only the last 64 MiB of a new file is read")
	})
	if i < 0 {
		return
	}
	if cursor, ok := src.Cursor.WithSkippedHead(src.Summary.Skipped[i].Bytes); ok {
		src.Cursor = cursor
		src.Summary.Skipped = slices.Delete(src.Summary.Skipped, i, i+1)
	}
}

// Encode sets a source's Saved from its cursor and summary, and reports whether that changed it.
func Encode(src *source.Source) (changed bool, err error) {
	if src.Evicted {
		return false, errors.New("encode its state: only a part of it is in memory")
	}
	src.Summary.Version = version
	next := source.Saved{Source: src.Key()}
	next.Cursor, err = json.Marshal(src.Cursor)
	if err == nil {
		next.Summary, err = json.Marshal(newDocument(src.Summary))
	}
	if err != nil {
		return false, fmt.Errorf("encode its state: %w", err)
	}
	changed = !bytes.Equal(next.Cursor, src.Saved.Cursor) || !bytes.Equal(next.Summary, src.Saved.Summary)
	src.Saved = next
	return changed, nil
}

// RedactAgain returns a source's saved state as today's rules would have stored it. Storing the batch moves each finding
// whose id came from text that is now masked to its new id. The state's version and its cursor stay as they are.
func RedactAgain(r *redact.Redactor, saved source.Saved) (source.Batch, error) {
	// Loading redacts each text alone, so the lists of lines are first redacted together.
	data, err := r.AgainInJSON(saved.Summary, func(path []string) bool {
		return slices.Contains(path, "before") || slices.Contains(path, "quotes")
	})
	if data == nil {
		data = saved.Summary
	}
	var s document
	if err == nil {
		err = r.Unmarshal(data, &s)
	}
	if err == nil && s.Version > version {
		err = ErrNewer
	}
	if err != nil {
		return source.Batch{}, fmt.Errorf("decode the state of %s: %w", r.Text(saved.Source), err)
	}
	batch := source.Batch{Saved: saved}
	if s.Log != nil {
		var old struct{ Log logs.StoredTemplates }
		if err := json.Unmarshal(data, &old); err != nil {
			return source.Batch{}, fmt.Errorf("decode the templates of %s: %w", r.Text(saved.Source), err)
		}
		batch.Renames = s.Log.RenamesSince(old.Log)
		s.Log.DropBystanders(logs.Options{})
	}
	batch.Summary, err = json.Marshal(&s)
	return batch, err
}
