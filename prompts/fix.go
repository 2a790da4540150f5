package prompts

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// The evidence, a failed change and its output may each take one passageShare'th of the budget, and a sentence, such
	// as a reason, one sentenceShare'th. The rest is for source.
	passageShare  = 8
	sentenceShare = 32
	// maxRejections is how many rejected fixes a prompt recalls.
	maxRejections = 3
	// The log's lines before the fault take one logShare'th of the budget in the full form, and are at most maxLogLines.
	logShare    = 16
	maxLogLines = 40
	// maxLeftOut is how many of the files that did not fit are named.
	maxLeftOut = 8
)

var (
	fixForm     = mustForm("fix")
	fullFixForm = fixForm.withSchema("fix-full")
)

// FixSubject is what a fix is asked for.
type FixSubject struct {
	Finding finding.Finding
	// Around is what its log holds round it, and may be empty.
	Around diagnostics.Context
	// Cause is an earlier explanation, if there is one.
	Cause redact.Text
	// Rejected says, for each rejected fix, what it was and why. The newest is first.
	Rejected []redact.Text
	// Earlier is the diff of a fix to revise, and Instruction what an approver wants changed in it. Both may be empty.
	// Instruction stands outside the untrusted element.
	Earlier, Instruction redact.Text
	// Excerpts has the most useful first. They may overlap.
	Excerpts []Excerpt
	// Found is what came of the model's look-ups, whose excerpts are among the others. InLogs offers it the logs too.
	Found  []Found
	InLogs bool
	// Files are paths that the model may ask for, the most useful first, out of FileCount. It may ask for MayAsk.
	Files             []redact.Text
	FileCount, MayAsk int
	// TestPlan says where the new test will stand and how it is written. It is an instruction, and so stands outside the
	// untrusted element: it may name the repository's files and packages, and must hold no watched text.
	TestPlan redact.Text
	// Failures counts the answers that failed. Problem is why the last one did; Tried and Output, which may be empty,
	// are its change and what the tests printed.
	Failures               int
	Problem, Tried, Output redact.Text
}

// Fix words a prompt of at most budget tokens that asks for a fix and its test. It takes each excerpt in turn that
// still fits, and names the files of which none did.
func Fix(r *redact.Redactor, subject FixSubject, budget int) (Prompt, error) {
	if len(subject.Excerpts) == 0 {
		return Prompt{}, errors.New("there is no source to show")
	}
	d := fixDraft{redactor: r, subject: subject, budget: budget, full: budget > SmallBudget}
	// If many passages are long, each gets less, so that a quarter of the budget is left for source.
	room := 0
	for ; room < budget/4 && d.budget > budget/8; d.budget /= 2 {
		d.fault, d.failure = d.wordFault(), d.wordFailure()
		room = budget - d.prompt().Tokens()
	}
	if d.full && subject.MayAsk > 0 {
		room -= min(Tokens(redact.Join(subject.Files, "\n").String()), budget/sentenceShare)
	}
	// The listing only estimates its size, so it may take another try.
	for over := 1; over > 0 && room > 0; room -= over {
		d.source = listing{}
		for _, e := range subject.Excerpts {
			d.source.add(e, room)
		}
		over = d.prompt().Tokens() - budget
	}
	if len(d.source.files) == 0 {
		d.source.add(subject.Excerpts[0], math.MaxInt)
	}
	if subject.MayAsk > 0 {
		// As in cutToFit, the search ends just past a count that it saw fit.
		d.listed = sort.Search(len(subject.Files), func(n int) bool {
			d.listed = n + 1
			return d.prompt().Tokens() > budget
		})
	}
	prompt := d.prompt()
	if d.err != nil {
		return Prompt{}, fmt.Errorf("word the prompt: %w", d.err)
	}
	if prompt.Tokens() > budget {
		return Prompt{}, overBudget(budget, prompt)
	}
	return prompt, nil
}

// fixDraft words one subject with any choice of source and listed files. It keeps its errors in err.
type fixDraft struct {
	redactor *redact.Redactor
	subject  FixSubject
	// budget is what the passages take their shares of.
	budget         int
	full           bool
	fault, failure redact.Text
	source         listing
	listed         int
	err            error
}

func (d *fixDraft) prompt() Prompt {
	parts := []redact.Text{d.fault, d.source.text()}
	var leftOut []redact.Text
	for _, e := range d.subject.Excerpts {
		if !d.source.has(e.File) && !slices.Contains(leftOut, e.File.Path) && len(leftOut) < maxLeftOut {
			leftOut = append(leftOut, e.File.Path)
		}
	}
	parts = append(parts, labelled(redact.Const("Left out to fit the size limit: "), redact.Join(leftOut, ", ")))
	if d.listed > 0 {
		parts = append(parts, redact.Sprintf("Other files (%d of %d):\n%s", d.listed, d.subject.FileCount, redact.Join(d.subject.Files[:d.listed], "\n")))
	}
	data := redact.Join(append(parts, d.failure), "\n\n")
	view := struct {
		Kind                   finding.Kind
		Fence, TestPlan        redact.Text
		Instruction            redact.Text
		Rejected, Full, InLogs bool
		Attempt, MayAsk        int
	}{Kind: d.subject.Finding.Kind, Fence: fenceName(data), Rejected: len(d.subject.Rejected) > 0, MayAsk: d.subject.MayAsk}
	view.TestPlan = d.subject.TestPlan.OneLine()
	view.Instruction = d.subject.Instruction
	if d.subject.Failures > 0 {
		view.Attempt = d.subject.Failures + 1
	}
	form := fixForm
	if d.full {
		form, view.Full, view.InLogs = fullFixForm, true, d.subject.InLogs
	}
	prompt, err := form.surround(d.redactor, view, view.Fence, data)
	d.err = errors.Join(d.err, err)
	return prompt
}

