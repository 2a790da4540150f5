package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
)

const (
	// maxResponseBytes bounds a response's body, after decompression.
	maxResponseBytes = 1 << 20
	// maxResponseItems bounds the elements of its arrays. A completion has one or two.
	maxResponseItems = 1000
	idleTimeout      = 30 * time.Second
)

var errTooIntricate = fmt.Errorf("it has over %d items, or is nested too deeply", maxResponseItems)

// rejection is a response that holds an error in place of a completion. Its fields are not redacted.
type rejection struct {
	status        int
	code, message string
	retryAfter    time.Duration
}

func (r *rejection) Error() string { return "HTTP " + strconv.Itoa(r.status) }

// words returns what is searched for the cause.
func (r *rejection) words() string {
	words := r.code + " " + r.message
	return words[:min(len(words), maxSearchedBytes)]
}

// transport hands go-openai only whole, bounded, successful responses. The library would read a body of any size, and
// takes a 200 that holds an error for an answer.
type transport struct {
	client *http.Client
	extras extras
}

// amend adds the extras to the JSON object that is a request's body.
func (t transport) amend(request *http.Request) error {
	if t.extras == (extras{}) {
		return nil
	}
	body, unread := io.ReadAll(request.Body)
	more, err := json.Marshal(t.extras)
	if err = errors.Join(unread, err); err != nil {
		return err
	}
	body = slices.Concat(body[:bytes.LastIndexByte(body, '}')], []byte(","), more[1:])
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return nil
}

// Do implements openai.HTTPDoer.
func (t transport) Do(request *http.Request) (*http.Response, error) {
	if err := t.amend(request); err != nil {
		return nil, err
	}
	response, err := t.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := httpclient.ReadBody(response, maxResponseBytes)
	switch failed := response.StatusCode >= http.StatusMultipleChoices; {
	case httpclient.Items(body) > maxResponseItems:
		return nil, errTooIntricate
	case failed:
		return nil, rejected(response, body)
	case err != nil:
		return nil, err
	case gjson.GetBytes(body, "error").String() != "" && !gjson.GetBytes(body, "choices.0").Exists(),
		gjson.GetBytes(body, "choices.0.error").IsObject(), gjson.GetBytes(body, "0.error").IsObject():
		return nil, rejected(response, body)
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// rejected reads an error in any of the shapes that compatible servers give it.
func rejected(response *http.Response, body []byte) *rejection {
	r := &rejection{status: response.StatusCode, message: string(body), retryAfter: httpclient.RetryAfter(response.Header)}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		r.message = "an HTML page"
	} else if gjson.ValidBytes(body) {
		holder := gjson.ParseBytes(body)
		if holder.IsArray() { // Gemini's
			holder = holder.Get("0")
		} else if choice := holder.Get("choices.0"); choice.Get("error").IsObject() { // OpenRouter's, once the model has begun
			holder = choice
		}
		field := func(path string) string { return holder.Get(path).String() }
		r.code = strings.Join([]string{field("error.code"), field("error.type"), field("error.param"), field("error.details.#.violations.#.quotaId")}, " ")
		r.message = cmp.Or(field("error.metadata.raw"), field("error.message"), field("message"), field("error"), field("detail"), r.message)
		if delay, err := time.ParseDuration(field("error.details.#(retryDelay).retryDelay")); err == nil {
			r.retryAfter = min(max(r.retryAfter, delay), httpclient.MaxRetryAfter)
		}
		// Gateways that have already sent 200 put the real status in the body.
		if inner := holder.Get("error.code").Int(); r.status == http.StatusOK && inner >= 400 && inner < 600 {
			r.status = int(inner)
		}
	}
	if r.status/100 == 3 {
		r.message = response.Header.Get("Location")
	}
	return r
}
