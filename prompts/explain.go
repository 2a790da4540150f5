package prompts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// minEvidenceBytes is the least of a finding's own line that is worth asking about.
const minEvidenceBytes = 80

var (
	explainForm     = mustForm("explain")
	fullExplainForm = mustForm("explain-full")
)

// Topic is a sort of evidence of which a model may ask for more, in the small form of a prompt.
type Topic string

// The menu of an answer's "more" field.
const (
	nothing     Topic = "nothing"
	moreLines   Topic = "log_lines"
	moreSteps   Topic = "session_steps"
	moreSource  Topic = "source"
	moreCommits Topic = "commits"
)

// Subject is what an explanation is asked for: one finding, or the findings of one incident.
type Subject struct {
	// Findings has the likely first cause first. Timeline is the incident's, and holds the lines shown of the others.
	Findings []finding.Finding
	Timeline []finding.Moment
	// Status is one word for where the first finding stands, such as "new".
	Status  redact.Text
	Context Context
	// Asked holds the topics that the model has asked for. MayAsk offers it the others, where there is more to show.
	Asked  []Topic
	MayAsk bool
	// Found holds what came of its look-ups, which the full form offers in place of topics.
	Found []Found
}

// Context is all that could be shown round a fault. A prompt takes a little of each part, and more of one that was asked for.
type Context struct {
	diagnostics.Context
	// Code is the source at the top frames, innermost first.
	Code []Code
	// Commits has one line for each recent commit that touches that source, newest first.
	Commits []redact.Text
	// InRepository and InLogs answer look-ups, and are nil where none can be offered. This package calls neither.
	InRepository, InLogs func(Lookup) Found
}

// Code is a part of a source file. Lines[At] is the frame's, and has the number Line. Note says if that is in doubt.
type Code struct {
	Path, Note redact.Text
	Lines      []redact.Text
	At, Line   int
}

// Explanation is the prompt that asks for a cause. It remembers the evidence as it was sent, to check the answer against.
type Explanation struct {
	Prompt
	exhibits
	menu []Topic
	// offered holds the kinds of look-up that the answer may ask for.
	offered []LookupKind
}

// Explain words a prompt within the style's budget. The least useful evidence is left out first, the first finding's
// own line is cut last, and the prompt says so.
func Explain(r *redact.Redactor, subject Subject, style Style) (*Explanation, error) {
	d := newEvidenceList(r, subject, style.Budget)
	if len(d.pieces) == 0 {
		return nil, errors.New("the finding has no evidence that an answer could quote")
	}
	var err error
	word := func(sent []piece) *Explanation {
		e, failed := d.word(sent, style.Language)
		err = cmp.Or(err, failed)
		return e
	}
	fits := func(sent ...piece) bool { return word(sent).Tokens() <= style.Budget }
	sent := d.pieces
	if !fits(sent...) {
		sent = []piece{cutToFit(d.pieces[0], fits)}
		for _, next := range slices.SortedStableFunc(slices.Values(d.pieces[1:]), func(a, b piece) int { return a.rank - b.rank }) {
			more := append(slices.Clone(sent), next)
			if slices.SortFunc(more, func(a, b piece) int { return a.order - b.order }); fits(more...) {
				sent = more
			}
		}
	}
	e := word(sent)
	if err == nil && e.Tokens() > style.Budget {
		err = overBudget(style.Budget, e.Prompt)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

// cutToFit returns p with as much of its text as fits, but no less than minEvidenceBytes.
func cutToFit(p piece, fits func(...piece) bool) piece {
	if fits(p) {
		return p
	}
	cut := func(limit int) piece {
		short := p
		short.text = p.text.Clip(max(limit, minEvidenceBytes))
		return short
	}
	// The fence's name changes with the text, so size is not quite monotonic; but the search only ever ends just past
	// a length that it saw fit.
	tooLong := sort.Search(len(p.text.String()), func(limit int) bool { return !fits(cut(limit)) })
	return cut(tooLong - 1)
}

func (d *evidenceList) word(sent []piece, language string) (*Explanation, error) {
	e := &Explanation{exhibits: exhibits{d.redactor, sent}}
	if d.full {
		return e, d.wordFull(e, language)
	}
	menu := []string{string(nothing)}
	// More would not fit where some is already left out.
	if d.MayAsk && len(sent) == len(d.pieces) {
		e.menu = d.further
	}
	for _, topic := range e.menu {
		menu = append(menu, string(topic))
	}
	view := frame{Language: language, LeftOut: d.leftOut(sent), Menu: strings.Join(menu[1:], ", "), Linked: len(d.Findings) > 1}
	var err error
	e.Prompt, err = explainForm.fill(d.redactor, view, e.data(), e.ids(), menu)
	return e, err
}

// wordFull words the form for a capable model. What it asks for takes the place of other evidence, so look-ups are
// offered even if some is left out.
func (d *evidenceList) wordFull(e *Explanation, language string) (err error) {
	view := frame{Language: language, LeftOut: d.leftOut(e.sent), Linked: len(d.Findings) > 1}
	view.InRepository = d.MayAsk && d.Context.InRepository != nil
	view.InLogs = d.MayAsk && d.Context.InLogs != nil
	if view.InRepository {
		e.offered = append(e.offered, repositoryLookups...)
	}
	if view.InLogs {
		e.offered = append(e.offered, LookupLogs)
	}
	// The summaries repeat the model's own words, so they are no evidence that it could quote.
	data := redact.Join([]redact.Text{e.data(), d.summaries}, "\n")
	e.Prompt, err = fullExplainForm.fill(d.redactor, view, data, nil, nil)
	return err
}

// leftOut says what the model does not see.
func (d *evidenceList) leftOut(sent []piece) string {
	var sorts, parts []string
	counts := map[string]int{}
	for _, p := range d.pieces {
		if !slices.ContainsFunc(sent, func(s piece) bool { return s.order == p.order }) {
			if counts[p.sort]++; counts[p.sort] == 1 {
				sorts = append(sorts, p.sort)
			}
		}
	}
	if sent[0].text != d.pieces[0].text {
		parts = append(parts, "the end of e1")
	}
	for _, sort := range sorts {
		parts = append(parts, fmt.Sprint(counts[sort], " ", sort))
	}
	if len(parts) > 0 {
		parts = []string{strings.Join(parts, ", ") + " (no room)"}
	}
	for _, missing := range d.Context.Missing {
		parts = append(parts, missing.String())
	}
	return strings.Join(parts, "; ")
}
