package prompts

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxLookups is how many look-ups of one explanation are kept, and maxLookupBytes the length of the longest.
	maxLookups     = 5
	maxLookupBytes = 300
)

// LookupKind is a sort of thing that a model may ask to be shown.
type LookupKind string

// The kinds of look-up. All but LookupLogs are in the repository.
const (
	LookupFile       LookupKind = "file"
	LookupDefinition LookupKind = "definition"
	LookupUses       LookupKind = "uses"
	LookupSearch     LookupKind = "search"
	LookupLogs       LookupKind = "logs"
)

var repositoryLookups = []LookupKind{LookupFile, LookupDefinition, LookupUses, LookupSearch}

// Lookup is a model's request to be shown something. Its text is as the model wrote it, and is only ever compared.
type Lookup struct {
	Kind LookupKind `json:"kind"`
	Text string     `json:"text"`
}

// Found is the answer to a look-up: parts of files, or lines of logs. Summary says how much there was, or why nothing.
type Found struct {
	Lookup
	Summary  redact.Text
	Excerpts []Excerpt
	Lines    []diagnostics.ContextLine
}

// File is a repository's file, redacted as a whole.
type File struct {
	Path, Text redact.Text
	Lines      int
}

// Excerpt is the lines From to To of a file, counted from 1. Note says why they are shown, and may be empty.
type Excerpt struct {
	File     *File
	From, To int
	Note     redact.Text
}

// usable returns the first look-ups that are well formed and of these kinds, each once. Only a search of the logs may
// have no text.
func usable(asked []Lookup, kinds []LookupKind, limit int) []Lookup {
	var kept []Lookup
	for _, l := range asked {
		l.Text = strings.TrimSpace(l.Text)
		wellFormed := (l.Text != "" || l.Kind == LookupLogs) && len(l.Text) <= maxLookupBytes
		if wellFormed && slices.Contains(kinds, l.Kind) && !slices.Contains(kept, l) && len(kept) < limit {
			kept = append(kept, l)
		}
	}
	return kept
}

// summaries tells what came of each look-up.
func summaries(r *redact.Redactor, all []Found) redact.Text {
	var lines []redact.Text
	for _, found := range all {
		asked := r.Text(string(found.Kind) + " " + found.Text).OneLine().Clip(maxLabelBytes)
		lines = append(lines, redact.Sprintf("You asked for (%s): %s.", asked, found.Summary))
	}
	return redact.Join(lines, "\n")
}
