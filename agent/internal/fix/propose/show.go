package propose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// smallFileLines is the longest file that is shown whole without being asked for.
	smallFileLines = 150
	// functionReach bounds a function, and windowReach the least that is shown, in lines on each side of a spot.
	functionReach = 60
	windowReach   = 6
	// sampleLines is how much of a test shows the project's style, and importLines how much of a file shows its imports.
	sampleLines = 40
	importLines = 25
	// maxFileList bounds the paths that a prompt lists.
	maxFileList = 30
	// maxQuotedBytes bounds a line or a path that is quoted in a sentence.
	maxQuotedBytes = 160
)

var (
	// header starts a function, by keyword or, as in C and Java, by shape; control tells the latter from a branch.
	header  = lazy.MustCompile(`\b(func|def|fn|fun|function|sub)\b|\)[^()]*(\{|=>)\s*$|^\s*(public|private|protected|static)\b.*\(`)
	control = lazy.MustCompile(`^\W*(if|else|for|foreach|while|switch|catch|try|with|using|lock|match|select|synchronized|defer|go|return)\b`)
)

func (j *job) prompt() (prompts.Prompt, error) {
	subject := prompts.FixSubject{
		Finding: j.Finding, Excerpts: j.excerpts(), MayAsk: j.mayAsk(), TestPlan: j.Redactor.Text(j.plan.advice),
		Failures: j.failures, Problem: redact.Join([]redact.Text{j.last.problem, j.unshown}, ". "), Tried: j.last.tried, Output: j.last.output,
	}
	subject.Earlier, subject.Instruction = j.Revises.Diff, j.Revises.Revision.Words
	if j.Analysis != nil {
		subject.Cause = j.Analysis.Cause
	}
	for _, p := range slices.SortedStableFunc(slices.Values(j.Rejected), func(a, b proposal.Proposal) int { return b.Changed.Compare(a.Changed) }) {
		subject.Rejected = append(subject.Rejected, redact.Join([]redact.Text{p.Reason, redact.Sprintf("(the fix was: %s)", p.Title)}, " "))
	}
	others := slices.DeleteFunc(slices.Concat(j.tree.sources, j.tree.tests), func(name string) bool {
		return slices.ContainsFunc(subject.Excerpts, func(e prompts.Excerpt) bool { return e.Path.String() == name })
	})
	subject.FileCount = len(others)
	for _, name := range nearest(others, j.spots[0].path)[:min(len(others), maxFileList)] {
		subject.Files = append(subject.Files, j.quoted(name))
	}
	prompt, err := prompts.Fix(j.Redactor, subject, j.Config.PromptTokens)
	if errors.Is(err, prompts.ErrBudget) {
		err = fmt.Errorf("%w; raise fix.prompt_tokens", err)
	}
	return prompt, err
}

func (j *job) quoted(text string) redact.Text {
	return j.Redactor.Text(text).OneLine().Clip(maxQuotedBytes)
}

func (j *job) mayAsk() int {
	if j.fileRounds >= maxFileRounds {
		return 0
	}
	return max(j.Config.ExtraFiles-len(j.extra), 0)
}

// grant adds the files that the model asked for to those shown, and notes the first that it cannot have.
func (j *job) grant(names []string) {
	for _, name := range names {
		name = j.tree.tracked(name)
		_, err := change.Read(j.Base, name)
		switch {
		case slices.Contains(j.extra, name):
		case err == nil && j.mayAsk() > 0:
			j.extra = append(j.extra, name)
		case !j.unshown.IsZero():
		case err != nil:
			j.unshown = redact.Sprintf("A file that you asked for cannot be shown: %s", j.quoted(err.Error()))
		default:
			j.unshown = redact.Sprintf("You asked for more files than can be shown, from %s on", j.quoted(name))
		}
	}
}

