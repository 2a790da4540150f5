package probe

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServerThatNeverEndsMeetsALimit(t *testing.T) {
	for name, c := range map[string]struct {
		start, piece string
		pause        time.Duration
		want         string
	}{
		"hangs":           {"", "", 50 * time.Millisecond, "does not answer within 5s"},
		"drips":           {"HTTP/1.1 200 OK\r\nX: ", "x", 50 * time.Millisecond, "does not answer within 5s"},
		"endless headers": {"HTTP/1.1 200 OK\r\n", "X: more\r\n", 0, "headers exceeded 65536 bytes"},
		"endless body":    {"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n", "more", 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				conn, _, err := http.NewResponseController(w).Hijack()
				if !assert.NoError(t, err) {
					return
				}
				defer conn.Close()
				for _, err = io.WriteString(conn, c.start); err == nil && t.Context().Err() == nil; time.Sleep(c.pause) {
					_, err = io.WriteString(conn, c.piece)
				}
			}))
			defer server.Close()
			err := get(t.Context(), server.URL)
			if c.want == "" {
				require.NoError(t, err, "the status is the answer")
				return
			}
			require.ErrorAs(t, err, new(outage))
			require.ErrorContains(t, err, c.want)
		})
	}
}
