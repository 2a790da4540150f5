package forge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/httpclient"

	"github.com/google/go-github/v62/github"
)

// ErrRefused means that the token is wrong, has expired or lacks a permission. Retrying will not help.
var ErrRefused = errors.New("the forge refused the token")

var (
	errTooLong = fmt.Errorf("the list is longer than the %d pages that snagwatch reads", maxPages)
	errTooMuch = fmt.Errorf("the answer holds more than the %d items or %d MiB that snagwatch reads, or is nested too deeply: check fix.forge.url", maxItems, maxListBytes>>20)
)

// Wait is a rate limit. The caller is to send nothing before Until.
type Wait struct{ Until time.Time }

func (w *Wait) Error() string {
	return "the forge's rate limit is reached: try again after " + w.Until.UTC().Format(time.RFC3339)
}

const (
	// defaultWait is what GitHub asks for when it names no time. Its quotas last an hour, so a time beyond maxWait
	// comes from a wrong clock.
	defaultWait = time.Minute
	maxWait     = 2 * time.Hour
	// maxComplaint bounds, in bytes, the forge's own words in an error.
	maxComplaint = 400
)

// explain turns go-github's error, or nil, into one that is redacted and says what to do.
func (c *Client) explain(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s in %s: %w", operation, c.cfg.Project, c.cause(err))
}

func (c *Client) cause(err error) error {
	if wait := rateLimit(err); wait != nil {
		return wait
	}
	if refusal, ok := errors.AsType[*github.ErrorResponse](err); ok {
		return c.refusal(refusal)
	}
	for _, known := range []error{context.Canceled, errTooLong, errTooMuch} {
		if errors.Is(err, known) {
			return known
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the forge did not answer in time (%w): try again later", context.DeadlineExceeded)
	}
	if errors.Is(err, httpclient.ErrTooLarge) {
		return fmt.Errorf("the answer is larger than %d MiB: check fix.forge.url", maxResponse>>20)
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errors.New("the answer is not JSON: check that fix.forge.url ends in /api/v3/ (GitHub Enterprise) or /api/v1/ (Gitea)")
	}
	return fmt.Errorf("%s: check the network and fix.forge.url", c.quote(err.Error()))
}

func (c *Client) refusal(refusal *github.ErrorResponse) error {
	status := refusal.Response.StatusCode
	words := fmt.Sprintf("%d %s", status, refusal.Message)
	for _, detail := range refusal.Errors {
		words += "; " + strings.Join([]string{detail.Field, detail.Code, detail.Message}, " ")
	}
	words = c.quote(words)
	switch {
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%w (%s): put a valid one in %s", ErrRefused, words, c.cfg.TokenEnv)
	case status == http.StatusForbidden:
		return fmt.Errorf("%w (%s): give the token in %s the permissions that docs/reference/forge.md lists", ErrRefused, words, c.cfg.TokenEnv)
	case status == http.StatusNotFound:
		return fmt.Errorf("%s: check fix.forge.project and fix.forge.url, and that the token in %s can see the repository", words, c.cfg.TokenEnv)
	case status == http.StatusGone:
		return fmt.Errorf("%s: turn the repository's issues on, or fix.forge.approval_issue off", words)
	case status < http.StatusBadRequest:
		return fmt.Errorf("the forge redirects to %s, and the token is not sent there: if the repository has moved, correct fix.forge.project or fix.forge.url",
			c.quote(refusal.Response.Header.Get("Location")))
	case status >= http.StatusInternalServerError:
		return fmt.Errorf("the forge failed (%s): try again later", words)
	}
	return fmt.Errorf("the forge did not accept it (%s): mend that there, then run `snagwatch fix sync`", words)
}

// quote masks the token itself too, since a Gitea token has no shape for the redactor to know it by.
func (c *Client) quote(words string) string {
	return c.redactor.Text(strings.ReplaceAll(words, c.token, "[token]")).OneLine().Clip(maxComplaint).String()
}

// rateLimit returns nil for any other error. go-github knows only some 403s as rate limits, and no 429.
func rateLimit(err error) *Wait {
	if spent, ok := errors.AsType[*github.RateLimitError](err); ok {
		return waitFor(spent.Response.Header, spent.Rate.Reset.Time)
	}
	if fast, ok := errors.AsType[*github.AbuseRateLimitError](err); ok {
		return waitFor(fast.Response.Header, time.Now().Add(fast.GetRetryAfter()))
	}
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return nil
	}
	status, header := refusal.Response.StatusCode, refusal.Response.Header
	limited := header.Get("Retry-After") != "" || strings.Contains(strings.ToLower(refusal.Message), "rate limit")
	if status != http.StatusTooManyRequests && (status != http.StatusForbidden || !limited) {
		return nil
	}
	var reset time.Time
	if seconds, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		reset = time.Unix(seconds, 0)
	}
	return waitFor(header, reset)
}

// waitFor prefers Retry-After to the quota's reset.
func waitFor(header http.Header, until time.Time) *Wait {
	now := time.Now()
	wait := httpclient.RetryAfter(header)
	if wait > 0 {
		until = now.Add(wait)
	}
	if !until.After(now) {
		until = now.Add(defaultWait)
	} else if until.Sub(now) > maxWait {
		until = now.Add(maxWait)
	}
	return &Wait{Until: until}
}

// answered reports whether err is the forge's answer with that status, and no rate limit.
func answered(err error, status int) bool {
	refusal, ok := errors.AsType[*github.ErrorResponse](err)
	return ok && refusal.Response.StatusCode == status && rateLimit(err) == nil
}
