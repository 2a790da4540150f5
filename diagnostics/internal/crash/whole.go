package crash

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

// whole reads a record that may hold all of a trace: as data, in its stack or message, or with escaped line ends in any
// other field. It reports whether there was one. The stack is tried alone first, because a message often repeats its
// first line.
func (f *Finder) whole(outer *input) bool {
	line := outer.line
	in := *outer
	in.inner, in.headed, in.lead = true, false, nil
	if line.signs&marked != 0 && f.fromFields(&in, dataReader(line.Record)) {
		return true
	}
	if line.signs&several != 0 && (f.within(&in, line.Stack) || f.within(&in, line.Message, line.Stack)) {
		return true
	}
	if line.signs&escaped == 0 {
		return false
	}
	// A routine record may well only quote a trace, so it must name it as its exception, or be a crash by its first line.
	if line.Level == record.Routine && !bytes.Contains(line.Record.Text, []byte(" exception=")) {
		if t := open(outer, clues.scan(outer.text, clueWindow)); t == nil || !t.Sure {
			return false
		}
	}
	for _, text := range escapedTexts(string(line.Record.Text)) {
		if f.within(&in, text) {
			return true
		}
	}
	return false
}

// dataReader returns the runtime whose marker a record has, or nil.
func dataReader(rec *record.Record) *runtime {
	if rec.Level < record.Error {
		return nil
	}
	for _, rt := range runtimes {
		if rt.fromFields != nil && bytes.Contains(rec.Text, []byte(rt.marker)) {
			return rt
		}
	}
	return nil
}

func (f *Finder) fromFields(in *input, rt *runtime) bool {
	in.text, _, _ = bytes.Cut(in.line.Message, []byte("\n"))
	t := &trace{Runtime: rt.name}
	t.start(in)
	rt.fromFields(t, in.row(in.text, true), in.line.Record.Text)
	if t.Sure {
		t.introduce(in)
		f.push(in.env, t)
		f.took(in, t)
	}
	return t.Sure
}

// within reads texts apart from the traces that are open, and reports whether they held a crash. Their last one stays
// open for the exit lines that may follow.
func (f *Finder) within(in *input, texts ...[]byte) bool {
	inner := Finder{Known: f.Known, Crashes: f.Crashes, cache: f.cache}
	if t := openGoField(in, texts[0]); t != nil {
		inner.add(in, t)
	}
	for _, text := range texts {
		for line := range bytes.Lines(text) {
			in.text = bytes.TrimRight(line, "\r\n")
			inner.next(in, true)
		}
	}
	if inner.Crashes == f.Crashes {
		return false
	}
	f.Known, f.Crashes = inner.Known, inner.Crashes
	for _, t := range inner.Open {
		if t.Sure {
			f.end(in.env, func(other *trace) bool { return other.Stream == t.Stream })
			f.push(in.env, t)
		}
	}
	return true
}

// hasEscapedLines reports whether a line has several others in it, as JSON, Python's repr, Apache and rsyslog write them,
// or perhaps as a JSON list.
func hasEscapedLines(text []byte) bool {
	return bytes.Count(text, []byte(`\n`)) > 1 || bytes.Count(text, []byte("#012")) > 1 || bytes.Contains(text, []byte(`":["`))
}

// escapedTexts returns the values of several lines in a line, decoded. If it has none, it returns all of it.
func escapedTexts(line string) (texts [][]byte) {
	for i := 1; i < len(line); i++ {
		if quote := line[i]; (quote == '"' || quote == '\'') && strings.IndexByte("=:[{, ", line[i-1]) >= 0 {
			text, size := unescape(line[i+1:], quote)
			if bytes.Count(text, []byte("\n")) > 1 {
				texts = append(texts, text)
			}
			i += size + 1
		}
	}
	for _, list := range strings.Split(line, `":["`)[1:] {
		text, _ := unescape(strings.NewReplacer(`","`, "\n", `", "`, "\n").Replace(list), '"')
		texts = append(texts, text)
	}
	if len(texts) == 0 {
		text, _ := unescape(strings.NewReplacer("#012", "\n", "#011", "\t").Replace(line), 0)
		texts = append(texts, text)
	}
	return texts
}

// unescape decodes s up to a closing quote, and says how much of s that was. An unknown escape stays as it is.
func unescape(s string, quote byte) (text []byte, size int) {
	rest := s
	for rest != "" && rest[0] != quote {
		if rest[0] != '\\' {
			text, rest = append(text, rest[0]), rest[1:]
		} else if c, _, tail, err := strconv.UnquoteChar(rest, quote); err == nil {
			text, rest = utf8.AppendRune(text, c), tail
		} else if text, rest = append(text, '\\'), rest[1:]; hasPrefix(rest, "/") {
			text = text[:len(text)-1]
		}
	}
	return text, len(s) - len(rest)
}
