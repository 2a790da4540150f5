package excerpt

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// beforeWindow and afterWindow are how many bytes are shown from on each side of a line. Another keyMargin before
	// them is read only for the redactor, which must see the start of a key block to mask the rest.
	beforeWindow, afterWindow, keyMargin = 256 << 10, 32 << 10, 16 << 10
	// maxBefore, maxTrace and maxAfter bound the lines that are returned. The nearest stay.
	maxBefore, maxTrace, maxAfter = 2000, 400, 30
)

// logLine is a line out of any wrapper, not yet redacted.
type logLine struct {
	ContextLine
	raw    string
	headed bool
	// isOwn is set for the line that a finding was read from.
	isOwn bool
}

// addLines adds the neighbours of a line, if its file is a source and still has it in the same place.
func (c *Context) addLines(config *source.Config, own finding.Evidence, sources []string) error {
	i := slices.IndexFunc(sources, func(key string) bool { return config.Redactor.Text(key) == own.Path })
	if i < 0 || !tail.IsFile(sources[i]) || config.Policy.Ignores(sources[i]) {
		if i >= 0 && !strings.ContainsAny(sources[i], `/\`) || own.Path.String() == source.Stdin {
			return errors.ErrUnsupported // a stream cannot be read again
		}
		return os.ErrNotExist
	}
	lines, at, err := parseAround(config, sources[i], own)
	if err == nil {
		err = redactTogether(config.Redactor, lines)
	}
	if err != nil {
		return err
	}
	var before, after []ContextLine
	inTrace := strings.Contains(own.Text.String(), "\n")
	for i, line := range lines {
		if i > at && line.headed {
			inTrace = false
		}
		switch {
		case line.Text.OneLine().IsZero() || logfile.IsOwnLine([]byte(line.raw)):
		case i < at && own.Offset-line.Offset <= beforeWindow:
			before = append(before, line.ContextLine)
		case i > at && !inTrace:
			after = append(after, line.ContextLine)
		case i >= at && inTrace && len(c.Trace) < maxTrace:
			c.Trace = append(c.Trace, line.ContextLine)
		}
	}
	c.Before = before[max(len(before)-maxBefore, 0):]
	c.After = after[:min(len(after), maxAfter)]
	return nil
}

// parseAround returns the records near own, and the index of own among them.
func parseAround(config *source.Config, path string, own finding.Evidence) (lines []logLine, at int, err error) {
	lines, err = parseBetween(config, path, own.Offset-beforeWindow-keyMargin, own.Offset+afterWindow, own)
	at = slices.IndexFunc(lines, func(line logLine) bool { return line.isOwn })
	if err == nil && at < 0 {
		err = errChanged
	}
	return lines, at, err
}

// parseBetween returns the records that lie between two offsets, and marks that of own if it is among them.
func parseBetween(config *source.Config, path string, from, to int64, own finding.Evidence) ([]logLine, error) {
	window, err := readWindow(path, from, to)
	if err != nil {
		return nil, err
	}
	var parser record.Parser
	parser.Begin(config.LogOptions(path).Options, nil, config.Now)
	name := config.Redactor.Text(path)
	var lines []logLine
	for _, line := range window {
		rec, whole := parser.Parse([]byte(line.text))
		if !whole {
			continue
		}
		isOwn := line.startsAt(own.Offset) && stillSays(config, own.Text, line.text, string(rec.Text), string(rec.Message), string(rec.Stack))
		place := finding.Evidence{Path: name, Offset: line.offset, Time: rec.Time}
		lines = append(lines, logLine{ContextLine{Evidence: place, Trouble: rec.Level >= record.Warning}, strings.ReplaceAll(string(rec.Text), "\n", " "), rec.Headed, isOwn})
	}
	return lines, nil
}

// stillSays reports whether one of a line's forms holds the first line of what was recorded from it.
func stillSays(config *source.Config, recorded redact.Text, forms ...string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(recorded.String()), "\n")
	first = strings.TrimSuffix(strings.Join(strings.Fields(first), " "), "…")
	return first != "" && slices.ContainsFunc(forms, func(form string) bool {
		return strings.Contains(config.Redactor.Text(form).OneLine().String(), first)
	})
}

// redactTogether sets each line's text. Line by line, the redactor would miss a secret that spans several.
func redactTogether(r *redact.Redactor, lines []logLine) error {
	var raw, masked bytes.Buffer
	for _, line := range lines {
		raw.WriteString(line.raw + "\n")
	}
	if err := r.Filter(&masked, &raw); err != nil {
		return err
	}
	texts := bytes.Split(masked.Bytes(), []byte("\n"))
	if len(texts) != len(lines)+1 {
		return errors.New("redaction changed the number of lines")
	}
	for i := range lines {
		lines[i].Text = r.Head(texts[i], fold.EvidenceBytes)
	}
	return nil
}