func (d *fixDraft) wordFault() redact.Text {
	f := d.subject.Finding
	lines := []redact.Text{labelled(redact.Const("Fault: "), d.sentence(f.Title))}
	lines = append(lines, d.wordLog()...)
	lines = append(lines, labelled(redact.Const("A guess at the cause: "), d.sentence(d.subject.Cause)))
	lines = append(lines, labelled(redact.Const("The earlier fix, which is not applied to the files below:\n"), d.passage(d.subject.Earlier)))
	for _, rejected := range d.subject.Rejected[:min(len(d.subject.Rejected), maxRejections)] {
		lines = append(lines, labelled(redact.Const("Rejected earlier: "), d.sentence(rejected)))
	}
	if more := len(d.subject.Rejected) - maxRejections; more > 0 {
		lines = append(lines, redact.Sprintf("Older rejections left out: %d", more))
	}
	return redact.Join(lines, "\n")
}

// wordLog gives the fault as its log has it if that fits, and else as it is stored.
func (d *fixDraft) wordLog() []redact.Text {
	f, around := d.subject.Finding, d.subject.Around
	if len(f.Evidence) == 0 {
		return nil
	}
	var before redact.Text
	if d.full {
		lines := textsOf(around.Before, false)
		if len(lines) == 0 {
			lines = f.Evidence[0].Before
		}
		before = labelled(redact.Const("The log before it, with repeats left out:\n"), lastDistinct(lines, d.budget/logShare))
	}
	says := redact.Const("The log says:\n")
	whole := redact.Join(textsOf(around.Trace, false), "\n")
	if d.full && len(whole.String()) > len(f.Evidence[0].Text.String()) && d.passage(whole) == whole {
		return []redact.Text{before, labelled(says, whole)}
	}
	return []redact.Text{
		before, labelled(says, d.passage(f.Evidence[0].Text)), labelled(redact.Sprintf("%s\n", traceHeading), d.passage(traceBeyondEvidence(f, d.full))),
	}
}

// textsOf returns the lines' texts, with named each after its log's name.
func textsOf(lines []diagnostics.ContextLine, named bool) []redact.Text {
	texts := make([]redact.Text, len(lines))
	for i, line := range lines {
		texts[i] = line.Text
		if named {
			texts[i] = redact.Sprintf("%s: %s", line.Path, line.Text)
		}
	}
	return texts
}

// lastDistinct returns the last line of each shape, as far back as fits.
func lastDistinct(lines []redact.Text, tokens int) redact.Text {
	var kept []redact.Text
	seen := map[string]bool{}
	for _, line := range slices.Backward(lines) {
		key := shape(line)
		if seen[key] {
			continue
		}
		seen[key] = true
		line = line.Clip(fullLineBytes)
		tokens -= Tokens(line.String()) + 1
		if tokens < 0 || len(kept) == maxLogLines {
			break
		}
		kept = append(kept, line)
	}
	slices.Reverse(kept)
	return redact.Join(kept, "\n")
}

func (d *fixDraft) wordFailure() redact.Text {
	var searches []redact.Text
	for _, found := range slices.Backward(d.subject.Found) {
		searches = append(searches, lastDistinct(textsOf(found.Lines, true), d.budget/logShare))
	}
	return redact.Join([]redact.Text{
		d.passage(summaries(d.redactor, d.subject.Found)),
		labelled(redact.Const("Log lines that you asked for:\n"), d.passage(redact.Join(searches, "\n"))),
		labelled(redact.Const("Your last answer would have made this change:\n"), d.passage(d.subject.Tried)),
		labelled(redact.Const("Problem: "), d.passage(d.subject.Problem.OneLine())),
		labelled(redact.Const("Output:\n"), d.passage(d.subject.Output)),
	}, "\n")
}

func (d *fixDraft) sentence(text redact.Text) redact.Text {
	return clipTokens(text.OneLine(), d.budget/sentenceShare)
}

func (d *fixDraft) passage(text redact.Text) redact.Text {
	short := clipTokens(text, d.budget/passageShare)
	if short != text {
		return redact.Sprintf("%s\n(The rest was cut off to fit the size limit.)", short)
	}
	return text
}

func clipTokens(text redact.Text, tokens int) redact.Text {
	tooLong := sort.Search(len(text.String())+1, func(limit int) bool { return Tokens(text.Clip(limit).String()) > tokens })
	return text.Clip(tooLong - 1)
}

// labelled returns nothing for an empty text.
func labelled(label, text redact.Text) redact.Text {
	if text.IsZero() {
		return text
	}
	return redact.Sprintf("%s%s", label, text)
}
