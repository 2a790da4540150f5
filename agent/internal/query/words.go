package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/answers"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Terms is what a search looks for: words, and phrases that were typed between double quotes.
type Terms []string

// curlyQuotes straightens the quotes that a phone's keyboard types.
var curlyQuotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)

// ParseTerms reads a search. A phrase that is not closed runs to the end.
func ParseTerms(typed string) (terms Terms) {
	for i, part := range strings.Split(curlyQuotes.Replace(strings.ToLower(typed)), `"`) {
		if words := strings.Fields(part); i%2 == 0 {
			terms = append(terms, words...)
		} else if len(words) > 0 {
			terms = append(terms, strings.Join(words, " "))
		}
	}
	return terms
}

// In reports whether each term stands in one of the texts, in any case and with any spacing. Quotes and backticks in the
// texts are passed over, since a page shows no backticks and a phrase can hold no quotes.
func (terms Terms) In(texts ...string) bool {
	if len(terms) == 0 {
		return true
	}
	text := strings.Join(strings.Fields(unquoted.Replace(strings.ToLower(strings.Join(texts, "\x00")))), " ")
	return every(terms, func(term string) bool { return strings.Contains(text, unquoted.Replace(term)) })
}

var unquoted = strings.NewReplacer(`"`, "", "`", "", "“", "", "”", "", "„", "")

// appendMentioning appends the ids of the counted findings that may hold q's words, so that a search for a rare word
// decodes few. All that is searched of an indexed finding is in its source totals, but for its explanation.
func (s *snapshot) appendMentioning(ctx context.Context, ids []string, q Query, counts report.Counts) ([]string, error) {
	q.Status = "all"
	q.Limit = NoLimit
	rows, err := s.indexedRows(ctx, q, counts)
	if err != nil || len(rows) == 0 {
		return ids, err
	}
	longest := ""
	for piece := range strings.FieldsFuncSeq(strings.ToLower(q.Words), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		if len(piece) > len(longest) && piece != "at" { // a frame is shown as "function at file"
			longest = piece
		}
	}
	mentioning, err := s.state.Ledger.Mentioning(ctx, longest)
	if err != nil {
		return nil, err
	}
	slices.Sort(mentioning)
	analyses, err := answers.In(s.state.Ledger).Analyses(ctx)
	for _, row := range rows {
		if _, ok := slices.BinarySearch(mentioning, row.ID); ok || analyses[row.ID] != nil {
			ids = append(ids, row.ID)
		}
	}
	return ids, err
}

// wordTest returns the test of whether a finding holds all the words, as [Query.Words] defines it.
func (s *snapshot) wordTest(ctx context.Context, typed string) (func(ledger.Record) bool, error) {
	terms := ParseTerms(typed)
	if len(terms) == 0 {
		return func(ledger.Record) bool { return true }, nil
	}
	analyses, err := answers.In(s.state.Ledger).Analyses(ctx)
	sessions := map[string][]string{}
	for _, session := range s.sessions {
		sessions[session.ID] = []string{session.Agent, session.Project.String() + "/" + session.Branch.String(), session.Title.String()}
	}
	return func(r ledger.Record) bool {
		texts := slices.Concat([]string{r.ID, string(r.Kind), r.Severity.String(), r.Label()}, r.Sessions)
		for _, total := range r.SourceTotals {
			texts = append(appendTexts(texts, total.Finding), total.Host)
		}
		for _, id := range r.Sessions {
			texts = append(texts, sessions[id]...)
		}
		if analysis, ok := analyses[r.ID]; ok {
			texts = append(texts, analysis.Cause.String(), analysis.NextStep.String())
		}
		return terms.In(texts...)
	}, err
}

// appendTexts appends what a finding shows, with each place written as FILE:LINE.
func appendTexts(texts []string, f finding.Finding) []string {
	texts = append(texts, f.Title.String(), f.Remedy.String(), f.Trace.Text().String())
	if at := f.Location; at != nil {
		texts = append(texts, fmt.Sprintf("%s at %s:%d", at.Function, at.File, at.Line))
	}
	for _, e := range f.Evidence {
		texts = append(texts, fmt.Sprintf("%s:%d", e.Path, e.Line), e.Text.String())
		for _, line := range e.Before {
			texts = append(texts, line.String())
		}
	}
	for _, slot := range f.Slots {
		for _, value := range slot.Values {
			texts = append(texts, value.Text.String())
		}
	}
	return texts
}