// excerpts returns what to show, the most useful first.
func (j *job) excerpts() []prompts.Excerpt {
	var all []prompts.Excerpt
	add := func(name string, note redact.Text, lines []string, spans ...span) {
		if len(lines) > 0 {
			all = append(all, j.excerpt(name, note, lines, spans))
		}
	}
	var shown []string
	var imports func()
	for i, s := range j.spots {
		lines := j.view(s.path)
		small, function := len(lines) <= smallFileLines, functionAround(lines, s.line)
		if s.line > len(lines) || slices.ContainsFunc(j.spots[:i], func(o spot) bool { return o.path == s.path && (small || function.has(o.line)) }) {
			continue
		}
		spans := []span{function, {s.line - windowReach, s.line + windowReach}}
		if small || slices.Contains(j.extra, s.path) && !slices.Contains(shown, s.path) {
			spans = slices.Insert(spans, 0, span{1, len(lines)})
		} else if i == 0 && function.from > 1 {
			imports = func() { add(s.path, redact.Const("Its start."), lines, span{1, min(importLines, function.from-1)}) }
		}
		add(s.path, j.note(s, i, lines[s.line-1]), lines, spans...)
		shown = append(shown, s.path)
	}
	for _, name := range j.extra {
		if lines := j.view(name); !slices.Contains(shown, name) {
			add(name, redact.Const("You asked for it."), lines, span{1, len(lines)}, span{1, len(lines) / 2}, span{1, smallFileLines}, span{1, sampleLines})
		}
	}
	if name := j.plan.sample; name != "" && !slices.Contains(j.extra, name) {
		add(name, redact.Const("An existing test, to show the style. Do not repeat it."), j.view(name), span{1, sampleLines}, span{1, sampleLines / 2})
	}
	if imports != nil {
		imports()
	}
	return all
}

func (j *job) note(s spot, rank int, line string) redact.Text {
	switch {
	case s.logs:
		return redact.Sprintf("The message comes from this line: %s", j.quoted(line))
	case rank == 0:
		return redact.Sprintf("The fault is at this line: %s", j.quoted(line))
	}
	return redact.Sprintf("The trace passes through this line: %s", j.quoted(line))
}

// span is the lines from and to, counted from 1. It may reach past a file's ends.
type span struct{ from, to int }

func (s span) has(line int) bool { return s.from <= line && line <= s.to }

// excerpt keeps each span that is smaller than the one before it.
func (j *job) excerpt(name string, note redact.Text, lines []string, spans []span) prompts.Excerpt {
	e := prompts.Excerpt{Path: j.quoted(name), Note: note, Lines: len(lines)}
	size := len(lines) + 1
	for _, s := range spans {
		from, to := max(s.from, 1), min(s.to, len(lines))
		if n := to - from + 1; n > 0 && n < size {
			size = n
			e.Views = append(e.Views, prompts.View{From: from, To: to, Text: j.Redactor.Text(strings.Join(lines[from-1:to], "\n"))})
		}
	}
	return e
}

// view returns a file's lines as the model may see them, or nil.
func (j *job) view(name string) []string {
	text, err := change.Read(j.Base, name)
	if err != nil {
		return nil
	}
	return splitLines(redacted(j.Redactor, text))
}

// redacted redacts a whole file, since a part of it may lack what marks a secret, and keeps each line at its number.
func redacted(r *redact.Redactor, text string) string {
	whole := r.Text(text).String()
	if strings.Count(whole, "\n") == strings.Count(text, "\n") {
		return whole
	}
	// A mask took in several lines, as that of a private key does.
	var byLine strings.Builder
	if err := r.Filter(&byLine, strings.NewReader(text)); err != nil {
		return whole
	}
	return r.Text(byLine.String()).String()
}

// functionAround finds a function by its indentation, which serves for any language that is laid out as usual.
func functionAround(lines []string, line int) span {
	around := span{line - functionReach, line + functionReach}
	if line > len(lines) {
		return around
	}
	depth := len(indentOf(lines[line-1])) + 1
	for from := line; from >= max(around.from, 1); from-- {
		text := lines[from-1]
		if blank(text) || len(indentOf(text)) >= depth || closes(text) || strings.TrimSpace(text) == "{" {
			continue
		}
		depth = len(indentOf(text))
		if from < len(lines) && strings.TrimSpace(lines[from]) == "{" {
			text += " {"
		}
		if header.MatchString(text) && !control.MatchString(text) || depth == 0 {
			return span{from, min(endOfBlock(lines, line, depth), around.to)}
		}
	}
	return around
}

// endOfBlock returns the last line of the block at this depth that holds a line.
func endOfBlock(lines []string, line, depth int) int {
	for ; line < len(lines); line++ {
		if next := lines[line]; !blank(next) && len(indentOf(next)) <= depth {
			if closes(next) {
				return line + 1
			}
			break
		}
	}
	return line
}

func closes(line string) bool {
	line = strings.TrimSpace(line)
	return line == "end" || strings.HasPrefix(line, "}") || strings.HasPrefix(line, ")")
}

func blank(line string) bool      { return strings.TrimSpace(line) == "" }
func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }
