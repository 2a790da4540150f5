package prompts

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxFieldBytes and maxQuoteBytes bound what is kept of an answer. A cut is marked with an ellipsis.
	maxFieldBytes = 1000
	maxQuoteBytes = 400
	// maxQuotes is how many quotes are kept. All are checked.
	maxQuotes = 5
	// minQuoteLetters is the fewest letters and digits in a quote, unless it is all of its evidence. Anything shorter
	// would stand in most logs by chance.
	minQuoteLetters = 6
)

// mask matches what the redactor leaves in place of a secret. Its letters say nothing about a fault.
var mask = regexp.MustCompile(`\[redacted:[^\]]*\]`)

// Answer is an explanation that passed the checks.
type Answer struct {
	Cause, NextStep redact.Text
	// Confidence is low, medium or high.
	Confidence string
	Quotes     []Quote
}

// Quote is text that stands in the evidence with the id Evidence.
type Quote struct {
	Evidence string
	Text     redact.Text
}

// reply mirrors templates/explain.schema.json. A field that is missing or null is left empty, which no check accepts.
type reply struct {
	Cause      string       `json:"cause"`
	NextStep   string       `json:"next_step"`
	Confidence string       `json:"confidence"`
	Quotes     []replyQuote `json:"quotes"`
}

type replyQuote struct {
	Evidence string `json:"evidence"`
	Text     string `json:"text"`
}

// Check returns the model's answer, redacted and bounded, or the reason to drop it. The answer must be one object of
// the schema, alone or in a Markdown code fence, with at least one quote. Each quote must stand in the evidence that it
// cites, as that was sent; only white space may differ. An error repeats nothing that the model wrote.
func (e *Explanation) Check(content string) (Answer, error) {
	var got reply
	if err := json.Unmarshal([]byte(unfence(content)), &got, json.RejectUnknownMembers(true)); err != nil {
		return Answer{}, misshapen(err)
	}
	answer := Answer{Cause: e.kept(got.Cause, maxFieldBytes), NextStep: e.kept(got.NextStep, maxFieldBytes), Confidence: got.Confidence}
	switch {
	case answer.Cause.IsZero():
		return Answer{}, errors.New("it gives no cause")
	case answer.NextStep.IsZero():
		return Answer{}, errors.New("it gives no next step")
	case !slices.Contains([]string{"low", "medium", "high"}, got.Confidence):
		return Answer{}, errors.New("its confidence is not low, medium or high")
	case len(got.Quotes) == 0:
		return Answer{}, errors.New("it quotes no evidence")
	}
	for i, quote := range got.Quotes {
		if err := e.checkQuote(quote); err != nil {
			return Answer{}, fmt.Errorf("quote %d %w", i+1, err)
		}
		if len(answer.Quotes) < maxQuotes {
			answer.Quotes = append(answer.Quotes, Quote{Evidence: quote.Evidence, Text: e.kept(quote.Text, maxQuoteBytes)})
		}
	}
	return answer, nil
}

func (e *Explanation) checkQuote(quote replyQuote) error {
	i := indexOf(e.sent, quote.Evidence)
	if i < 0 {
		return errors.New("cites evidence that was not sent")
	}
	evidence, text := e.sent[i].Text.OneLine().String(), strings.Join(strings.Fields(quote.Text), " ")
	switch {
	case !strings.Contains(evidence, text):
		return fmt.Errorf("does not stand in evidence %s", quote.Evidence)
	case text != evidence && letters(text) < minQuoteLetters:
		return errors.New("is too short to show anything")
	}
	return nil
}

// kept redacts first: joining lines or cutting could hide a secret's shape.
func (e *Explanation) kept(text string, limit int) redact.Text {
	return e.redactor.Text(text).OneLine().Clip(limit)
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

func letters(text string) int {
	n := 0
	for _, r := range mask.ReplaceAllString(text, "") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			n++
		}
	}
	return n
}
