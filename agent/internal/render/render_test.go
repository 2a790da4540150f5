package render

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/markdowntest"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// everyBlock returns a document with line in each field that may hold one line of watched text, and lines in the others.
func everyBlock(line, lines string) Document {
	notes := Notes{{Label: "Label", Text: line, Command: line}, {Text: line}, {Label: "Label", Paths: []string{line}}}
	briefs := []Brief{{Label: "LABEL", Place: line, Text: line, Detail: line, Command: line}}
	related := Related{Heading: "Linked:", Briefs: briefs, TimelineHeading: "Times:", Timeline: []Moment{{Place: line, Text: line}}}
	entry := Entry{Label: "LABEL", Headline: line, Lines: []string{line}, Related: related, Explanation: line, Command: Command{line, line}}
	return Document{Title: line, Scope: notes, Facts: notes, Notes: notes, Closing: []string{line}, Body: []Block{
		List{Heading: "List", Entries: []Entry{entry}, Briefs: briefs, BriefsHeading: "Briefs"},
		Section{Heading: "Section", ID: line, Blocks: []Block{Paragraph(line), Bullets{{Text: line}, {Code: line}}, Quote{Text: lines}, entry}},
		Excerpts{{Label: "e1", Place: line, Text: lines, Before: lines, BeforeLabel: "Before:"}},
		Verbatim{Title: "to " + line, Parts: []Part{{Label: "part", Text: lines}}},
		Tree{Groups: []TreeGroup{{"Tree", []TreeRow{{ID: line, State: "idle", Name: line, Remarks: []string{line}}}}}},
		Table{{Cells: []string{line, line}, Detail: line}},
	}}
}

func FuzzMarkdownIsInert(f *testing.F) {
	f.Add(strings.Join(markdowntest.Hostile, ""))
	for _, piece := range markdowntest.Hostile {
		f.Add(piece + " a" + piece)
	}
	write := func(line, lines string) string {
		var out strings.Builder
		_ = Markdown(&out, everyBlock(line, lines)) // a builder does not fail
		return out.String()
	}
	r, err := redact.New(redact.Options{})
	require.NoError(f, err)
	want, _ := markdowntest.Parse(write("word", "word"))
	f.Fuzz(func(t *testing.T, raw string) {
		watched := r.Text(raw)
		if watched.OneLine().IsZero() {
			return
		}
		markdown := write(watched.OneLine().String(), watched.String())
		got, prose := markdowntest.Parse(markdown)
		require.Equal(t, want, got, markdown)
		require.NotRegexp(t, `@\w|#\d|://`, prose)
	})
}

func TestWideCharactersTakeTwoColumns(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "在庫…", Clip("在庫の更新", 6))
	assert.Equal(t, "cafe\u0301", Clip("cafe\u0301", 4))
	assert.Equal(t, []string{"在庫", "の更", `\>新`}, wrap("在庫の更>新", 4))
	assert.Equal(t, []string{"run", "`snagwatch scan PATH`."}, wrap("run `snagwatch scan PATH`.", 15))
}

func TestBulletsReadNaturally(t *testing.T) {
	t.Parallel()
	const plain = "Kept `a * b` (see `f()`/`g()`) — at 10:30, input/output → 50% \"done\"."
	assert.Equal(t, plain, readable(plain))
	assert.Equal(t, "Is it (`read.rs` or `max_len`)?", readable("Is it (read.rs or max_len)?"))
}
