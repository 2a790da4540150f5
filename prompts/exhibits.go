package prompts

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// minQuoteLetters is the fewest letters and digits in a quote, unless it is all of its evidence. Anything shorter
// would stand in most logs by chance.
const minQuoteLetters = 6

var (
	// mask matches what the redactor leaves in place of a secret. Its letters say nothing about a fault.
	mask = lazy.MustCompile(`\[redacted:[^\]]*\]`)
	// stamp matches the time that opens a line or a JSON record. It costs some twenty tokens, so an offset stands in for it.
	stamp = lazy.MustCompile(`^\[?(\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d{1,2} )\d\d:\d\d:\d\d([.,]\d+)?(Z| ?[+-]\d\d:?\d\d| UTC)?\]?\s+` +
		`|^\{"@?(t|ts|time|timestamp)": ?("[\d:.+TZ -]+"|[\d.]+), ?`)
)

// Origin says where a piece of evidence stands, in terms that hold outside the prompt.
type Origin struct {
	// Member is the index of the finding that it belongs to, or -1 for a session's step, source or a commit.
	Member int `json:"member"`
	// Evidence is that finding's own id for it, or else words such as "before e1" or "source".
	Evidence string `json:"evidence"`
}

// piece is a text that an answer may quote.
type piece struct {
	Origin
	// heading stands above a run of pieces that share it. Note stands between the id and the text.
	heading, note, text redact.Text
	// order is its place in the prompt. The highest rank is the first to be left out, and is then counted under sort.
	order, rank int
	sort        string
}

// exhibits are the pieces in one prompt, whose ids run from e1.
type exhibits struct {
	redactor *redact.Redactor
	sent     []piece
}

func (e exhibits) ids() []string {
	ids := make([]string, len(e.sent))
	for i := range ids {
		ids[i] = fmt.Sprint("e", i+1)
	}
	return ids
}

func (e exhibits) label(i int) redact.Text {
	if note := e.sent[i].note; !note.IsZero() {
		return redact.Sprintf("e%d (%s):", i+1, note)
	}
	return redact.Sprintf("e%d:", i+1)
}

func (e exhibits) data() redact.Text {
	var lines []redact.Text
	for i, p := range e.sent {
		if i == 0 || p.heading != e.sent[i-1].heading {
			lines = append(lines, p.heading)
		}
		lines = append(lines, redact.Sprintf("%s %s", e.label(i), p.text))
	}
	return redact.Join(lines, "\n")
}

// check returns a quote that stands in the evidence that it cites. Only white space may differ, and the evidence's
// label or time may have been copied with it.
func (e exhibits) check(quote replyQuote) (Quote, error) {
	i := slices.Index(e.ids(), quote.Evidence)
	if i < 0 {
		return Quote{}, errors.New("cites evidence that was not sent")
	}
	evidence, text := e.sent[i].text.OneLine().String(), strings.Join(strings.Fields(quote.Text), " ")
	if !strings.Contains(evidence, text) {
		text = stamp.ReplaceAllString(strings.TrimPrefix(text, e.label(i).String()+" "), "")
	}
	switch {
	case !strings.Contains(evidence, text):
		return Quote{}, fmt.Errorf("does not stand in evidence %s", quote.Evidence)
	case text != evidence && letters(text) < minQuoteLetters:
		return Quote{}, errors.New("is too short to show anything")
	}
	return Quote{Origin: e.sent[i].Origin, Text: kept(e.redactor, text, maxQuoteBytes)}, nil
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
