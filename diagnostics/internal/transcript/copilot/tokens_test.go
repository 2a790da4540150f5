package copilot

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestShutdownTotalsCountOnce(t *testing.T) {
	type record struct{ kind, data string }
	// run has one answer, which may report its 40 tokens, and then a shutdown with totals for so many requests.
	run := func(reported, requests, input int) []record {
		const totals = `{"modelMetrics":{"m":{"requests":{"count":%d},"usage":{"inputTokens":%d,"outputTokens":%d}}}}`
		return []record{
			{"session.resume", "{}"},
			{"assistant.message", fmt.Sprintf(`{"outputTokens":%d}`, reported)},
			{"session.shutdown", fmt.Sprintf(totals, requests, input, 40*requests)},
		}
	}
	idle := []record{{"session.resume", "{}"}, run(40, 1, 100)[2]}
	for name, records := range map[string][]record{
		"totals of each run":           slices.Concat(run(40, 1, 100), run(40, 1, 200)),
		"totals so far":                slices.Concat(run(40, 1, 100), run(40, 2, 300)),
		"of each run, by requests":     slices.Concat(run(0, 1, 100), run(0, 1, 200)),
		"so far, by requests":          slices.Concat(run(0, 1, 100), run(0, 2, 300)),
		"a run that asked for nothing": slices.Concat(run(40, 1, 100), idle, run(40, 2, 300)),
	} {
		var ledger tokenLedger
		var sum transcript.Tokens
		for _, r := range records {
			used := ledger.read(r.kind, jsonview.Loose(r.data))
			sum.Input += used.Input
			sum.Output += used.Output
		}
		assert.Equal(t, transcript.Tokens{Input: 300, Output: 80}, sum, name)
	}
}
