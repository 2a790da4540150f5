package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
)

const (
	// maxAnswerBytes bounds what is read of a refusal's body. No other body is read.
	maxAnswerBytes = 4 << 10
	// minURLPart is the length from which a part of the URL is masked in an answer that repeats it.
	minURLPart = 6
)

// client keeps no connection, as its next use is a cycle away.
var client = httpclient.New(0)

func ping(ctx context.Context, heartbeat config.Heartbeat, getenv func(string) string) error {
	r, err := newRoute(config.Notify{URL: heartbeat.URL, URLEnv: heartbeat.URLEnv}, getenv, system{})
	if err != nil {
		return err
	}
	return r.timed(ctx, func(ctx context.Context) error { return exchange(ctx, http.MethodGet, r.url, http.Header{}, nil) })
}

// exchange makes one request. Its errors hold no part of the URL but the host.
func exchange(ctx context.Context, method string, to *url.URL, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, to.String(), bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	header.Set("User-Agent", "snagwatch")
	request.Header = header
	answer, err := client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer answer.Body.Close()
	if answer.StatusCode/100 == 2 {
		return nil
	}
	said, _ := httpclient.ReadBody(answer, maxAnswerBytes) // the status is the answer, however much follows
	return refused(answer, masked(string(said), to))
}

func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

func masked(said string, to *url.URL) string {
	for _, part := range strings.FieldsFunc(to.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(part) >= minURLPart {
			said = strings.ReplaceAll(said, part, "…")
		}
	}
	return strings.TrimSpace(said)
}

func refused(answer *http.Response, said string) *refusal {
	status := answer.StatusCode
	r := &refusal{
		words: fmt.Sprintf("the server answered HTTP %d", status), retryAfter: httpclient.RetryAfter(answer.Header),
		final: slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, status),
	}
	switch {
	case status/100 == 3:
		r.words += "; a redirect is not followed, so give the final address"
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusNotFound, status == http.StatusGone:
		r.words += "; check that the address and the secret are still valid"
	}
	if said != "" {
		r.words += ". It said: " + said
	}
	return r
}
