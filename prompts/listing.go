package prompts

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// partTokens is about what the heading and the fence of one part of a file cost.
const partTokens = 25

// listing is the source that a prompt shows. Excerpts of one file are merged, so no line is shown twice.
type listing struct {
	files []*listedFile
	// tokens estimates the size of its text.
	tokens int
}

type listedFile struct {
	*File
	notes []redact.Text
	// shown and cost have an entry for each line, from index 1.
	shown []bool
	cost  []int
}

// add lists an excerpt, unless that takes the listing above limit tokens.
func (l *listing) add(e Excerpt, limit int) {
	i := slices.IndexFunc(l.files, func(f *listedFile) bool { return f.File == e.File })
	var f *listedFile
	cost := 0
	if i >= 0 {
		f = l.files[i]
	} else {
		f = newListedFile(e.File)
		cost = Tokens(e.File.Path.String()) + partTokens
	}
	to := min(e.To, len(f.cost)-1)
	if e.From < 1 || e.From > to {
		return
	}
	if !slices.Contains(f.shown[e.From-1:to+2], true) {
		cost += partTokens
	}
	for line := e.From; line <= to; line++ {
		if !f.shown[line] {
			cost += f.cost[line]
		}
	}
	noted := e.Note.IsZero() || slices.Contains(f.notes, e.Note)
	if !noted {
		cost += Tokens(e.Note.String()) + 1
	}
	if l.tokens+cost > limit {
		return
	}
	l.tokens += cost
	if i < 0 {
		l.files = append(l.files, f)
	}
	if !noted {
		f.notes = append(f.notes, e.Note)
	}
	for line := e.From; line <= to; line++ {
		f.shown[line] = true
	}
}

func newListedFile(file *File) *listedFile {
	f := &listedFile{File: file, cost: []int{0}}
	for line := range strings.Lines(file.Text.String()) {
		f.cost = append(f.cost, Tokens(line))
	}
	f.shown = make([]bool, len(f.cost)+1)
	return f
}

func (l *listing) has(file *File) bool {
	return slices.ContainsFunc(l.files, func(f *listedFile) bool { return f.File == file })
}

// text gives no line numbers beside the lines, since a model would copy them into its search.
func (l *listing) text() redact.Text {
	var files []redact.Text
	for _, f := range l.files {
		parts := append([]redact.Text{redact.Sprintf("File %s (%d lines)", f.Path, f.Lines)}, f.notes...)
		for from := 1; from < len(f.shown); from++ {
			if !f.shown[from] {
				continue
			}
			to := from + slices.Index(f.shown[from:], false) - 1
			text, fence := f.Text.Lines(from, to), redact.Const("```")
			if strings.Contains(text.String(), "```") {
				fence = redact.Const("`````")
			}
			if strings.TrimSpace(text.String()) != "" {
				parts = append(parts, redact.Sprintf("Lines %d to %d:\n%s\n%s\n%s", from, to, fence, text, fence))
			}
			from = to
		}
		files = append(files, redact.Join(parts, "\n"))
	}
	return redact.Join(files, "\n\n")
}
