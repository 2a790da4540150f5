package claude

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// maxResponses bounds the answers whose lines may still come. Only inline sub-agents and second writers interleave them.
const maxResponses = 12

// ledger counts each token once, although every line of an answer repeats its usage, and the last line is right.
type ledger struct {
	Responses []response `json:"responses,omitempty"`
	// Total is all that has been reported.
	Total tokens `json:"total,omitzero"`
	// Model stands for the main thread's model. Ceiling is the size at which its context was last compacted unasked.
	Model   digest `json:"model,omitempty"`
	Ceiling int64  `json:"ceiling,omitempty"`
}

type response struct {
	ID   digest `json:"id"`
	Used tokens `json:"used"`
	// Calls says that it has asked for a tool.
	Calls bool `json:"calls,omitempty"`
}

// tokens are input with cached, cached, and output.
type tokens [3]int64

// response finds or adds the answer that a line belongs to.
func (l *ledger) response(m *message) (found *response, more bool) {
	id := digestOf(m.id)
	if masked(m.id) { // the size of its request tells it from its neighbours
		id = digestOf(m.usage.Query("[input_tokens,cache_read_input_tokens,cache_creation_input_tokens]").Raw())
	}
	for i := range l.Responses {
		if l.Responses[i].ID == id {
			return &l.Responses[i], true
		}
	}
	l.Responses = bounded.Append(l.Responses, response{ID: id}, maxResponses)
	return &l.Responses[len(l.Responses)-1], false
}

func (r *reader) count(response *response, m *message, more bool) {
	var fresh, output int64
	load := transcript.Load{Model: m.model}
	m.usage.ForEach(func(key string, value jsonview.Value) bool {
		switch key {
		case "input_tokens":
			fresh = max(value.Int(), 0)
		case "cache_read_input_tokens":
			load.CacheRead = max(value.Int(), 0)
		case "cache_creation_input_tokens":
			load.CacheWrite = max(value.Int(), 0)
		case "output_tokens":
			output = max(value.Int(), 0)
		}
		return true
	})
	load.Context = fresh + load.CacheRead + load.CacheWrite
	used := tokens{load.Context, load.CacheRead, output}
	if used == response.Used || used == (tokens{}) {
		return
	}
	if more && response.Used[0] > 0 {
		load = transcript.Load{}
	} else {
		load.Limit = cmp.Or(contextLimit(m.model, load.Context), r.ceiling(load))
	}
	r.report(used, response.Used, load)
	response.Used = used
}

func (r *reader) report(now, before tokens, load transcript.Load) {
	for i := range now {
		now[i] -= before[i]
		r.Ledger.Total[i] += now[i]
	}
	r.say(transcript.Event{Type: transcript.Usage, Usage: transcript.Tokens{Input: now[0], Cached: now[1], Output: now[2]}, Load: load})
}

// contextLimit knows only the models that have one size of window. The transcript does not say which size the others
// were run with.
func contextLimit(model string, context int64) int64 {
	const standard = 200_000
	if context <= standard && transcript.Starts(model, "claude-3-", "claude-haiku-4-5", "claude-opus-4-2025", "claude-opus-4-1-", "claude-opus-4-5") {
		return standard
	}
	return 0
}

// ceiling stands in for a limit that is not known. It lapses when the model changes, or a request outgrows it by a
// tenth: the session has then been given a larger window.
func (r *reader) ceiling(load transcript.Load) int64 {
	if r.thread != "" {
		return 0
	}
	l, model := &r.Ledger, digestOf(load.Model)
	if model != l.Model || load.Context > l.Ceiling+l.Ceiling/10 {
		l.Model, l.Ceiling = model, 0
	}
	return l.Ceiling
}

// unlisted takes from the closing totals the requests that have no record, such as a compaction's. The totals include
// sub-agents, whose own files count them, and leave out a killed process; in either case they are of no use.
func (r *reader) unlisted() {
	if _, err := os.Stat(filepath.Join(strings.TrimSuffix(r.path, ".jsonl"), "subagents")); err == nil || r.subagent {
		return
	}
	var total tokens
	r.record.whole.Get("modelUsage").ForEach(func(_ string, model jsonview.Value) bool {
		cached := model.Get("cacheReadInputTokens").Int()
		total[0] += model.Get("inputTokens").Int() + model.Get("cacheCreationInputTokens").Int() + cached
		total[1] += cached
		total[2] += model.Get("outputTokens").Int()
		return true
	})
	if counted := r.Ledger.Total; total[0] > counted[0] && total[1] >= counted[1] && total[2] >= counted[2] {
		r.report(total, counted, transcript.Load{})
	}
}
