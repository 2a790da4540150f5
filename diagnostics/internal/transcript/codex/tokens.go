package codex

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// tokenLedger counts each token once. Current versions record every response. Older ones have only token_count, whose
// running total is repeated often, starts again in some resumes, and in a fork starts at the original's.
type tokenLedger struct {
	// PerRequest is set once a usage record has been seen, and Response is the last one's id.
	PerRequest bool   `json:"per_request,omitempty"`
	Response   string `json:"response,omitempty"`
	Total      counts `json:"total,omitzero"`
	// Unbilled says that the model has written something since the total last rose.
	Unbilled bool   `json:"unbilled,omitempty"`
	Model    string `json:"model,omitempty"`
	Limit    int64  `json:"limit,omitempty"`
}

type counts struct {
	Input   int64 `json:"input"`
	Cached  int64 `json:"cached"`
	Written int64 `json:"written,omitempty"`
	Output  int64 `json:"output"`
}

func countsOf(usage jsonview.Value) (c counts) {
	usage.ForEach(func(key string, value jsonview.Value) bool {
		switch n := max(value.Int(), 0); key {
		case "input_tokens":
			c.Input = n
		case "cached_input_tokens":
			c.Cached = n
		case "cache_write_input_tokens":
			c.Written = n
		case "output_tokens":
			c.Output = n
		}
		return true
	})
	return c
}

func (r *reader) usageRecord(record jsonview.Value) {
	id := transcript.SafeID(record.Get("response_id").Str())
	if id == r.Ledger.Response && id != "" && id != "REDACTED" {
		return
	}
	r.Ledger.PerRequest, r.Ledger.Response = true, id
	if model := record.Get("model").Str(); model != "" {
		r.Ledger.Model = transcript.SafeID(model)
	}
	used := countsOf(record.Get("usage"))
	r.bill(used, used)
}

func (r *reader) tokenCount(info jsonview.Value) {
	if r.Ledger.PerRequest || !info.IsObject() {
		return
	}
	before, total := r.Ledger.Total, countsOf(info.Get("total_token_usage"))
	if total == before {
		return
	}
	r.Ledger.Total = total
	if limit := info.Get("model_context_window").Int(); limit > 0 {
		r.Ledger.Limit = limit
	}
	last := countsOf(info.Get("last_token_usage"))
	rise := counts{Input: total.Input - before.Input, Cached: total.Cached - before.Cached, Output: total.Output - before.Output}
	inherits := r.Replay.Original != ""
	switch first := before == (counts{}); {
	case first && inherits && total != last && !r.Ledger.Unbilled: // the original's last count, told again
	case first || inherits || total == last || min(rise.Input, rise.Cached, rise.Output) < 0:
		r.bill(last, last)
	default:
		r.bill(rise, last) // the rise also covers a count that was lost
	}
}

func (r *reader) bill(used, request counts) {
	if used == (counts{}) {
		return
	}
	if !r.Ledger.Unbilled {
		r.Turn.Owed = false // the model did answer, with nothing
	}
	r.Ledger.Unbilled = false
	r.Turn.Answering = r.Turn.Answering && len(r.Turn.Calls) > 0 // what follows is another request's
	r.say(transcript.Event{
		Type:  transcript.Usage,
		Usage: transcript.Tokens{Input: used.Input, Cached: used.Cached, Output: used.Output},
		Load: transcript.Load{
			Model: r.Ledger.Model, Context: request.Input, Limit: r.Ledger.Limit,
			CacheRead: request.Cached, CacheWrite: request.Written,
		},
	})
}
