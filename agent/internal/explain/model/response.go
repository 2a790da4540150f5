package model

import (
	"cmp"
	"encoding/json"
	"math/bits"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// maxUsage bounds a token count that is believed.
	maxUsage = 1 << 24
	// minKeyBytes tells a key from the word that local servers are given in its place, which an answer may well use.
	minKeyBytes = 8
	// minUsualContext is the least power of two that is taken for the size of a context.
	minUsualContext = 2048
	// maxOverHalf is how far above half its context Ollama's cut ends: by half the tokens that it keeps of the prompt's
	// start, which are 4 by default and 24 for Llama 3.
	maxOverHalf = 16
)

// answer returns what the model answered, unless that cannot be trusted to be an answer to the whole prompt.
func (c *Client) answer(response openai.ChatCompletionResponse, prompt prompts.Prompt) (string, error) {
	if read := response.Usage.PromptTokens; c.truncated(read, prompt) {
		return "", &Error{TooLong: true, Reason: redact.Sprintf("the server cut the prompt to %d tokens to fit its context, so the answer was dropped; "+
			"raise the server's (for Ollama, OLLAMA_CONTEXT_LENGTH) and model.context_tokens, or lower model.prompt_tokens", read)}
	}
	reply, err := c.content(response, prompt)
	if err != nil {
		return "", err
	}
	c.Last.Reply = reply
	if c.Dialect.Format == wholeSchema && !json.Valid([]byte(reply)) {
		c.Dialect.Ignored = true
	}
	answer, copied := unwrap(reply, prompt)
	if copied {
		return "", &Error{Reason: redact.Const("the model copied its answer from the prompt, so it was dropped; if this lasts, try a stronger model")}
	}
	return restoreMarkers(answer, prompt.User), nil
}

// truncated reports whether a server that read this many tokens cut the prompt without a word. Ollama's only sign is a
// count that equals its context, which is mostly a power of two, or from version 0.30.11 one that is a little over half
// of it. An unknown server may be Ollama too.
func (c *Client) truncated(read int, prompt prompts.Prompt) bool {
	usual := read >= minUsualContext && bits.OnesCount(uint(read)) == 1
	switch server := c.cfg.Server(); {
	case read > 0 && read == c.cfg.Context():
		return true
	case server == config.Generic:
		return usual && read < prompt.Tokens() || c.halved(read, prompt)
	default:
		return server == config.Ollama && (usual || c.halved(read, prompt))
	}
}

// halved reports whether a count is a little over half a context, and under two thirds of the prompt's estimate.
func (c *Client) halved(read int, prompt prompts.Prompt) bool {
	if read <= minUsualContext/2 || 3*read >= 2*prompt.Tokens() {
		return false
	}
	overHalf := func(half int) bool { return half < read && read <= half+maxOverHalf }
	power := 1 << (bits.Len(uint(read)) - 1)
	return overHalf(c.cfg.Context()/2) || power >= minUsualContext && overHalf(power)
}

// usageOf believes the server's counts if they can be true. Some servers count a model's thoughts only in the total.
func usageOf(reported openai.Usage, answer string, most Usage) Usage {
	used := Usage{Calls: 1, Tokens: int64(max(reported.TotalTokens, reported.PromptTokens+reported.CompletionTokens))}
	if 0 < used.Tokens && used.Tokens <= maxUsage {
		used.PromptTokens = min(cmp.Or(max(int64(reported.PromptTokens), 0), most.PromptTokens), used.Tokens)
		return used
	}
	if answer != "" {
		most.Tokens = most.PromptTokens + int64(prompts.Tokens(answer))
	}
	return most
}

// content returns the answer's text, unless the model did something else than answer.
func (c *Client) content(response openai.ChatCompletionResponse, prompt prompts.Prompt) (string, error) {
	if len(response.Choices) == 0 {
		return "", &Error{General: true, Reason: redact.Const("the server's response holds no answer; check that model.url is an OpenAI-compatible API")}
	}
	var reason redact.Text
	choice := response.Choices[0]
	text := textOf(choice.Message)
	switch {
	case len(choice.Message.ToolCalls) > 0, choice.Message.FunctionCall != nil,
		choice.FinishReason == openai.FinishReasonToolCalls, choice.FinishReason == openai.FinishReasonFunctionCall:
		reason = redact.Const("the model answered with a tool call, though it has no tools; nothing was run")
	case choice.FinishReason == openai.FinishReasonLength:
		return "", c.cutOff(prompt, c.cutByThoughts(response))
	case choice.FinishReason == openai.FinishReasonContentFilter:
		reason = redact.Const("the provider's content filter withheld the answer; read the evidence with snagwatch show")
	case choice.Message.Refusal != "":
		reason = redact.Sprintf("the model refused to answer (%s); try another model", c.quoted(choice.Message.Refusal))
	case strings.TrimSpace(text) == "":
		reason = redact.Const("the answer was empty; raise model.answer_tokens or try another model")
	case len(c.key) >= minKeyBytes:
		return c.withoutKey(text), nil
	default:
		return text, nil
	}
	return "", &Error{Reason: reason}
}

// textOf joins the text parts of a content that is a list, as Mistral's reasoning models send. Other parts are thoughts.
func textOf(message openai.ChatCompletionMessage) string {
	var text strings.Builder
	text.WriteString(message.Content)
	for _, part := range message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}
