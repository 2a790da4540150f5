package prompts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxFixAnswerBytes bounds an answer to a [Fix] prompt.
	maxFixAnswerBytes = 128 << 10
	// maxTitleBytes is the usual limit of a commit's subject.
	maxTitleBytes = 72
	// maxFixLookups is one more than any setting allows, so that the caller can tell when there are too many.
	maxFixLookups = 21
)

// FixAnswer is an answer of the right shape. With neither Edits nor Lookups, the model declines for the reason Why.
//
// Its plain strings are as the model wrote them, since they are matched against files: they are not redacted, and no
// policy has seen them. Title may be empty.
type FixAnswer struct {
	Title, Why redact.Text
	Edits      []FixEdit
	// Test is the text of a new test file, or empty.
	Test string
	// Lookups holds the files that it asks for, and then its other look-ups.
	Lookups []Lookup
}

// FixEdit asks for Search to be replaced in the file at Path.
type FixEdit struct {
	Path    string `json:"path"`
	Search  string `json:"search"`
	Replace string `json:"replace"`
}

// fixReply mirrors the schemas of both forms.
type fixReply struct {
	Why       string    `json:"why"`
	Edits     []FixEdit `json:"edits"`
	Test      string    `json:"test"`
	Title     string    `json:"title"`
	NeedFiles []string  `json:"need_files"`
	Lookups   []Lookup  `json:"look_up"`
}

// CheckFix reads the answer to a [Fix] prompt: one object of the schema, alone or in a Markdown code fence. It drops
// edits that change nothing or repeat another. An error repeats nothing that the model wrote.
func CheckFix(r *redact.Redactor, content string) (FixAnswer, error) {
	if len(content) > maxFixAnswerBytes {
		return FixAnswer{}, fmt.Errorf("it is longer than %d bytes", maxFixAnswerBytes)
	}
	var got fixReply
	if err := decode(content, &got); err != nil {
		return FixAnswer{}, err
	}
	answer := FixAnswer{
		Title: kept(r, got.Title, maxTitleBytes),
		Why:   kept(r, got.Why, maxFieldBytes),
		Test:  unfenceCode(got.Test),
	}
	var files []Lookup
	for _, name := range got.NeedFiles {
		files = append(files, Lookup{LookupFile, name})
	}
	answer.Lookups = usable(append(files, got.Lookups...), append(slices.Clone(repositoryLookups), LookupLogs), maxFixLookups)
	idle := false
	for _, edit := range got.Edits {
		if edit.Search == edit.Replace {
			idle = idle || edit.Search != ""
		} else if !slices.Contains(answer.Edits, edit) {
			answer.Edits = append(answer.Edits, edit)
		}
	}
	switch {
	case len(answer.Edits) == 0 && idle:
		return FixAnswer{}, errors.New(`its edits change nothing: "replace" is the same as "search"`)
	case answer.Why.IsZero() && (len(answer.Edits) > 0 || len(answer.Lookups) == 0):
		return FixAnswer{}, errors.New(`its "why" is empty`)
	case len(answer.Edits) == 0 && len(answer.Lookups) == 0 && answer.Test != "":
		return FixAnswer{}, errors.New("it has a test but no edits")
	}
	return answer, nil
}

// unfenceCode returns a file's text with no Markdown code fence round it, and with one line end.
func unfenceCode(code string) string {
	code = strings.TrimSpace(code)
	if first, rest, _ := strings.Cut(code, "\n"); strings.HasPrefix(first, "```") {
		code = strings.TrimSpace(strings.TrimSuffix(rest, "```"))
	}
	if code == "" {
		return ""
	}
	return code + "\n"
}
