package propose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/prompts"
)

// maxSearchBytes bounds one search, and with it the cost of matching.
const maxSearchBytes = 16 << 10

// changeOf turns an answer into exact edits, and names the file of its test. A fault of the answer is a *change.Refusal.
func (j *job) changeOf(answer prompts.FixAnswer) (c proposal.Change, testFile string, err error) {
	for _, asked := range answer.Edits {
		edit, err := j.exact(asked, c)
		if err != nil {
			return c, "", err
		}
		if change.IsTest(edit.Path) {
			c.Test = append(c.Test, edit)
		} else {
			c.Fix = append(c.Fix, edit)
		}
	}
	if len(c.Fix) == 0 {
		return c, "", &change.Refusal{Reason: "the edits change only tests, and the fix must be in the program itself"}
	}
	// A model that has put its test in the edits tends to repeat it.
	repeated := slices.ContainsFunc(c.Test, func(e proposal.Edit) bool { return strings.TrimSpace(e.Replace) == strings.TrimSpace(answer.Test) })
	if answer.Test != "" && !repeated {
		edit, err := j.newTest(answer.Test, c.Fix[0].Path)
		if err != nil {
			return c, "", err
		}
		c.Test = append(c.Test, edit)
	}
	for _, edit := range slices.Backward(c.Test) {
		c.TestName = j.newTestName(edit)
		if c.TestName != "" {
			return c, edit.Path, nil
		}
	}
	editsExisting := slices.ContainsFunc(c.Test, func(e proposal.Edit) bool { return e.Search != "" })
	if len(c.Test) > 0 && !editsExisting {
		return c, "", &change.Refusal{Reason: `"test" must be the source code of a test file, with one new test in it`}
	}
	return c, "", nil
}

// exact returns the edit that does what was asked, after the edits so far.
func (j *job) exact(asked prompts.FixEdit, sofar proposal.Change) (proposal.Edit, error) {
	edit := proposal.Edit{Path: j.tree.Tracked(asked.Path), Replace: asked.Replace}
	// The path is judged before the file is read, so that no refusal tells what a forbidden file holds.
	if err := change.CheckPath(edit.Path, j.Config.Policy); err != nil || asked.Search == "" {
		return edit, err
	}
	files, err := change.Apply(j.Base, sofar.Fix, sofar.Test)
	if err != nil {
		return edit, err
	}
	text := string(files[edit.Path])
	if files[edit.Path] == nil {
		text, err = change.Read(j.Base, edit.Path)
		if err != nil {
			return edit, err
		}
	}
	var reason string
	edit.Search, edit.Replace, reason = match(text, locate.Redacted(j.Redactor, edit.Path, text).String(), withLF(asked.Search), withLF(asked.Replace))
	if reason != "" {
		return edit, &change.Refusal{Path: edit.Path, Reason: fmt.Sprintf("%s. The search was: %s", reason, j.quoted(asked.Search))}
	}
	return edit, nil
}

const (
	notFound    = "the search text is not in the file; copy whole lines exactly as they are shown"
	foundTwice  = "the search text is in the file more than once; add the line before or after it"
	spansMasked = "the search text covers a masked value; choose lines next to it that have no mask, and leave that line as it is"
)

// match finds a search in a file, and returns the file's exact text with what to put in its place, or else a reason. The
// search must first stand once in seen, the file as redacted, so that guessing at a masked value tells the model nothing.
func match(text, seen, search, replace string) (exact, with, reason string) {
	if strings.Contains(search, "[redacted") {
		return "", "", spansMasked
	}
	if blank(search) || len(search) > maxSearchBytes {
		return "", "", notFound
	}
	find, whole := findLines, true
	if len(findLines(seen, search)) != 1 {
		find, whole = findText, false
	}
	inSeen, inText := find(seen, search), find(text, search)
	switch {
	case len(inSeen) == 0 && len(findLines(seen, search)) == 0:
		return "", "", notFound
	case len(inSeen) != 1:
		return "", "", foundTwice
	case len(inText) != 1:
		return "", "", spansMasked
	}
	start, end := inText[0][0], inText[0][1]
	if whole {
		replace = reindent(trimBlank(replace), trimBlank(search), withLF(text[start:end]))
		if replace == "" {
			end = lineEnd(text, end)
		}
	}
	if strings.HasSuffix(text[:lineEnd(text, start)], "\r\n") || lineEnd(text, start) == len(text) && strings.Contains(text, "\r\n") {
		replace = strings.ReplaceAll(replace, "\n", "\r\n")
	}
	// Whole lines can also be part of a longer line elsewhere. Their line ends tell them apart.
	if strings.Count(text, text[start:end]) > 1 {
		from, to := max(start-1, 0), end
		if replace != "" {
			to = lineEnd(text, end)
		}
		start, end, replace = from, to, text[from:start]+replace+text[end:to]
	}
	return text[start:end], replace, ""
}

// lineEnd returns the offset after the line end that follows an offset.
func lineEnd(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n + 1
	}
	return len(text)
}

// findText returns the first two places of a search, whatever the line ends. They may overlap.
func findText(text, search string) [][2]int {
	pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(search), "\n", `\r?\n`))
	var places [][2]int
	for from := 0; len(places) < 2 && from < len(text); {
		at := pattern.FindStringIndex(text[from:])
		if at == nil {
			break
		}
		places = append(places, [2]int{from + at[0], from + at[1]})
		if strings.HasPrefix(text[from+at[0]:], "\r\n") {
			from++
		}
		from += at[0] + 1
	}
	return places
}

// findLines returns the places of whole lines that differ from a search only in the space at their ends. A place leaves
// out the last line end.
func findLines(text, search string) [][2]int {
	want, lines := strings.Split(trimBlank(search), "\n"), slices.Collect(strings.Lines(text))
	var places [][2]int
	for i, start := 0, 0; i+len(want) <= len(lines); i, start = i+1, start+len(lines[i]) {
		found := lines[i : i+len(want)]
		if slices.EqualFunc(found, want, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) {
			places = append(places, [2]int{start, start + len(strings.TrimRight(strings.Join(found, ""), "\r\n"))})
		}
	}
	return places
}

// trimBlank drops the blank lines at both ends, and the last line end.
func trimBlank(text string) string {
	text = strings.TrimRight(text, " \t\n")
	return text[strings.LastIndexByte(text[:len(text)-len(strings.TrimLeft(text, " \t\n"))], '\n')+1:]
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }
