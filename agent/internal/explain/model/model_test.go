package model

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/httpclient"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	key   = "plain-words-as-a-key"
	hello = `{"choices":[{"finish_reason":"stop","message":{"content":"hello"}}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`
)

var prompt = prompts.Prompt{System: redact.Const("be brief"), User: redact.Const("why?"), Schema: []byte(`{"type":"object"}`)}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a client, its server and its meter. It notes waits instead of sleeping.
type rig struct {
	*Client
	server   *httptest.Server
	requests atomic.Int32
	waits    []time.Duration
	allowed  int
	used     Usage
}

var errSpent = errors.New("spent")

func (r *rig) Reserve(context.Context, Usage) error {
	if r.allowed--; r.allowed < 0 {
		return errSpent
	}
	return nil
}

func (r *rig) Settle(_ context.Context, _, used Usage) {
	r.used = Usage{Calls: r.used.Calls + used.Calls, Tokens: r.used.Tokens + used.Tokens}
}

// newRig answers with each handler in turn, and goes on with the last.
func newRig(t *testing.T, handlers ...http.HandlerFunc) *rig {
	t.Helper()
	r := &rig{allowed: 100}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handlers[min(int(r.requests.Add(1)), len(handlers))-1](w, request)
	}))
	t.Cleanup(r.server.Close)
	r.connect(t, r.server.URL+"/v1", key)
	return r
}

func (r *rig) connect(t *testing.T, url, key string) {
	t.Helper()
	redactor, err := redact.New(redact.Options{Patterns: []string{`hush-\d+`}})
	require.NoError(t, err)
	r.Client = New(config.Model{Name: "m", URL: url, Timeout: config.Duration{Duration: time.Minute}, Retries: 2, AnswerTokens: 500}, key, redactor)
	r.sleep = func(_ context.Context, d time.Duration) error { r.waits = append(r.waits, d); return nil }
	t.Cleanup(r.Close)
}

func (r *rig) failure(ctx context.Context, t *testing.T) *Error {
	t.Helper()
	_, err := r.Ask(ctx, prompt, r)
	var failure *Error
	require.ErrorAs(t, err, &failure)
	return failure
}

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func choice(fields string) http.HandlerFunc { return respond(200, `{"choices":[{`+fields+`}]}`) }

func hang(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

func flood(w io.Writer) {
	for err := error(nil); err == nil; {
		_, err = io.WriteString(w, strings.Repeat(" ", 1<<16))
	}
}

func TestRequest(t *testing.T) {
	for given, want := range map[string][]string{key + "\n": {"Bearer " + key}, "": nil} {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			assert.Equal(t, "/v1/chat/completions", request.URL.Path)
			assert.Equal(t, want, request.Header["Authorization"])
			assert.JSONEq(t, `{"model":"m","max_tokens":500,"stream":false,"temperature":0,
				"messages":[{"role":"system","content":"be brief"},{"role":"user","content":"why?"}],
				"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":{"type":"object"}}}}`, string(body))
			respond(200, hello)(w, request)
		})
		r.connect(t, r.server.URL+"/v1/", given)
		content, err := r.Ask(t.Context(), prompt, r)
		require.NoError(t, err)
		assert.Equal(t, "hello", content)
		assert.Equal(t, Usage{Calls: 1, Tokens: 100}, r.used)
	}
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		handler  http.HandlerFunc
		reason   string
		requests int32
		general  bool
	}{
		"refused key":      {respond(401, `{"error":{"message":"bad `+key+` hush-4711"}}`), "put a key", 1, true},
		"no such model":    {respond(404, `{"error":"no model m"}`), "no model m); check model.name", 1, true},
		"error in a list":  {respond(400, `[{"error":{"message":"unknown field"}}]`), "400: unknown field)", 1, true},
		"out of credit":    {respond(429, `{"error":{"message":"no","code":"insufficient_quota"}}`), "billing", 1, true},
		"rate limit":       {respond(429, `{}`), "rate limit", 3, true},
		"gateway page":     {respond(502, "<html>Bad Gateway</html>"), "502: an HTML page", 3, true},
		"long error":       {respond(500, strings.Repeat("oh no ", 1e5)), "oh no", 3, true},
		"error with 200":   {respond(200, `{"error":{"message":"overloaded"}}`), "overloaded", 3, true},
		"401 inside a 200": {respond(200, `{"error":{"code":401,"message":"who?"}}`), "put a key", 1, true},
		"prompt too long":  {respond(400, `{"error":{"message":"exceeds the available context size"}}`), "model.prompt_tokens", 1, false},
		"prompt filtered":  {respond(400, `{"error":{"message":"no","code":"content_filter"}}`), "filter", 1, false},
		"web page":         {respond(200, "<html>"), "not a chat completion", 1, true},
		"empty body":       {respond(200, ""), "not a chat completion", 1, true},
		"no choices":       {respond(200, "{}"), "holds no answer", 1, true},
		"torn body":        {respond(200, "{", "Content-Length", "99"), "cannot reach", 3, true},
		"hung up":          {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "cannot reach", 3, true},
		"endless body":     {func(w http.ResponseWriter, _ *http.Request) { flood(w) }, "over the limit", 1, true},
		"tool call":        {choice(`"message":{"content":"{}","tool_calls":[{"type":"function"}]}`), "tool call", 1, false},
		"function call":    {choice(`"message":{"content":"{}","function_call":{"name":"sh"}}`), "tool call", 1, false},
		"cut off":          {choice(`"finish_reason":"length","message":{"content":"{"}`), "model.answer_tokens", 1, false},
		"answer filtered":  {choice(`"finish_reason":"content_filter"`), "content filter", 1, false},
		"refusal":          {choice(`"message":{"refusal":"not with ` + key + `"}`), "refused to answer", 1, false},
		"empty answer":     {choice(`"message":{"content":" "}`), "empty", 1, false},
		"endless when unzipped": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			flood(gzip.NewWriter(w))
		}, "over the limit", 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.handler)
			failure := r.failure(t.Context(), t)
			assert.Contains(t, failure.Error(), c.reason)
			assert.NotContains(t, failure.Error(), key)
			assert.NotContains(t, failure.Error(), "hush-4711")
			assert.Less(t, len(failure.Error()), 2*maxQuotedBytes)
			assert.Equal(t, c.general, failure.General)
			assert.Equal(t, c.requests, r.requests.Load())
			assert.Equal(t, int(c.requests), r.used.Calls)
		})
	}
}

