// Package model puts one prompt to an OpenAI-compatible server, or to a coding agent's program. It never offers tools. To
// go-openai and agentcli it adds a timeout, bounded retries, a limit on the response, metering, each provider's quirks,
// and errors that are safe to show.
package model

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain/model/agentcli"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// firstBackoff is the longest wait before the first retry. It doubles with each one.
	firstBackoff = 500 * time.Millisecond
	// maxWait is the longest wait within one Ask. A longer Retry-After is handed to the caller.
	maxWait = 30 * time.Second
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

// Turn is a prompt as it was worded, and the whole reply, which is not redacted.
type Turn struct {
	Sent  prompts.Prompt
	Reply string
}

// Client asks one model, one prompt at a time.
type Client struct {
	// Dialect changes as Ask learns. A caller may keep it for a later client with the same settings.
	Dialect Dialect
	// Last is the latest request.
	Last Turn

	cfg      config.Model
	key      string
	redactor *redact.Redactor
	http     *http.Client
	sleep    func(context.Context, time.Duration) error
}

// New returns a client, and contacts nothing. With an empty key no credential is sent.
func New(cfg config.Model, key string, r *redact.Redactor) *Client {
	return &Client{Dialect: firstDialect(cfg), cfg: cfg, key: strings.TrimSpace(key), redactor: r, http: httpclient.New(idleTimeout), sleep: sleep}
}

// Close closes idle connections. The client can still be used.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Ask returns the text of the model's answer, neither checked nor redacted: its JSON object alone, if it has one. Beside
// its retries it asks again in each new dialect that a refusal leads to, and once with more room for thoughts. The error
// is an [*Error], the meter's, or the context's.
func (c *Client) Ask(ctx context.Context, prompt prompts.Prompt, meter Meter) (string, error) {
	c.Last = Turn{Sent: prompt}
	tried, retries, backoff, madeRoom := map[Dialect]bool{}, 0, firstBackoff, false
	for {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		sent := int64(prompt.Tokens() + agentcli.Overhead(c.cfg.Provider))
		most := Usage{Calls: 1, Tokens: sent + int64(c.limit(c.Dialect, prompt)), PromptTokens: sent}
		if err := meter.Reserve(ctx, most); err != nil {
			return "", err
		}
		tried[c.Dialect] = true
		content, used, err := c.send(ctx, prompt, most)
		meter.Settle(ctx, most, used)
		failure, failed := errors.AsType[*Error](err)
		switch {
		case !failed:
			return content, err
		case failure.adapted && !tried[c.Dialect]:
			continue
		case failure.roomier && !madeRoom:
			madeRoom = true
			continue
		case !failure.transient || retries >= c.cfg.Retries:
			return "", err
		}
		wait := max(failure.RetryAfter, backoff-rand.N(backoff/2))
		deadline, bounded := ctx.Deadline()
		if wait > maxWait || bounded && time.Until(deadline) <= wait || c.sleep(ctx, wait) != nil {
			return "", err
		}
		retries, backoff = retries+1, min(2*backoff, maxWait)
	}
}

// send makes one request. Where its cost cannot be known, it is taken to be the most.
func (c *Client) send(ctx context.Context, prompt prompts.Prompt, most Usage) (string, Usage, error) {
	if c.cfg.Provider.Program() != "" {
		return c.runProgram(ctx, prompt, most)
	}
	timed, cancel := context.WithTimeout(ctx, c.cfg.Timeout.Duration)
	defer cancel()
	c.Last = Turn{Sent: c.Worded(prompt)}
	request, more := c.request(c.Last.Sent, c.limit(c.Dialect, prompt))
	api := endpoint(c.cfg, c.key)
	api.HTTPClient = transport{c.http, more}
	response, err := openai.NewClientWithConfig(api).CreateChatCompletion(timed, request)
	if err != nil {
		if ctx.Err() != nil {
			return "", most, ctx.Err()
		}
		if timed.Err() != nil {
			err = timed.Err()
		}
		return "", costOf(err, most), c.diagnose(err, prompt)
	}
	answer, err := c.answer(response, prompt)
	return answer, usageOf(response.Usage, answer, most), err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
