package httpclient

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARedirectIsNotFollowed(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	defer server.Close()
	response, err := New(0).Get(server.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusFound, response.StatusCode)
}

func TestReadBodyStopsAtItsLimit(t *testing.T) {
	for text, want := range map[string]error{"abc": nil, "abcd": ErrTooLarge} {
		body, err := ReadBody(&http.Response{Body: io.NopCloser(strings.NewReader(text))}, 3)
		require.ErrorIs(t, err, want)
		assert.Equal(t, "abc", string(body))
	}
}

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "NaN": 0, " 7 ": 7 * time.Second, "1.5": 1500 * time.Millisecond, "1e300": MaxRetryAfter,
		"Mon, 02 Jan 2006 15:04:25 GMT": 20 * time.Second,
		"Mon, 02 Jan 2006 15:04:00 GMT": 0,
		"Tue, 02 Jan 2007 15:04:05 GMT": MaxRetryAfter,
	} {
		header := http.Header{"Retry-After": {value}, "Date": {"Mon, 02 Jan 2006 15:04:05 GMT"}}
		assert.Equal(t, want, RetryAfter(header), value)
	}
}