func TestSlowServerTimesOutAndIsCharged(t *testing.T) {
	drip := func(w http.ResponseWriter, r *http.Request) {
		for ; r.Context().Err() == nil; time.Sleep(time.Millisecond) {
			_, _ = io.WriteString(w, " ")
			_ = http.NewResponseController(w).Flush()
		}
	}
	for _, handler := range []http.HandlerFunc{hang, drip} {
		r := newRig(t, handler)
		r.cfg.Timeout.Duration = 50 * time.Millisecond
		assert.Contains(t, r.failure(t.Context(), t).Error(), "did not answer within 50ms")
		assert.Equal(t, Usage{Calls: 1, Tokens: int64(prompt.Tokens() + 500)}, r.used)
	}
}

func TestCancellingEndsTheCall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) { cancel(); hang(w, request) })
	_, err := r.Ask(ctx, prompt, r)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, sleep(ctx, time.Hour), context.Canceled)
}

func TestServerThatIsDownCostsNothing(t *testing.T) {
	r := newRig(t, hang)
	r.connect(t, strings.Replace(r.server.URL, "//", "//ann:sesame@", 1), key)
	r.server.Close()
	reason := r.failure(t.Context(), t).Error()
	assert.Contains(t, reason, "check that the server is running")
	assert.NotContains(t, reason, "sesame")
	assert.Zero(t, r.used)
	require.Len(t, r.waits, 2)
	assert.Greater(t, r.waits[1], r.waits[0])
}

func TestUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(respond(200, hello))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	r := &rig{allowed: 100}
	r.connect(t, server.URL, key)
	assert.Contains(t, r.failure(t.Context(), t).Error(), "certificate is not trusted")
	assert.Empty(t, r.waits)
}

func TestShortRetryAfterIsWaitedFor(t *testing.T) {
	r := newRig(t, respond(429, "", "Retry-After", "7"),
		respond(503, "", "Date", "Mon, 02 Jan 2006 15:04:05 GMT", "Retry-After", "Mon, 02 Jan 2006 15:04:25 GMT"), respond(200, hello))
	_, err := r.Ask(t.Context(), prompt, r)
	require.NoError(t, err)
	assert.Equal(t, []time.Duration{7 * time.Second, 20 * time.Second}, r.waits)
	assert.Equal(t, Usage{Calls: 3, Tokens: 100}, r.used)
}

func TestLongRetryAfterIsHandedBack(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	for header, want := range map[string]time.Duration{"20": 20 * time.Second, "3600": time.Hour, "1e30": httpclient.MaxRetryAfter} {
		r := newRig(t, respond(429, "", "Retry-After", header))
		assert.Equal(t, want, r.failure(ctx, t).RetryAfter)
		assert.Empty(t, r.waits)
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	elsewhere := newRig(t, respond(200, hello))
	r := newRig(t, respond(307, "", "Location", elsewhere.server.URL))
	assert.Contains(t, r.failure(t.Context(), t).Error(), "redirects are not followed")
	assert.Zero(t, elsewhere.requests.Load())
}

func TestRetriesAreMetered(t *testing.T) {
	r := newRig(t, respond(500, ""))
	r.allowed = 2
	_, err := r.Ask(t.Context(), prompt, r)
	require.ErrorIs(t, err, errSpent)
	assert.EqualValues(t, 2, r.requests.Load())
}

func TestUnbelievableUsageIsEstimated(t *testing.T) {
	for _, usage := range []string{`null`, `{"total_tokens":-5}`, `{"total_tokens":99999999999}`} {
		r := newRig(t, respond(200, fmt.Sprintf(`{"choices":[{"message":{"content":"hello"}}],"usage":%s}`, usage)))
		_, err := r.Ask(t.Context(), prompt, r)
		require.NoError(t, err)
		assert.Equal(t, Usage{Calls: 1, Tokens: int64(prompt.Tokens() + prompts.Tokens("hello"))}, r.used)
	}
}

func TestEchoedKeyIsMasked(t *testing.T) {
	r := newRig(t, choice(`"message":{"content":"{\"cause\":\"bad `+key+`\"}"}`))
	content, err := r.Ask(t.Context(), prompt, r)
	require.NoError(t, err)
	assert.Equal(t, "bad [key]", gjson.Get(content, "cause").String())
}
