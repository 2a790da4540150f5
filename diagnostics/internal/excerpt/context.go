// Package excerpt picks out the parts of sources that a model or a person is shown: what surrounds a finding, what is
// odd although no rule calls it a fault, and a log's message templates.
package excerpt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// errChanged means that a file no longer holds a finding's line at the place where it was read.
var errChanged = errors.New("the file was rotated or changed since")

// Context is what surrounds a finding in its sources. Each list is oldest first.
type Context struct {
	// Before and After are the lines of a log round the finding's own line.
	Before, After []ContextLine
	// Trace is the finding's own line with those that continue it, if it has several.
	Trace []ContextLine
	// Session is the finding's most recently active session, or nil. Steps are its last ones up to the fault, and a few
	// that followed.
	Session *finding.Session
	Steps   []ContextLine
	// Missing says what could not be read, and why. It holds no watched text.
	Missing []redact.Text
}

// ContextLine is a line of a log, or a step of a session.
type ContextLine struct {
	finding.Evidence
	// Trouble is set for a line of level warning or worse, and for a step that failed.
	Trouble bool
	// Step is empty for a line of a log, and for a step of any other kind.
	Step finding.StepKind
}

// ReadContext reads what surrounds a finding, with bounded reads. It opens only the sources whose keys are given, so
// the caller leaves out the private ones. Of the settings, those that say where to look are ignored.
func ReadContext(ctx context.Context, settings source.Settings, f finding.Finding, sources []string, sessions []finding.Session) (c Context) {
	defer func() {
		if recover() != nil { // a cycle meets the same panic, and reports it
			c.Missing = append(c.Missing, redact.Const("the surroundings (snagwatch failed on the file)"))
		}
	}()
	// What stands next to one secret may be another, of a shape that the redactor does not know.
	if len(f.Evidence) == 0 || f.Kind == finding.TranscriptSecret {
		return c
	}
	reader := scan.New(settings, nil, scan.DefaultLimits)
	miss := func(what redact.Text, err error) {
		why := redact.Const("the file cannot be read now")
		if errors.Is(err, errChanged) || errors.Is(err, os.ErrNotExist) {
			why = redact.Const("the file was rotated or changed since")
		}
		c.Missing = append(c.Missing, redact.Sprintf("%s (%s)", what, why))
	}
	if own := f.Evidence[0]; hasLines(reader.Config, f.Kind) {
		if err := c.addLines(reader.Config, own, sources); err != nil {
			miss(redact.Const("further lines of the log"), err)
			for _, text := range own.Before {
				c.Before = append(c.Before, ContextLine{Evidence: finding.Evidence{Path: own.Path, Text: text}})
			}
		}
	}
	for i, s := range sessions {
		if slices.Contains(f.Sessions, s.ID) && slices.Contains(sources, s.Source) && (c.Session == nil || s.LastActive.After(c.Session.LastActive)) {
			c.Session = &sessions[i]
		}
	}
	if c.Session != nil {
		var err error
		c.Steps, err = lastSteps(ctx, reader, *c.Session, f.Evidence)
		if err != nil {
			miss(redact.Const("the session's steps"), err)
		}
	}
	return c
}

// hasLines reports whether findings of a kind stand in a log whose other lines may be shown. PolyPilot's log mixes the
// lines of all its projects, excluded ones too.
func hasLines(config *source.Config, kind finding.Kind) bool {
	if kind.Is(finding.InPolyPilot) {
		return len(config.Exclude) == 0 && !kind.Is(finding.Lasting)
	}
	return kind.Is(finding.InLog)
}

// windowLine is a whole line of a file, without its line end.
type windowLine struct {
	offset int64
	text   string
}

// readBetween returns the bytes of a regular file that lie between two offsets.
func readBetween(path string, from, to int64) ([]byte, error) {
	return tail.Try(path, func() ([]byte, error) {
		if !tail.IsFile(path) {
			return nil, fmt.Errorf("read %s: %w", path, os.ErrNotExist)
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.NewSectionReader(file, from, to-from))
	})
}

// readWindow returns the whole lines of a regular file that lie between two offsets.
func readWindow(path string, from, to int64) ([]windowLine, error) {
	from = max(from, 0)
	data, err := readBetween(path, from, to)
	if err != nil {
		return nil, err
	}
	var window []windowLine
	offset := from
	for text := range strings.Lines(string(data)) {
		start := offset
		offset += int64(len(text))
		if cutOff := start == from && from > 0 || offset == to && !strings.HasSuffix(text, "\n"); cutOff {
			continue
		}
		if start == 0 {
			text = strings.TrimPrefix(text, "\ufeff")
		}
		window = append(window, windowLine{start, strings.TrimRight(text, "\r\n")})
	}
	return window, nil
}

// startsAt allows for a byte-order mark before a file's first line.
func (l windowLine) startsAt(offset int64) bool {
	return l.offset == offset || l.offset == 0 && offset == int64(len("\ufeff"))
}
