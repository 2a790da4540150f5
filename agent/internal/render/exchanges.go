package render

import (
	"fmt"
	"io"

	"github.com/snagwatch/snagwatch/agent/report"
)

const neverAsked = "A finding is asked about when a model is on, unless it is info, history or from a private source, " +
	"and within the daily caps. `snagwatch scan --dry-run` shows what would be sent."

// ExchangesText writes each prompt exactly, and each reply behind a gutter, so that it cannot pose as anything else.
func ExchangesText(w io.Writer, all *report.Exchanges, opt Options) error {
	t := newTerminal(opt)
	t.title(exchangesVerdict(all))
	for i, e := range all.Exchanges {
		t.printf("\n===== %s =====\n", exchangeTitle(all, i))
		t.printf("----- system -----\n%s\n----- user -----\n%s\n----- answer schema -----\n%s\n----- reply, redacted -----\n", e.System, e.User, e.Schema)
		t.quote("| ", e.Reply.String())
		t.printf("----- outcome -----\n%s\n", outcome(e))
	}
	if len(all.Exchanges) == 0 {
		t.footer(nil, []string{neverAsked})
	}
	return t.flush(w)
}

// ExchangesMarkdown is [ExchangesText] as a document.
func ExchangesMarkdown(w io.Writer, all *report.Exchanges, _ Options) error {
	var d document
	d.printf("# snagwatch: %s\n", exchangesVerdict(all))
	for i, e := range all.Exchanges {
		d.printf("\n## %s\n", inert(exchangeTitle(all, i)))
		for _, part := range known([]fact{{"System", e.System.String()}, {"User", e.User.String()}, {"Answer schema", e.Schema.String()}, {"Reply, redacted", e.Reply.String()}}) {
			d.printf("\n%s:\n", part.name)
			d.block("text", part.value)
		}
		d.printf("\n%s\n", inert(outcome(e)))
	}
	if len(all.Exchanges) == 0 {
		d.printf("\n%s\n", neverAsked)
	}
	return d.flush(w)
}

// ExchangesJSON writes them all.
func ExchangesJSON(w io.Writer, all *report.Exchanges, _ Options) error { return writeJSON(w, all) }

func exchangesVerdict(all *report.Exchanges) string {
	if len(all.Exchanges) == 0 {
		return fmt.Sprintf("no prompt is on record for finding %.*s.", minPrefix, all.Finding)
	}
	return fmt.Sprintf("%s about finding %.*s.", counted(len(all.Exchanges), "prompt"), minPrefix, all.Finding)
}

func exchangeTitle(all *report.Exchanges, i int) string {
	e := all.Exchanges[i]
	return fmt.Sprintf("Prompt %d of %d, to %s, %s", i+1, len(all.Exchanges), flat(e.Model), stamp(e.At))
}

func outcome(e report.Exchange) string {
	switch {
	case e.Dropped.IsZero():
		return "The answer passed the checks."
	case e.Reply.IsZero():
		return "No answer: " + sentence(flat(e.Dropped))
	}
	return "Not used: " + sentence(flat(e.Dropped))
}
