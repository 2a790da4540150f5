package copilot

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// tokenLedger counts each token once. Current versions record every request. Older ones give only each message's
// output, and the totals of one process's run when it shuts down.
type tokenLedger struct {
	// PerRequest is set once a usage record has been seen. From then on shutdown totals are cumulative, and ignored.
	PerRequest bool `json:"per_request,omitempty"`
	// Output is what messages have reported since the process started.
	Output int64 `json:"output,omitempty"`
}

func (l *tokenLedger) read(kind string, data jsonview.Value) transcript.Tokens {
	switch {
	case kind == "session.usage_record":
		l.PerRequest = true
		return tokens(data.Get("usage"))
	case kind == "session.compaction_complete": // in neither the usage records nor the totals
		return tokens(data.Get("compactionTokensUsed"))
	case l.PerRequest:
	case kind == "assistant.message":
		output := data.Get("outputTokens").Int()
		l.Output += output
		return transcript.Tokens{Output: output}
	case kind == "session.resume":
		l.Output = 0
	case kind == "session.shutdown":
		var total transcript.Tokens
		data.Get("modelMetrics").ForEach(func(_ string, model jsonview.Value) bool {
			used := tokens(model.Get("usage"))
			total.Input, total.Cached, total.Output = total.Input+used.Input, total.Cached+used.Cached, total.Output+used.Output
			return true
		})
		total.Output, l.Output = max(total.Output-l.Output, 0), 0
		return total
	}
	return transcript.Tokens{}
}

func tokens(usage jsonview.Value) transcript.Tokens {
	either := func(current, older string) int64 { return max(usage.Get(current).Int(), usage.Get(older).Int()) }
	return transcript.Tokens{
		Input:  either("inputTokens", "input"),
		Cached: either("cacheReadTokens", "cachedInput"),
		Output: either("outputTokens", "output"),
	}
}

// load leaves out the cache's figures: providers report writes to it in too many ways to judge a collapse by.
func load(usage jsonview.Value) transcript.Load {
	return transcript.Load{Model: usage.Get("model").Str(), Context: usage.Get("inputTokens").Int(), Limit: usage.Get("maxPromptTokens").Int()}
}
