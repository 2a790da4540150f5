package prompts

import (
	"errors"
	"fmt"
	"slices"
	"sort"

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
)

var fixForm = mustForm("fix")

// FixSubject is what a fix is asked for.
type FixSubject struct {
	Finding finding.Finding
	// Cause is an earlier explanation, if there is one.
	Cause redact.Text
	// Rejected says, for each rejected fix, what it was and why. The newest is first.
	Rejected []redact.Text
	// Earlier is the diff of a fix to revise, and Instruction what an approver wants changed in it. Both may be empty.
	// Instruction stands outside the untrusted element.
	Earlier, Instruction redact.Text
	// Excerpts has the most useful first. That one is always sent.
	Excerpts []Excerpt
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

// Excerpt is a file to show. Views are ever smaller parts of it, of which the largest that fits is sent.
type Excerpt struct {
	// Note says why it is shown.
	Path, Note redact.Text
	Lines      int
	Views      []View
}

// View is the lines From to To of a file, counted from 1.
type View struct {
	From, To int
	Text     redact.Text
}

// Fix words a prompt of at most budget tokens that asks for a fix and its test. Each excerpt gets its smallest view
// before any gets a larger one, the list of files comes last, and the prompt says what was left out.
func Fix(r *redact.Redactor, subject FixSubject, budget int) (Prompt, error) {
	if len(subject.Excerpts) == 0 || slices.ContainsFunc(subject.Excerpts, func(e Excerpt) bool { return len(e.Views) == 0 }) {
		return Prompt{}, errors.New("there is no source to show")
	}
	d := fixDraft{redactor: r, subject: subject, budget: budget, views: make([]*View, len(subject.Excerpts))}
	d.fault, d.failure = d.wordFault(), d.wordFailure()
	for i, excerpt := range subject.Excerpts {
		smallest := excerpt.Views[len(excerpt.Views)-1:]
		if d.views[i] = &smallest[0]; i > 0 && !d.fits() {
			d.views[i] = nil
		}
	}
	for i := range subject.Excerpts {
		d.widen(i)
	}
	if subject.MayAsk > 0 {
		// As in cutToFit, the search ends just past a count that it saw fit.
		d.listed = sort.Search(len(subject.Files), func(n int) bool { d.listed = n + 1; return !d.fits() })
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

// fixDraft words one subject with any choice of views and listed files. It keeps its errors in err.
type fixDraft struct {
	redactor       *redact.Redactor
	subject        FixSubject
	budget         int
	fault, failure redact.Text
	// views holds the chosen view of each excerpt, or nil.
	views  []*View
	listed int
	err    error
}

func (d *fixDraft) fits() bool { return d.prompt().Tokens() <= d.budget }

func (d *fixDraft) widen(i int) {
	had, views := d.views[i], d.subject.Excerpts[i].Views
	for v := 0; had != nil && v < len(views); v++ {
		if d.views[i] = &views[v]; d.fits() {
			return
		}
	}
	d.views[i] = had
}

func (d *fixDraft) prompt() Prompt {
	parts := []redact.Text{d.fault}
	var leftOut []redact.Text
	for i, excerpt := range d.subject.Excerpts {
		if d.views[i] == nil {
			leftOut = append(leftOut, excerpt.Path)
		} else {
			parts = append(parts, wordExcerpt(excerpt, *d.views[i]))
		}
	}
	parts = append(parts, labelled(redact.Const("Left out to fit the size limit: "), redact.Join(leftOut, ", ")))
	if d.listed > 0 {
		parts = append(parts, redact.Sprintf("Other files (%d of %d):\n%s", d.listed, d.subject.FileCount, redact.Join(d.subject.Files[:d.listed], "\n")))
	}
	data := redact.Join(append(parts, d.failure), "\n\n")
	view := struct {
		Kind            finding.Kind
		Fence, TestPlan redact.Text
		Instruction     redact.Text
		Rejected        bool
		Attempt, MayAsk int
	}{Kind: d.subject.Finding.Kind, Fence: fenceName(data), Rejected: len(d.subject.Rejected) > 0, MayAsk: d.subject.MayAsk}
	view.TestPlan = d.subject.TestPlan.OneLine()
	view.Instruction = d.subject.Instruction
	if d.subject.Failures > 0 {
		view.Attempt = d.subject.Failures + 1
	}
	prompt, err := fixForm.surround(d.redactor, view, view.Fence, data)
	d.err = errors.Join(d.err, err)
	return prompt
}

// wordExcerpt gives no line numbers beside the lines, since a model would copy them into its search.
func wordExcerpt(excerpt Excerpt, view View) redact.Text {
	part := redact.Const("whole")
	if view.From > 1 || view.To < excerpt.Lines {
		part = redact.Sprintf("only lines %d to %d of %d", view.From, view.To, excerpt.Lines)
	}
	return redact.Sprintf("File %s (%s). %s\n```\n%s\n```", excerpt.Path, part, excerpt.Note, view.Text)
}

func (d *fixDraft) wordFault() redact.Text {
	f := d.subject.Finding
	lines := []redact.Text{labelled(redact.Const("Fault: "), d.sentence(f.Title))}
	if len(f.Evidence) > 0 {
		lines = append(lines, labelled(redact.Const("The log says:\n"), d.passage(f.Evidence[0].Text)))
	}
	lines = append(lines, labelled(redact.Sprintf("%s\n", traceHeading), d.passage(traceBeyondEvidence(f))))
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

func (d *fixDraft) wordFailure() redact.Text {
	return redact.Join([]redact.Text{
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
