package render

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const harmless = "The model thinks this is harmless."

// opinion is what a finding's one line cannot go without: why a model raised it, or that a model thinks it harmless.
func opinion(f report.Finding) string {
	switch a := f.Analysis; {
	case !f.Open():
		return ""
	case f.Kind == finding.ModelObservation && a == nil:
		return "A model's observation, which no rule confirms."
	case f.Kind == finding.ModelObservation:
		return credit(a) + " observed this, and no rule confirms it: " + sentence(flat(a.Cause))
	case a != nil && a.Harmless:
		return harmless
	}
	return ""
}

// usage gives the calls and tokens, and the cost if there is a price.
func usage(m report.Model) string {
	name := "Model (" + flat(m.Name) + ")"
	if m.Calls == 0 {
		return name + ": no calls in the last cycle."
	}
	tokens, cost := counted(m.Tokens, "token"), ""
	if m.PromptTokens+m.AnswerTokens > 0 {
		tokens += fmt.Sprintf(" (%s in, %s out)", humanize.Comma(m.PromptTokens), humanize.Comma(m.AnswerTokens))
	}
	if m.Cost > 0 {
		// Two decimals, or as many as give two digits that are not zero.
		decimals := max(2, 1-int(math.Floor(math.Log10(m.Cost))))
		cost = "costing " + strconv.FormatFloat(m.Cost, 'f', decimals, 64) + " at the configured prices"
	}
	return name + ": " + joined(", ", counted(m.Calls, "call"), tokens, cost) + "."
}
