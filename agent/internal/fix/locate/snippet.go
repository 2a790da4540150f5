package locate

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A snippet has snippetReach lines on each side of its own, each of at most snippetLineBytes.
const snippetReach, snippetLineBytes = 4, 400

// Snippet is the lines of a source round the one that a frame points to.
type Snippet struct {
	Path  redact.Text
	Lines []SnippetLine
	// Exact is false if the code has changed since it ran, or nothing confirms the line.
	Exact bool
}

// SnippetLine is one line of a [Snippet]. Own marks the frame's.
type SnippetLine struct {
	Number int
	Text   redact.Text
	Own    bool
}

// Snippets returns the source of each frame of a finding's trace that is in the repository. The finding must have a trace.
func (r *Repo) Snippets(f finding.Finding) map[finding.Location]Snippet {
	snippets := map[finding.Location]Snippet{}
	for _, p := range r.Places(f, diagnostics.Context{}) {
		for _, cause := range f.Trace.Causes {
			for _, at := range cause.Frames {
				file := strings.ReplaceAll(at.File.String(), `\`, "/")
				if p.frame.function == at.Function.String() && p.frame.line == at.Line && p.frame.file == file {
					snippets[at.Location] = r.snippet(p)
				}
			}
		}
	}
	return snippets
}

func (r *Repo) snippet(p Place) Snippet {
	around := r.Excerpt(p.Path, p.Line-snippetReach, p.Line+snippetReach, redact.Text{})
	s := Snippet{Path: around.File.Path, Exact: p.Certainty >= InFunction}
	for n := around.From; n <= around.To; n++ {
		s.Lines = append(s.Lines, SnippetLine{n, around.File.Text.Lines(n, n).Clip(snippetLineBytes), n == p.Line})
	}
	return s
}
