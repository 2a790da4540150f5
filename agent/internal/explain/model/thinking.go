package model

import (
	"slices"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// thinkingRooms are the tokens that a request may allow for thoughts, which count against the same limit as the answer.
// The second keeps a fix within the 16,384 that many models allow. The last gives the 25,000 that OpenAI advises.
var thinkingRooms = []int{0, 8000, 24_000}

// dailyShare keeps the room of one request to a tenth of the day's tokens, since all of it is reserved.
const dailyShare = 10

// family is what a model's name says of how to ask it.
type family struct {
	name *lazy.Regexp
	// effort is its automatic reasoning_effort. It is empty for those that refuse the field, or would start to think.
	effort string
	// thinks says that it may think unasked, and temperature that it takes 0 and does not loop at it.
	thinks, temperature bool
}

// openAIReasoner matches the models that refuse max_tokens and a temperature, also behind a gateway's prefix.
var openAIReasoner = lazy.MustCompile(`(?i)(^|/)(o\d|gpt-[5-9])`)

// families is searched in order.
var families = []family{
	{name: lazy.MustCompile(`(?i)(^|/)(o1-(mini|preview)|(o\d|gpt-[5-9]).*-(chat|pro|search))`), thinks: true},
	{name: openAIReasoner, effort: "low", thinks: true},
	{name: lazy.MustCompile(`(?i)gemini-2\.5-flash-lite`), temperature: true},
	{name: lazy.MustCompile(`(?i)gemini-2\.5`), effort: "low", thinks: true, temperature: true},
	{name: lazy.MustCompile(`(?i)gemini-([3-9]|(flash|pro).*-latest)|gpt-oss`), effort: "low", thinks: true},
	{name: lazy.MustCompile(`(?i)claude-(([a-z]+-)?(4[.-][7-9]|[5-9])\b|mythos)`), thinks: true},
	{name: lazy.MustCompile(`(?i)deepseek-r|qwq|reason|think|magistral|kimi-k(2\.[5-9]|[3-9])`), thinks: true},
}

func familyOf(name string) family {
	at := slices.IndexFunc(families, func(f family) bool { return f.name.MatchString(name) })
	if at < 0 {
		return family{temperature: true}
	}
	return families[at]
}

// firstEffort returns the reasoning_effort to send, or "" for none.
func firstEffort(cfg config.Model, f family) string {
	switch {
	case cfg.ReasoningEffort == "unset":
		return ""
	case !isAuto(cfg.ReasoningEffort):
		return cfg.ReasoningEffort
	case cfg.Server() == config.Ollama && f.effort == "":
		// Ollama has every model think that can, most know no levels, and its usual context has no room for that.
		return "none"
	}
	return f.effort
}

// limit is the most tokens that the model may write in this dialect. The room for thoughts never takes a request past a
// known context, where a local server would drop the start of the prompt.
func (c *Client) limit(d Dialect, prompt prompts.Prompt) int {
	room := min(d.Room, int(c.cfg.DailyTokens/dailyShare))
	if context := c.cfg.Context(); context > 0 {
		room = min(room, context-prompt.Tokens()-c.cfg.AnswerTokens)
	}
	return c.cfg.AnswerTokens + max(room, 0)
}

// withMoreRoom returns the dialect with the next larger room, which is d if there is none.
func (d Dialect) withMoreRoom() Dialect {
	if at := slices.IndexFunc(thinkingRooms, func(room int) bool { return room > d.Room }); at >= 0 && !d.RoomRefused {
		d.Room = thinkingRooms[at]
	}
	return d
}

// withLessRoom returns the dialect with the next smaller room, beyond which it will not go again.
func (d Dialect) withLessRoom() Dialect {
	d.Room, d.RoomRefused = thinkingRooms[max(slices.Index(thinkingRooms, d.Room)-1, 0)], true
	return d
}

// cutByThoughts reports whether an answer that was cut off would have fitted, had the model not thought first. Some
// servers give no sign of thoughts but an answer that is far shorter than its limit.
func (c *Client) cutByThoughts(response openai.ChatCompletionResponse) bool {
	message, details := response.Choices[0].Message, response.Usage.CompletionTokensDetails
	text := textOf(message)
	return details != nil && details.ReasoningTokens > 0 || message.ReasoningContent != "" || opensThought.MatchString(text) ||
		prompts.Tokens(text) < c.cfg.AnswerTokens
}

// cutOff is the error for an answer that met its limit. If thoughts were to blame it gives later requests more room,
// as far as that is possible.
func (c *Client) cutOff(prompt prompts.Prompt, byThoughts bool) *Error {
	if !byThoughts {
		return &Error{Lasting: true, Reason: redact.Sprintf(
			"the answer was cut off; raise model.answer_tokens (now %d) or the server's context size", c.cfg.AnswerTokens)}
	}
	limit, next := c.limit(c.Dialect, prompt), c.Dialect.withMoreRoom()
	if c.limit(next, prompt) > limit {
		c.Dialect = next
		return &Error{roomier: true, Reason: redact.Sprintf(
			"the answer was cut off at %d tokens, thoughts included; the next request allows more, as does a larger model.answer_tokens", limit)}
	}
	return &Error{Lasting: true, Reason: redact.Sprintf("the answer was cut off at %d tokens, thoughts included; "+
		"lower model.reasoning_effort, or raise model.answer_tokens (now %d) and the server's context size", limit, c.cfg.AnswerTokens)}
}
