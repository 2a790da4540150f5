package excerpt

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxLineIDs is how many lines' ids are held, at one to three bytes each.
const maxLineIDs = 50_000_000

// Patterns is a log's message templates.
type Patterns struct {
	// Messages is the sum of the templates' counts.
	Messages int64 `json:"messages"`
	// Templates has the most frequent first.
	Templates []Pattern   `json:"templates"`
	Skipped   []tail.Skip `json:"skipped"`
	// LineIDs gives the ID of each line's template in order, or 0 for a line with no message of its own. It is nil
	// unless it was asked for.
	LineIDs iter.Seq[int] `json:"-"`
}

// Pattern is one template.
type Pattern struct {
	// ID is the template's rank, from 1.
	ID    int         `json:"id"`
	Text  redact.Text `json:"text"`
	Count int64       `json:"count"`
	// Share is Count as a part of all messages, from 0 to 1.
	Share float64 `json:"share"`
	// Level is the worst among the messages: "fatal", "error", "warning", "info", or empty if none has one.
	Level string `json:"level"`
}

var levelNames = map[record.Level]string{record.Routine: "info", record.Warning: "warning", record.Error: "error", record.Fatal: "fatal"}

// FindPatterns reads a log, which may be compressed, to its end. With byLine it also keeps each line's
// template, and then fails on a log of over 50 million lines, or with a line that cannot be read.
func FindPatterns(r *redact.Redactor, in io.Reader, name string, byLine bool) (*Patterns, error) {
	in, err := tail.Unpacked(in)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	reader := tail.Stream(in, name)
	defer reader.Close()
	var parser record.Parser
	parser.Begin(record.Options{}, reader.Sample(), time.Now())
	c := counter{redactor: r, byText: map[redact.Text]int{}, groups: make([]patternGroup, 1)}
	var numbers []byte // each line's group, as a varint
	for reader.Next() {
		line, number := reader.Line(), 0
		for rec, ok := parser.Parse(line.Text); ok && len(bytes.TrimSpace(rec.Text)) > 0; rec, ok = parser.Next() {
			number = c.count(rec)
		}
		if byLine {
			if line.Number > maxLineIDs {
				return nil, fmt.Errorf("%s has over %d lines, too many for an id each; split it", name, maxLineIDs)
			}
			numbers = binary.AppendUvarint(numbers, uint64(number))
		}
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	found, ids := c.rank()
	for _, skip := range reader.Skipped() {
		if byLine {
			return nil, fmt.Errorf("not every line of %s can have an id, because %d bytes were left out: %s", name, skip.Bytes, skip.Reason)
		}
		found.Skipped = append(found.Skipped, skip)
	}
	if byLine {
		found.LineIDs = lineIDs(numbers, ids)
	}
	return found, nil
}

func lineIDs(numbers []byte, ids []int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := numbers; len(rest) > 0; {
			number, size := binary.Uvarint(rest)
			rest = rest[size:]
			if !yield(ids[number]) {
				return
			}
		}
	}
}

// counter counts messages by template, and follows templates as they merge.
type counter struct {
	redactor *redact.Redactor
	miner    template.Miner
	groups   []patternGroup // the first is for lines with no message
	byText   map[redact.Text]int
}

type patternGroup struct {
	text  redact.Text
	count int64
	level record.Level
	into  int // the group that took this one over, or 0
}

// count returns the number of the record's group.
func (c *counter) count(rec *record.Record) int {
	message := rec.Message
	if len(message) == 0 { // The level is all that the line says.
		text := bytes.TrimSpace(rec.Text)
		message = text[bytes.LastIndexAny(text, " \t|")+1:]
	}
	t, replaced := c.miner.Add(c.redactor, message)
	number := c.byText[t.Text]
	if number == 0 {
		number = len(c.groups)
		c.groups = append(c.groups, patternGroup{text: t.Text})
		c.byText[t.Text] = number
	}
	g := &c.groups[number]
	g.count++
	g.level = max(g.level, rec.Level)
	for _, text := range replaced {
		old := c.byText[text]
		g.count += c.groups[old].count
		g.level = max(g.level, c.groups[old].level)
		c.groups[old] = patternGroup{into: number}
		delete(c.byText, text)
	}
	return number
}

// rank returns the templates in order, and for each group's number the ID of the template that it ended in.
func (c *counter) rank() (*Patterns, []int) {
	found := &Patterns{Templates: []Pattern{}, Skipped: []tail.Skip{}}
	for _, g := range c.groups {
		if g.count > 0 {
			found.Messages += g.count
			found.Templates = append(found.Templates, Pattern{Text: g.text, Count: g.count, Level: levelNames[g.level]})
		}
	}
	slices.SortStableFunc(found.Templates, func(a, b Pattern) int { return cmp.Compare(b.Count, a.Count) })
	ids := make([]int, len(c.groups))
	for i := range found.Templates {
		p := &found.Templates[i]
		p.ID = i + 1
		p.Share = float64(p.Count) / float64(found.Messages)
		ids[c.byText[p.Text]] = p.ID
	}
	for number := range ids {
		last := number
		for c.groups[last].into != 0 {
			last = c.groups[last].into
		}
		ids[number] = ids[last]
	}
	return found, ids
}
