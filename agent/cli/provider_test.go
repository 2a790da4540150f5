package cli

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// overheard proposes a fix with a model that has none, and tells what its server got. In a setting, MODELS is that server.
func overheard(s *shop) string {
	var mu sync.Mutex
	var heard strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(&heard, r.URL, r.Header["Authorization"], string(body))
		_, _ = io.WriteString(out, `{"choices":[{"message":{"content":"no"}}],"usage":{"prompt_tokens":1000,"completion_tokens":100}}`)
	}))
	defer server.Close()
	s.set(map[string]string{
		"model.url": `"` + server.URL + `/v1"`, "fix.repairs": "0",
		"fix.model.url": strings.Replace(cmp.Or(s.settings["fix.model.url"], `"MODELS/v1"`), "MODELS", server.URL, 1),
	})
	s.run("scan")
	mu.Lock()
	heard.Reset()
	mu.Unlock()
	out := said(s, "fix", "propose", "--format", "json")
	mu.Lock()
	defer mu.Unlock()
	return out + heard.String()
}

func TestWhatAServerRefusedIsNotSentInLaterCycles(t *testing.T) {
	t.Parallel()
	var refused, answered atomic.Int32
	var model atomic.Pointer[world]
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.Contains(string(body), "response_format") {
			refused.Add(1)
			http.Error(out, `{"error":{"message":"response_format is not supported"}}`, http.StatusBadRequest)
			return
		}
		answered.Add(1)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		model.Load().ServeHTTP(out, r)
	}))
	defer server.Close()
	w := newWorld(t, map[string]string{"model.url": `"` + server.URL + `"`})
	model.Store(w)
	require.Contains(t, w.scan(), `"cause": "c"`)
	before := answered.Load()
	w.append("app.log", "2026-12-21T12:00:00Z ERROR no backup: disk full")
	assert.Contains(t, w.scan("--dry-run"), "of this schema")
	w.scan()
	assert.Greater(t, answered.Load(), before)
	assert.EqualValues(t, 2, refused.Load(), "a schema, then JSON mode")
}

func TestProviderFlag(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nil)
	w.scan("--provider", "llama.cpp", "--model", "other")
	require.NotEmpty(t, w.requests, "the file's URL is kept")
	assert.Contains(t, w.scan("--provider", "anthropic", "--dry-run", "--state", t.TempDir()), "of this schema")
}
