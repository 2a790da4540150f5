package prompts

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxFieldBytes and maxQuoteBytes bound what is kept of an answer. A cut is marked with an ellipsis.
	maxFieldBytes = 1000
	maxQuoteBytes = 400
	// maxQuotes is how many quotes are kept. All are checked.
	maxQuotes = 5
)

// Answer is an explanation that passed the checks.
type Answer struct {
	Cause    redact.Text `json:"cause"`
	NextStep redact.Text `json:"next_step"`
	// Confidence is low, medium or high.
	Confidence string  `json:"confidence"`
	Quotes     []Quote `json:"quotes"`
	Harmless   bool    `json:"harmless"`
	// More is the topic that the model asks for, out of those that were offered, or empty.
	More Topic `json:"more"`
	// Lookups are those that it asks for, out of the kinds that were offered. They are not redacted, and not stored.
	Lookups []Lookup `json:"-"`
}

// Quote is text that stands in the evidence at its origin.
type Quote struct {
	Origin
	Text redact.Text `json:"text"`
}

// noCause is the cause of an answer which says that none shows. The model's own words for it rest on no quote.
var noCause = redact.Const("The evidence shows no cause.")

// reply mirrors the schemas of both forms. A field that is missing or null is left empty.
type reply struct {
	Quotes     []replyQuote `json:"quotes"`
	Cause      string       `json:"cause"`
	NextStep   string       `json:"next_step"`
	Confidence string       `json:"confidence"`
	Harmless   bool         `json:"harmless"`
	More       Topic        `json:"more"`
	NoCause    bool         `json:"no_cause"`
	Lookups    []Lookup     `json:"look_up"`
}

type replyQuote struct {
	Evidence string `json:"evidence"`
	Text     string `json:"text"`
}

// Check returns the model's answer, redacted and bounded, or the reason to drop it. The answer must be one object of
// the schema, alone or in a Markdown code fence, with at least one quote unless it says that no cause shows. Each quote
// must stand in the evidence that it cites, as that was sent. An error repeats nothing that the model wrote.
func (e *Explanation) Check(content string) (Answer, error) {
	var got reply
	if err := decode(content, &got); err != nil {
		return Answer{}, err
	}
	lookups := usable(got.Lookups, e.offered, maxLookups)
	// A model that wants to see more first has found no cause so far.
	if len(lookups) > 0 && len(got.Quotes) == 0 {
		got.NoCause = true
		got.NextStep = cmp.Or(got.NextStep, "Read the evidence, and the logs round it.")
	}
	answer, err := e.answer(got)
	if err != nil {
		return Answer{}, err
	}
	if slices.Contains(e.menu, got.More) {
		answer.More = got.More
	}
	answer.Lookups = lookups
	return answer, nil
}

func (e exhibits) answer(got reply) (Answer, error) {
	answer := Answer{
		Cause: kept(e.redactor, got.Cause, maxFieldBytes), NextStep: kept(e.redactor, got.NextStep, maxFieldBytes),
		Confidence: got.Confidence, Harmless: got.Harmless,
	}
	if got.NoCause {
		answer.Cause, answer.Confidence, answer.Harmless = noCause, "low", false
	}
	switch {
	case answer.Cause.IsZero():
		return Answer{}, errors.New("it gives no cause")
	case answer.NextStep.IsZero():
		return Answer{}, errors.New("it gives no next step")
	case !slices.Contains([]string{"low", "medium", "high"}, answer.Confidence):
		return Answer{}, errors.New("its confidence is not low, medium or high")
	case len(got.Quotes) == 0 && !got.NoCause:
		return Answer{}, errors.New("it quotes no evidence")
	}
	for i, given := range got.Quotes {
		quote, err := e.check(given)
		if err != nil {
			return Answer{}, fmt.Errorf("quote %d %w", i+1, err)
		}
		if len(answer.Quotes) < maxQuotes && !slices.Contains(answer.Quotes, quote) {
			answer.Quotes = append(answer.Quotes, quote)
		}
	}
	return answer, nil
}

// kept redacts first: joining lines or cutting could hide a secret's shape.
func kept(r *redact.Redactor, text string, limit int) redact.Text {
	return r.Text(text).OneLine().Clip(limit)
}

func decode(content string, into any) error {
	if err := json.Unmarshal([]byte(unfence(content)), into, json.RejectUnknownMembers(true)); err != nil {
		return misshapen(err)
	}
	return nil
}

func misshapen(err error) error {
	var semantic *json.SemanticError
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return errors.New("it has a field that the schema does not")
	case errors.As(err, &semantic):
		return errors.New("a value in it is not of the schema's type")
	}
	return errors.New("it is not one valid JSON object")
}

// unfence takes off the Markdown code fence that models add when the server does not enforce the schema.
func unfence(content string) string {
	inner, opened := strings.CutPrefix(strings.TrimSpace(content), "```")
	inner, closed := strings.CutSuffix(inner, "```")
	if !opened || !closed {
		return content
	}
	return strings.TrimPrefix(strings.TrimPrefix(inner, "json"), "JSON")
}
