package view

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const harmless = "The model thinks this is harmless."

// credit says whose explanation follows.
func credit(a *report.Analysis) string {
	return "Model " + phrase.Brackets(phrase.Line(a.Model), a.Confidence+" confidence")
}

// opinion is what even a finding's one line must say: that only a model raised it, or that a model thinks it harmless.
func opinion(f report.Finding) string {
	a := f.Analysis
	switch {
	case !f.Open():
		return ""
	case f.Kind == finding.ModelObservation && a == nil:
		return "A model's observation, which no rule confirms."
	case f.Kind == finding.ModelObservation:
		return credit(a) + " observed this, and no rule confirms it: " + phrase.Sentence(a.Cause)
	}
	return phrase.If(a != nil && a.Harmless, harmless)
}

func analysisFacts(a *report.Analysis) (facts render.Notes) {
	facts.Add("Model", phrase.Line(a.Model))
	facts.Add("Confidence", a.Confidence)
	facts.Add("Cause", phrase.Line(a.Cause))
	facts.Add("Next step", phrase.Line(a.NextStep))
	facts.Add("Opinion", phrase.If(a.Harmless, harmless+" That changes neither its severity nor its place."))
	for _, q := range a.Quotes {
		facts.Add("Quote", q.Evidence+": "+phrase.Line(q.Text))
	}
	return facts
}

// modelLine says what the model did in the last cycle. It says that nothing left the machine only if that is certain.
func (v *View) modelLine() string {
	m := v.rep.Model
	probed := slices.ContainsFunc(v.rep.Sources, diagnostics.Reading.IsConfigured)
	switch {
	case v.opt.DryRun && m.Name.IsZero():
		return "Dry run: nothing was saved. Model off."
	case v.opt.DryRun:
		text := fmt.Sprintf("Dry run: nothing was saved%s. Model (%s) would get %s.",
			phrase.If(!probed, " or sent"), phrase.Line(m.Name), phrase.Count(len(m.Prompts), "prompt"))
		return phrase.Join(" ", text, phrase.Sentence(m.Error))
	case !m.Name.IsZero():
		return Usage(m) + phrase.Around(" An explanation is missing: ", phrase.Sentence(m.Error), "")
	case v.rep.Fleet != nil: // its report may hold no cycle of this host's
		return phrase.If(v.rep.LastCycle != nil, "Model off on this host.")
	case !v.opt.Joined.IsZero():
		return "Model off on this host."
	case slices.ContainsFunc(v.rep.Findings, func(f report.Finding) bool { return f.Analysis != nil }):
		return "Model off. The explanations are from earlier cycles."
	case probed || !reflect.ValueOf(v.rep.Branch).IsZero() || len(v.rep.Notifications) > 0: // each may talk to a server
		return "Model off."
	}
	return "Model off. Nothing left this machine."
}

// Usage gives a model's calls and tokens, and the cost if there is a price.
func Usage(m report.Model) string {
	name := "Model (" + phrase.Line(m.Name) + "): "
	if m.Calls == 0 {
		return name + "no calls in the last cycle."
	}
	text := name + phrase.Count(m.Calls, "call") + ", " + phrase.Count(m.Tokens, "token")
	if m.PromptTokens+m.AnswerTokens > 0 {
		text += fmt.Sprintf(" (%s in, %s out)", phrase.Number(m.PromptTokens), phrase.Number(m.AnswerTokens))
	}
	if m.Cost > 0 {
		// Two decimals, or as many as give two digits that are not zero.
		decimals := max(2, 1-int(math.Floor(math.Log10(m.Cost))))
		text += fmt.Sprintf(", costing %.*f at the configured prices", decimals, m.Cost)
	}
	return text + "."
}

// Prompts shows exactly what a dry run would have sent.
func Prompts(m report.Model) (blocks []render.Block) {
	for i, p := range m.Prompts {
		blocks = append(blocks, render.Verbatim{
			Title: fmt.Sprintf("prompt %d of %d, for finding %s", i+1, len(m.Prompts), p.Finding),
			Parts: []render.Part{{Label: "system", Text: p.System.String()}, {Label: "user", Text: p.User.String()}},
			End:   fmt.Sprint("end of prompt ", i+1),
		})
	}
	return blocks
}

// Exchanges returns the screen of what a model was sent about a finding, and what came back.
func Exchanges(all *report.Exchanges) render.Document {
	n := len(all.Exchanges)
	if n == 0 {
		return render.Document{
			Title: fmt.Sprintf("no prompt is on record for finding %.*s.", minPrefix, all.Finding),
			Closing: []string{"A finding is asked about when a model is on, unless it is info, history or from a private source, " +
				"and within the daily caps. `snagwatch scan --dry-run` shows what would be sent."},
		}
	}
	doc := render.Document{Title: fmt.Sprintf("%s about finding %.*s.", phrase.Count(n, "prompt"), minPrefix, all.Finding)}
	for i, e := range all.Exchanges {
		doc.Body = append(doc.Body, render.Verbatim{
			Title: fmt.Sprintf("Prompt %d of %d, to %s, %s", i+1, n, phrase.Line(e.Model), phrase.Stamp(e.At)),
			Parts: []render.Part{
				{Label: "system", Text: e.System.String()},
				{Label: "user", Text: e.User.String()},
				{Label: "answer schema", Text: e.Schema.String()},
				{Label: "reply, redacted", Text: e.Reply.String(), Quoted: true},
				{Label: "outcome", Text: outcome(e)},
			},
		})
	}
	return doc
}

func outcome(e report.Exchange) string {
	switch {
	case e.Dropped.IsZero():
		return "The answer passed the checks."
	case e.Reply.IsZero():
		return "No answer: " + phrase.Sentence(e.Dropped)
	}
	return "Not used: " + phrase.Sentence(e.Dropped)
}
