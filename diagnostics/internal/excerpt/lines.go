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
	// linesWindow is how many bytes are shown from on each side of a line. Another keyMargin before them is read only
	// for the redactor, which must see the start of a key block to mask the rest.
	linesWindow, keyMargin = 32 << 10, 16 << 10
	// maxBefore and maxAfter bound the lines that are returned. The nearest stay.
	maxBefore, maxAfter = 200, 30
)

// logLine is a line out of any wrapper, not yet redacted.
type logLine struct {
	ContextLine
	raw    string
	headed bool
}

// linesAround returns the neighbours of a line, if its file is a source and still has it in the same place.
func linesAround(config *source.Config, own finding.Evidence, sources []string) (before, after []ContextLine, err error) {
	i := slices.IndexFunc(sources, func(key string) bool { return config.Redactor.Text(key) == own.Path })
	if i < 0 || !tail.IsFile(sources[i]) || config.Policy.Ignores(sources[i]) {
		if i >= 0 && !strings.ContainsAny(sources[i], `/\`) || own.Path.String() == source.Stdin {
			return nil, nil, errors.ErrUnsupported // a stream cannot be read again
		}
		return nil, nil, os.ErrNotExist
	}
	lines, at, err := parseAround(config, sources[i], own)
	if err == nil {
		err = redactTogether(config.Redactor, lines)
	}
	if err != nil {
		return nil, nil, err
	}
	inTrace := strings.Contains(own.Text.String(), "\n")
	for i, line := range lines {
		if i > at && line.headed {
			inTrace = false
		}
		switch {
		case line.Text.OneLine().IsZero() || logfile.IsOwnLine([]byte(line.raw)):
		case i < at && own.Offset-line.Offset <= linesWindow:
			before = append(before, line.ContextLine)
		case i > at && !inTrace:
			after = append(after, line.ContextLine)
		}
	}
	return before[max(len(before)-maxBefore, 0):], after[:min(len(after), maxAfter)], nil
}

// parseAround returns the records near own, and the index of own among them.
func parseAround(config *source.Config, path string, own finding.Evidence) (lines []logLine, at int, err error) {
	window, err := readWindow(path, own.Offset-linesWindow-keyMargin, own.Offset+linesWindow)
	if err != nil {
		return nil, 0, err
	}
	var parser record.Parser
	parser.Begin(config.LogOptions(path).Options, nil, config.Now)
	at = -1
	for _, line := range window {
		rec, whole := parser.Parse([]byte(line.text))
		if !whole {
			continue
		}
		if line.startsAt(own.Offset) && stillSays(config, own.Text, line.text, string(rec.Text), string(rec.Message), string(rec.Stack)) {
			at = len(lines)
		}
		place := finding.Evidence{Path: own.Path, Offset: line.offset, Time: rec.Time}
		lines = append(lines, logLine{ContextLine{place, rec.Level >= record.Warning}, strings.ReplaceAll(string(rec.Text), "\n", " "), rec.Headed})
	}
	if at < 0 {
		return nil, 0, errChanged
	}
	return lines, at, nil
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
