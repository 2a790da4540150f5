package copilot

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// tokenLedger counts each token once. Current versions record every request. Older ones give only each message's
// output, and totals at each shutdown: those of one process's run in 1.0.10, and of all runs so far in 1.0.78.
type tokenLedger struct {
	// PerRequest is set once a usage record has been seen. From then on shutdown totals are ignored.
	PerRequest bool `json:"per_request,omitempty"`
	// Output is what messages have reported since the process started, and Answers counts them.
	Output  int64 `json:"output,omitempty"`
	Answers int64 `json:"answers,omitempty"`
	// Restores says that the version saves its totals, to go on from them after a resume.
	Restores bool `json:"restores,omitempty"`
	// Last holds the totals of the last shutdown.
	Last totals `json:"last,omitzero"`
}

type totals struct {
	transcript.Tokens
	Requests int64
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
		l.Answers++
		return transcript.Tokens{Output: output}
	case kind == "session.usage_checkpoint":
		l.Restores = true
	case kind == "session.resume":
		l.Output, l.Answers = 0, 0
	case kind == "session.shutdown":
		return l.shutDown(totalsOf(data.Get("modelMetrics")))
	}
	return transcript.Tokens{}
}

// shutDown returns what a shutdown's totals add to the tokens that have been counted.
func (l *tokenLedger) shutDown(now totals) transcript.Tokens {
	added := now.Tokens
	if l.includesLast(now) {
		added = transcript.Tokens{Input: now.Input - l.Last.Input, Cached: now.Cached - l.Last.Cached, Output: now.Output - l.Last.Output}
	}
	added.Output = max(added.Output-l.Output, 0)
	l.Output, l.Answers = 0, 0
	if now != (totals{}) {
		l.Last = now
	}
	return added
}

// includesLast reports whether totals go on from the last ones. The first version that does so is not known, so the
// run's own messages decide: the totals are either close to them, or close to them and the last totals together.
func (l *tokenLedger) includesLast(now totals) bool {
	switch {
	case now.Input < l.Last.Input || now.Cached < l.Last.Cached || now.Output < l.Last.Output:
		return false
	case l.Restores:
		return true
	case l.Output > 0:
		return 2*(now.Output-l.Output) > l.Last.Output
	}
	return 2*(now.Requests-l.Answers) > l.Last.Requests || now.Requests == 0
}

func totalsOf(models jsonview.Value) (sum totals) {
	models.ForEach(func(_ string, model jsonview.Value) bool {
		used := tokens(model.Get("usage"))
		sum.Input += used.Input
		sum.Cached += used.Cached
		sum.Output += used.Output
		sum.Requests += model.Get("requests.count").Int()
		return true
	})
	return sum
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
