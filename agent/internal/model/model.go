// Package model puts one prompt to an OpenAI-compatible server. It never offers tools. To go-openai it adds a timeout,
// bounded retries, a limit on the response, metering, and errors that are safe to show.
package model

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// firstBackoff is the longest wait before the first retry. It doubles with each one.
	firstBackoff = 500 * time.Millisecond
	// maxWait is the longest wait within one Ask. A longer Retry-After is handed to the caller.
	maxWait = 30 * time.Second
	// maxUsage bounds a token count that is believed.
	maxUsage = 1 << 24
	// minKeyBytes tells a key from the word that local servers are given in its place, which an answer may well use.
	minKeyBytes = 8
)

// Usage is what requests cost.
type Usage struct {
	Calls  int
	Tokens int64
	// PromptTokens is the part of Tokens that the prompt took.
	PromptTokens int64
}

// Meter is told of each request, retries included.
type Meter interface {
	// Reserve sets aside the most that a request may cost. If it fails, the request is not sent.
	Reserve(ctx context.Context, most Usage) error
	// Settle replaces a reservation with what the request did cost.
	Settle(ctx context.Context, reserved, used Usage)
}

// Client asks one model.
type Client struct {
	cfg       config.Model
	key       string
	redactor  *redact.Redactor
	api       *openai.Client
	transport *transport
	// hosted is whether the server is OpenAI's own.
	hosted bool
	sleep  func(context.Context, time.Duration) error
}

// New returns a client, and contacts nothing. An empty URL means OpenAI; with an empty key no credential is sent.
func New(cfg config.Model, key string, r *redact.Redactor) *Client {
	c := &Client{cfg: cfg, key: strings.TrimSpace(key), redactor: r, transport: newTransport(), sleep: sleep}
	api := openai.DefaultConfig(c.key)
	api.BaseURL, api.HTTPClient = cmp.Or(cfg.URL, api.BaseURL), c.transport
	if base, err := url.Parse(api.BaseURL); err == nil {
		c.hosted = base.Hostname() == "api.openai.com"
	}
	if openai.NewReasoningValidator().Validate(openai.ChatCompletionRequest{Model: cfg.Name, MaxTokens: 1}) == nil {
		c.transport.members = `"temperature":0,`
	}
	c.api = openai.NewClientWithConfig(api)
	return c
}

// Close closes idle connections. The client can still be used.
func (c *Client) Close() { c.transport.client.CloseIdleConnections() }

// Ask returns the text of the model's answer, neither checked nor redacted. Its error is an [*Error], the meter's, or
// the context's.
func (c *Client) Ask(ctx context.Context, prompt prompts.Prompt, meter Meter) (string, error) {
	most := Usage{Calls: 1, Tokens: int64(prompt.Tokens() + c.cfg.AnswerTokens), PromptTokens: int64(prompt.Tokens())}
	for retries, backoff := 0, firstBackoff; ; retries, backoff = retries+1, min(2*backoff, maxWait) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		if err := meter.Reserve(ctx, most); err != nil {
			return "", err
		}
		content, used, err := c.send(ctx, prompt, most)
		meter.Settle(ctx, most, used)
		var failure *Error
		if !errors.As(err, &failure) || !failure.transient || retries >= c.cfg.Retries {
			return content, err
		}
		wait := max(failure.RetryAfter, backoff-rand.N(backoff/2))
		deadline, bounded := ctx.Deadline()
		if wait > maxWait || bounded && time.Until(deadline) <= wait || c.sleep(ctx, wait) != nil {
			return "", err
		}
	}
}

// send makes one request. Where its cost cannot be known, it is taken to be the most.
func (c *Client) send(ctx context.Context, prompt prompts.Prompt, most Usage) (string, Usage, error) {
	timed, cancel := context.WithTimeout(ctx, c.cfg.Timeout.Duration)
	defer cancel()
	response, err := c.api.CreateChatCompletion(timed, c.request(prompt))
	if err != nil {
		if ctx.Err() != nil {
			return "", most, ctx.Err()
		}
		if timed.Err() != nil {
			err = timed.Err()
		}
		return "", costOf(err, most), c.diagnose(err)
	}
	content, err := c.content(response)
	used := Usage{Calls: 1, Tokens: int64(max(response.Usage.TotalTokens, response.Usage.PromptTokens+response.Usage.CompletionTokens))}
	used.PromptTokens = min(cmp.Or(max(int64(response.Usage.PromptTokens), 0), most.PromptTokens), used.Tokens)
	if used.Tokens <= 0 || used.Tokens > maxUsage {
		used = most
		if err == nil {
			used.Tokens = int64(prompt.Tokens() + prompts.Tokens(content))
		}
	}
	return content, used, err
}

// request leaves the temperature to the transport, since go-openai cannot send 0.
func (c *Client) request(prompt prompts.Prompt) openai.ChatCompletionRequest {
	request := openai.ChatCompletionRequest{
		Model: c.cfg.Name,
		Messages: []openai.ChatCompletionMessage{
			{Role: openai.ChatMessageRoleSystem, Content: prompt.System.String()},
			{Role: openai.ChatMessageRoleUser, Content: prompt.User.String()},
		},
		ResponseFormat: &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: prompt.Schema, Strict: true},
		},
		MaxTokens: c.cfg.AnswerTokens,
	}
	// Ollama ignores the newer field, and OpenAI's reasoning models refuse the older one.
	newer := c.hosted || openai.NewReasoningValidator().Validate(request) != nil
	if c.cfg.LimitField == "max_completion_tokens" || c.cfg.LimitField != "max_tokens" && newer {
		request.MaxTokens, request.MaxCompletionTokens = 0, c.cfg.AnswerTokens //nolint:staticcheck // compatible servers still need the older field
	}
	return request
}

// content returns the answer's text, unless the model did something else than answer.
func (c *Client) content(response openai.ChatCompletionResponse) (string, error) {
	if len(response.Choices) == 0 {
		return "", &Error{General: true, Reason: redact.Const("the server's response holds no answer; check that model.url is an OpenAI-compatible API")}
	}
	var reason redact.Text
	switch choice := response.Choices[0]; {
	case len(choice.Message.ToolCalls) > 0, choice.Message.FunctionCall != nil,
		choice.FinishReason == openai.FinishReasonToolCalls, choice.FinishReason == openai.FinishReasonFunctionCall:
		reason = redact.Const("the model answered with a tool call, though it has no tools; nothing was run")
	case choice.FinishReason == openai.FinishReasonLength:
		reason = redact.Sprintf("the answer was cut off; raise model.answer_tokens (now %d) or the server's context size", c.cfg.AnswerTokens)
	case choice.FinishReason == openai.FinishReasonContentFilter:
		reason = redact.Const("the provider's content filter withheld the answer; read the evidence with snagwatch show")
	case choice.Message.Refusal != "":
		reason = redact.Sprintf("the model refused to answer (%s); try another model", c.quoted(choice.Message.Refusal))
	case strings.TrimSpace(choice.Message.Content) == "":
		reason = redact.Const("the answer was empty; raise model.answer_tokens or try another model")
	case len(c.key) >= minKeyBytes:
		return c.withoutKey(choice.Message.Content), nil
	default:
		return choice.Message.Content, nil
	}
	return "", &Error{Reason: reason}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
