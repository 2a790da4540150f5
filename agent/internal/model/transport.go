package model

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// maxResponseBytes bounds a response's body, after decompression, and maxHeaderBytes its header.
	maxResponseBytes = 1 << 20
	maxHeaderBytes   = 64 << 10
	idleTimeout      = 30 * time.Second

	// MaxRetryAfter bounds how long a server can ask to be left alone.
	MaxRetryAfter = 24 * time.Hour
)

var errTooLarge = errors.New("response too large")

// rejection is a response that holds an error in place of a completion. Its fields are not redacted.
type rejection struct {
	status        int
	code, message string
	retryAfter    time.Duration
}

func (r *rejection) Error() string { return "HTTP " + strconv.Itoa(r.status) }

// transport hands go-openai only whole, bounded, successful responses. The library would read a body of any size, and
// takes a 200 that holds an error for an answer.
type transport struct {
	client *http.Client
	// members go first in each request's JSON object.
	members string
}

func newTransport() *transport {
	return &transport{client: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxHeaderBytes},
		// A redirect would take the key and the evidence somewhere that the user did not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Do implements openai.HTTPDoer.
func (t *transport) Do(request *http.Request) (*http.Response, error) {
	sent, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	sent = append([]byte("{"+t.members), sent[1:]...)
	request.Body, request.ContentLength, request.GetBody = io.NopCloser(bytes.NewReader(sent)), int64(len(sent)), nil
	response, err := t.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch failed := response.StatusCode >= http.StatusMultipleChoices; {
	case failed:
		return nil, rejected(response, body)
	case err != nil:
		return nil, err
	case len(body) > maxResponseBytes:
		return nil, errTooLarge
	case gjson.GetBytes(body, "error").String() != "" && !gjson.GetBytes(body, "choices.0").Exists():
		return nil, rejected(response, body)
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// rejected reads an error in any of the shapes that compatible servers give it.
func rejected(response *http.Response, body []byte) *rejection {
	r := &rejection{status: response.StatusCode, message: string(body), retryAfter: retryAfter(response.Header)}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		r.message = "an HTML page"
	} else if gjson.ValidBytes(body) {
		field := func(path string) string { return gjson.GetBytes(body, path).String() }
		r.code = field("error.code") + " " + field("error.type")
		r.message = cmp.Or(field("error.message"), field("0.error.message"), field("message"), field("error"), field("detail"), r.message)
		// Gateways that have already sent 200 put the real status in the body.
		if inner := gjson.GetBytes(body, "error.code").Int(); r.status == http.StatusOK && inner >= 400 && inner < 600 {
			r.status = int(inner)
		}
	}
	if r.status/100 == 3 {
		r.message = response.Header.Get("Location")
	}
	return r
}

// retryAfter reads seconds or a date. A date is compared with the server's own clock, if it gives that.
func retryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, MaxRetryAfter.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(max(until.Sub(now), 0), MaxRetryAfter)
}
