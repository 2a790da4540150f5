package logs

// A template is right for counting, but too coarse for telling: "<*>: Failed with result" is any unit's failure. So a
// finding also keeps the values that say which thing failed, and a new one is news.

import (
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxCachedSlots bounds the slots whose values a reader remembers. It then starts again.
const maxCachedSlots = 1 << 14

var (
	reasonSlot = redact.Const("reason")
	fatal      = finding.Word{Slot: finding.LevelSlot, Text: redact.Const("fatal")}
)

// values turns the names in raw messages into redacted words. Only a name's first sight costs a redaction.
type values struct {
	redactor *redact.Redactor
	slots    map[slotKey]*slot
	programs map[string]program
	// last is the program that was asked for last, and most often is again.
	last  program
	plain []byte
}

type program struct {
	name string
	text redact.Text
}

type slotKey struct {
	template    *template.Template
	after, part string
}

type slot struct {
	name redact.Text
	// words is by a name's text without its ids. It has nil for one that the redactor masks.
	words map[string]*finding.Word
	// beyond stands for every name once words is full. It is nil if most were masked.
	beyond *finding.Word
}

// program returns a program's name as text.
func (v *values) program(name []byte) redact.Text {
	if string(name) == v.last.name {
		return v.last.text
	}
	known, ok := v.programs[string(name)]
	if !ok {
		if v.programs == nil || len(v.programs) == maxCachedSlots {
			v.programs = map[string]program{}
		}
		known = program{string(name), v.redactor.Head(name, programBytes)}
		v.programs[known.name] = known
	}
	v.last = known
	return known.text
}

// overflowed returns a critical message for which the miner has no room as a value, so that it is still shown.
func (v *values) overflowed(held *heldLine, message []byte) []finding.Word {
	if !held.Critical {
		return nil
	}
	return template.Describe(v.redactor, finding.MessageSlot, v.redactor.Head(message, titleBytes))
}

// appendNames appends the names in the message that the miner has just given the template t.
func (v *values) appendNames(words []finding.Word, miner *template.Miner, t *template.Template, message []byte) []finding.Word {
	return miner.AppendWords(words, t, message, func(name template.Name) *finding.Word {
		return v.word(t, name, message, template.WithoutIDs)
	})
}

// word returns nil for a name that is only an id, or that the redactor masks where it stands in text. plain appends
// the form in which a name is kept.
func (v *values) word(t *template.Template, name template.Name, text []byte, plain func(dst, name []byte) []byte) *finding.Word {
	v.plain = plain(v.plain[:0], name.Text)
	if len(v.plain) == 0 {
		return nil
	}
	s := v.slot(t, name)
	if word, known := s.words[string(v.plain)]; known {
		return word
	}
	if len(s.words) > finding.MaxValues {
		return s.beyond
	}
	var word *finding.Word
	safe := v.redactor.Text(string(name.Text)).String()
	if strings.Contains(v.redactor.Head(text, keptBytes).String(), safe) {
		if kept := plain(nil, []byte(safe)); len(kept) > 0 {
			word = &finding.Word{Slot: s.name, Text: v.redactor.Text(string(kept))}
			s.beyond = &finding.Word{Slot: s.name}
		}
	}
	s.words[string(v.plain)] = word
	return word
}

func (v *values) slot(t *template.Template, name template.Name) *slot {
	if s := v.slots[slotKey{t, string(name.After), name.Part}]; s != nil {
		return s
	}
	if v.slots == nil || len(v.slots) == maxCachedSlots {
		v.slots = map[slotKey]*slot{}
	}
	key := slotKey{t, string(name.After), name.Part}
	if name.Part != fieldPart && !strings.Contains(strings.ToLower(t.Text.String()), strings.ToLower(string(name.After))) {
		name.After = nil // The redactor masks that word.
	}
	s := &slot{name: name.Slot(v.redactor), words: map[string]*finding.Word{}}
	v.slots[key] = s
	return s
}

// rotationMark matches what rotation adds to a file's name.
var rotationMark = lazy.MustCompile(`(?:[._-]+\d+[TZ]?)*(?:\.(?:gz|xz|bz2|zst))?$`)

// sourceValue returns a source's key as a value: the same for a log's rotated and dated files, and for each of its pods.
func sourceValue(r *redact.Redactor, key string) redact.Text {
	safe := filepath.ToSlash(rotationMark.ReplaceAllString(r.Text(key).String(), ""))
	if plain := template.WithoutIDs(nil, []byte(safe)); len(plain) > 0 {
		return r.Text(string(plain))
	}
	return redact.Const(template.Placeholder)
}

// addSource notes the log in each of the findings that its lines have made so far.
func (r *Reader) addSource() {
	var source redact.Text
	r.env.Each(func(f *finding.Finding) {
		if f.Kind != finding.LogError && f.Kind != finding.LogRule && f.Kind != finding.Crash {
			return
		}
		if source.IsZero() {
			source = sourceValue(r.env.Redactor, r.options.Source)
		}
		f.CloneSlots()
		f.AddWords(finding.Word{Slot: finding.SourceSlot, Text: source})
	})
}
