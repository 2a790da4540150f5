package model

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	// maxQuotedBytes bounds the server's own words in an error.
	maxQuotedBytes = 200
	// maxSearchedBytes is how much of them is searched for the cause.
	maxSearchedBytes = 2000
)

// Servers share no codes for these, so they are told by their words.
var (
	outOfCredit   = lazy.MustCompile(`(?i)insufficient_quota|credit balance|billing_hard_limit|billing_not_active|specified API usage limits|key limit exceeded`)
	dailyQuota    = lazy.MustCompile(`(?i)per.?day|daily (quota|limit)`)
	badKey        = lazy.MustCompile(`(?i)API.key.(not.valid|invalid|expired)|valid API key`)
	promptTooLong = lazy.MustCompile(`(?i)context[ _](length|size|window)|too long|too many tokens|request too large|input token count`)
	// overRate is a 429 for a request that alone is over a minute's allowance.
	overRate = lazy.MustCompile(`(?i)request too large`)
	// noAnswerLeft is OpenAI's 400 for thoughts that took the whole limit.
	noAnswerLeft  = lazy.MustCompile(`(?i)could not finish the message|output limit was reached`)
	responsesOnly = lazy.MustCompile(`(?i)v1/responses|responses (api|endpoint)|not a chat model|chatCompletion operation does not work`)
	filtered      = lazy.MustCompile(`(?i)content[ _](filter|policy|management)|requires moderation`)
)

// Error is why the model gave no answer.
type Error struct {
	// Reason names the cause and says what to do.
	Reason redact.Text
	// General is true when any other prompt would probably fail too.
	General bool
	// RetryAfter is how long the server asked to be left alone, or 0.
	RetryAfter time.Duration
	// Lasting is true when the same request would be paid for, and fail again.
	Lasting bool
	// TooLong is true when the prompt did not fit the server's context or limit.
	TooLong bool
	// transient is true when the same request may succeed in a moment.
	transient bool
	// adapted is true when the dialect now avoids what was refused, and roomier when it leaves more room for thoughts.
	adapted, roomier bool
}

func (e *Error) Error() string { return e.Reason.String() }

// diagnose puts a failed request in the user's terms.
func (c *Client) diagnose(err error, prompt prompts.Prompt) *Error {
	var (
		refused *rejection
		wrapped *url.Error
		network net.Error
		untrust *tls.CertificateVerificationError
	)
	if errors.As(err, &refused) {
		if noAnswerLeft.MatchString(refused.words()) {
			return c.cutOff(prompt, true)
		}
		return c.diagnoseRejection(refused)
	}
	exchange := errors.As(err, &wrapped)
	if exchange {
		err = wrapped.Err // The URL may hold credentials.
	}
	failure, cause := &Error{General: true}, c.quoted(err.Error())
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		// It is not retried: that would hold the cycle up as long again, and the server may still bill for each try.
		failure.Reason = redact.Sprintf("the model did not answer within %s; check the server, or raise model.timeout", c.cfg.Timeout.Duration)
	case errors.Is(err, httpclient.ErrTooLarge):
		failure.Reason = redact.Sprintf("the server's response is over the limit of %d bytes; check model.url", maxResponseBytes)
	case errors.Is(err, openai.ErrChatCompletionInvalidModel):
		failure.Reason = redact.Const("this is not a chat model; set model.name to one that is")
	case errors.As(err, &untrust):
		failure.Reason = redact.Sprintf("the server's certificate is not trusted (%s); check model.url, or add its issuer to the system's roots", cause)
	case exchange, errors.As(err, &network), errors.Is(err, io.ErrUnexpectedEOF):
		failure.transient = errors.As(err, &network) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		failure.Reason = redact.Sprintf("cannot reach the model (%s); check that the server is running, and model.url", cause)
	default:
		failure.Reason = redact.Sprintf("the server's response is not a chat completion (%s); check model.url, which usually ends in /v1", cause)
	}
	return failure
}

func (c *Client) diagnoseRejection(r *rejection) *Error {
	failure := &Error{General: true, RetryAfter: r.retryAfter}
	var advice redact.Text
	words, next := r.words(), c.Dialect.after(r, c.cfg)
	switch {
	case r.status/100 == 3:
		advice = redact.Const("redirects are not followed, so set model.url to the final address")
	case r.status == http.StatusPaymentRequired, outOfCredit.MatchString(words):
		advice = redact.Const("the account is out of credit, so check its billing")
	case filtered.MatchString(words):
		failure.General, advice = false, redact.Const("the provider's filter refused this evidence, so read it with snagwatch show")
	case r.status == http.StatusUnauthorized, r.status == http.StatusForbidden, badKey.MatchString(words):
		advice = redact.Sprintf("put a key that may use this model in %s", c.redactor.Text(c.cfg.KeyVariable()))
	case responsesOnly.MatchString(words):
		advice = redact.Const("this model does not take chat completions, the only API that snagwatch speaks, so set model.name to one that does")
	case next != c.Dialect:
		c.Dialect, failure.adapted = next, true
		advice = redact.Const("the next request will leave out what it refused")
	case r.status == http.StatusNotFound, r.status == http.StatusMethodNotAllowed, r.status == http.StatusNotImplemented:
		advice = redact.Const("check model.name, and model.url, which usually ends in /v1")
	case r.status == http.StatusTooManyRequests && dailyQuota.MatchString(words):
		advice = redact.Const("the day's quota is spent, so wait for it to renew, or raise it")
	case r.status == http.StatusTooManyRequests && !overRate.MatchString(words):
		failure.transient, advice = true, redact.Const("wait, or raise the account's rate limit")
	case r.status == http.StatusRequestEntityTooLarge, promptTooLong.MatchString(words):
		failure.TooLong = true
		failure.General, advice = false, redact.Const("lower model.prompt_tokens, or raise the server's context size or limit")
	case r.status/100 != 4, r.status == http.StatusRequestTimeout:
		failure.transient, advice = true, redact.Const("if this lasts, check the server's log or status page")
	default:
		advice = redact.Const("check model.name, model.provider, model.limit_field, model.temperature, model.reasoning_effort and model.response_format")
	}
	said := redact.Join([]redact.Text{redact.Sprintf("HTTP %d", r.status), c.quoted(r.message)}, ": ")
	failure.Reason = redact.Sprintf("the model's server gave an error (%s); %s", said, advice)
	return failure
}

// costOf says what a failed request cost: nothing if it cannot have left, no tokens if the server turned it down, and
// otherwise the most, since the model may have run.
func costOf(err error, most Usage) Usage {
	var (
		refused *rejection
		network *net.OpError
	)
	switch {
	case errors.As(err, &network) && network.Op == "dial", errors.Is(err, openai.ErrChatCompletionInvalidModel):
		return Usage{}
	case errors.As(err, &refused) && !noAnswerLeft.MatchString(refused.words()):
		return Usage{Calls: 1}
	}
	return most
}

// quoted makes the server's words fit to show.
func (c *Client) quoted(words string) redact.Text {
	return c.redactor.Head([]byte(c.withoutKey(words)), maxQuotedBytes).OneLine()
}

// withoutKey masks the key, which servers echo, whether or not the redactor was told of it.
func (c *Client) withoutKey(text string) string {
	if c.key == "" {
		return text
	}
	return strings.ReplaceAll(text, c.key, "[key]")
}
