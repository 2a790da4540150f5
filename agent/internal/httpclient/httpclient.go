// Package httpclient holds what every request to another server needs: a client that follows no redirect, limits on
// the size of a response, and the reading of Retry-After.
package httpclient

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxHeaderBytes = 64 << 10
	// MaxRetryAfter is the longest wait that a server can ask for.
	MaxRetryAfter = 24 * time.Hour
)

// ErrTooLarge is the error of [ReadBody] for a body that is over its limit.
var ErrTooLarge = errors.New("response too large")

// New returns a client that obeys the proxy variables and limits a response's header to 64 KiB. It returns a redirect
// as the response, since following it would send a request's secrets to an address that nobody configured. It keeps an
// idle connection for keepAlive, and none if that is zero.
func New(keepAlive time.Duration) *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                  http.ProxyFromEnvironment,
			DisableKeepAlives:      keepAlive == 0,
			IdleConnTimeout:        keepAlive,
			MaxResponseHeaderBytes: maxHeaderBytes,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// ReadBody reads at most limit bytes of a response's body, after decompression. With an error, such as [ErrTooLarge],
// it still returns what it has read.
func ReadBody(response *http.Response, limit int) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if len(body) > limit {
		return body[:limit], ErrTooLarge
	}
	return body, err
}

// RetryAfter returns the wait that a Retry-After header asks for, from zero to [MaxRetryAfter]. It accepts seconds,
// with or without a fraction, or a date, which it compares with the server's own clock if the response gives that.
func RetryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	seconds, err := strconv.ParseFloat(value, 64)
	if err == nil && seconds > 0 {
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
