package repair

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// survey reads a transcript for what mending its records must know beforehand.
func (f *file) survey(ctx context.Context) error {
	if !f.transcript {
		return nil
	}
	p, repair := f.plan, f.plan.format.Repair
	var refused transcript.Refusal
	if f == p.main() {
		refused = p.refused
	}
	f.replacer = repair.Cures[refused]
	err := f.read(ctx, &tally{}, func(r record) bool {
		f.records++
		// The provider accepted all that came before its last answer, so later media are to blame if there are any.
		if refused == transcript.Media && f.replacer != nil && r.part.path == f.path && r.offset > p.lastReply {
			eachBlock("", r.Value, f.replacer, func(jsonview.Value, string) { f.replaceFrom = p.lastReply })
		}
		return true
	})
	if err != nil || repair.Survey == nil {
		return err
	}
	var readErr error
	f.mender, err = repair.Survey(func(yield func(jsonview.Value) bool) {
		readErr = f.read(ctx, &tally{}, func(r record) bool { return yield(r.Value) })
	}, refused)
	if err != nil {
		return fmt.Errorf("%s cannot be repaired: %w", f.path, err)
	}
	return readErr
}

// eachBlock shows found the refused blocks in a value, with what replaces them.
func eachBlock(key string, value jsonview.Value, replacer transcript.Replacer, found func(block jsonview.Value, replacement string)) {
	if value.IsObject() {
		if replacement, refused := replacer(key, value); refused {
			found(value, replacement)
			return
		}
	} else if !value.IsArray() {
		return
	}
	value.ForEach(func(inner string, member jsonview.Value) bool {
		eachBlock(cmp.Or(inner, key), member, replacer, found)
		return true
	})
}

// mend writes a transcript's copy, and counts what that changes.
func (f *file) mend(ctx context.Context, w io.Writer, t *tally) error {
	out := bufio.NewWriterSize(w, 256<<10)
	left := f.records
	err := f.read(ctx, t, func(r record) bool {
		var edit transcript.Mending
		if f.mender != nil {
			f.mender(r.Value, &edit)
		}
		if f.replacer != nil && (f.replaceFrom == 0 || r.part.path == f.path && r.offset > f.replaceFrom) {
			eachBlock("", r.Value, f.replacer, func(block jsonview.Value, replacement string) {
				edit.Replace(block, replacement)
				t.replace(xxhash.Sum64String(block.Peek()))
			})
		}
		t.count(&edit)
		// A copy of a copy keeps the name of the session that first wrote a record.
		from := r.Get(transcript.CopiedFrom).Str()
		texts := append([]string{f.mendText(edit.Apply(r.Value), r.part.id, t)}, edit.Results...)
		left--
		for i, text := range texts {
			if err := f.writeMarked(out, text, cmp.Or(transcript.SafeID(from), f.id), left == 0 && i == len(texts)-1); err != nil {
				return false // and Flush returns it
			}
		}
		return true
	})
	return cmp.Or(err, out.Flush())
}

// oldMarks matches the keys that an earlier repair added.
var oldMarks = lazy.MustCompile(`,\s*"(?:` + transcript.CopiedFrom + `|` + transcript.RepairOf + `)":\s*"[^"\\]*"`)

// writeMarked writes a record as one line, with the keys of a copy at its end.
func (f *file) writeMarked(out *bufio.Writer, text, from string, last bool) error {
	if strings.Contains(text, transcript.CopiedFrom) {
		text = oldMarks.ReplaceAllString(text, "")
	}
	text = strings.TrimSpace(strings.TrimSuffix(text, "}"))
	marks := fmt.Sprintf(`,%q:%q`, transcript.CopiedFrom, from)
	if last {
		marks += fmt.Sprintf(`,%q:%q`, transcript.RepairOf, f.id)
	}
	if text == "{" {
		marks = marks[1:]
	}
	_, _ = out.WriteString(text) // the next write repeats its error
	_, err := out.WriteString(marks + "}\n")
	return err
}

var separators = strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`)

// mendText makes the changes that need no knowledge of a record's shape.
func (f *file) mendText(text, id string, t *tally) string {
	p := f.plan
	text = rename(text, id, p.NewID)
	if p.format.RefusesSeparators && transcript.HasSeparator([]byte(text)) {
		text = separators.Replace(text)
		t.damage[transcript.Separator]++
	}
	if p.refused == transcript.HalfCharacter {
		text = escapes.ReplaceAllStringFunc(text, func(escape string) string {
			if len(escape) != len(`\ud800`) {
				return escape
			}
			t.halves++
			return `\ufffd`
		})
	}
	return text
}

// escapes matches an escaped backslash, a surrogate pair, or else half of one.
var escapes = lazy.MustCompile(`\\\\|(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\ud[89a-f][0-9a-f]{2})`)

// rename changes each string that is the session's id. A mention within a longer text stays, since a provider may have
// signed that text, and a path in it still leads to the original's file.
func rename(text, id, newID string) string {
	quoted := `"` + id + `"`
	var renamed strings.Builder
	for {
		before, after, found := strings.Cut(text, quoted)
		switch {
		case !found && renamed.Len() == 0:
			return text
		case !found:
			return renamed.String() + text
		case strings.HasSuffix(before, `\`):
			renamed.WriteString(before + quoted)
		default:
			renamed.WriteString(before + `"` + newID + `"`)
		}
		text = after
	}
}
