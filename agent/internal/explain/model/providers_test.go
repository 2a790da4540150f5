package model

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

const (
	bounded   = `{"type":"object","properties":{"format":{"type":"string","maxLength":9},"cause":{"type":"array","maxItems":2,"items":{"maxLength":9}}}}`
	unbounded = `{"type":"object","properties":{"format":{"type":"string"},"cause":{"type":"array","items":{}}}}`
	empty     = `{"choices":[{"message":{"content":"{}"}}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`
)

var shaped = prompts.Prompt{System: redact.Const("be brief"), User: redact.Const("why?"), Schema: []byte(bounded)}

// wire stands in for the network, so that a provider's real address is never contacted.
type wire struct {
	*rig
	handlers []http.HandlerFunc
	last     *http.Request
	bodies   []string
}

func newWire(t *testing.T, cfg config.Model, handlers ...http.HandlerFunc) *wire {
	t.Helper()
	w := &wire{rig: &rig{allowed: 100}, handlers: handlers}
	w.connect(t, "", key)
	cfg.Name, cfg.Timeout, cfg.Retries, cfg.AnswerTokens = cmp.Or(cfg.Name, "m"), w.cfg.Timeout, 2, 500
	w.cfg, w.Dialect, w.http.Transport = cfg, firstDialect(cfg), w
	return w
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	w.last, w.bodies = request, append(w.bodies, string(body))
	recorder := httptest.NewRecorder()
	w.handlers[min(len(w.bodies), len(w.handlers))-1](recorder, request)
	return recorder.Result(), err
}

// asked returns, for each request, the value at a path.
func (w *wire) asked(path string) (values []string) {
	for _, body := range w.bodies {
		values = append(values, gjson.Get(body, path).String())
	}
	return values
}

func refuse(status int, message string) http.HandlerFunc {
	return respond(status, `{"error":{"message":`+strconv.Quote(message)+`}}`)
}

func TestEachProvidersRequest(t *testing.T) {
	messages := func(system string) string {
		return `"messages":[{"role":"system","content":` + strconv.Quote(system) + `},{"role":"user","content":"why?"}],"temperature":0`
	}
	format := func(schema string) string {
		return `,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":true,"schema":` + schema + `}}`
	}
	const older, newer, azure = `,"max_tokens":500`, `,"max_completion_tokens":500`, "https://shop.openai.azure.com"
	usual, stated := messages("be brief")+format(bounded), messages("be brief\nWrite only JSON, of this schema: "+bounded)
	onAzure := stated + format(unbounded) + newer
	for _, c := range []struct {
		cfg       config.Model
		url, body string
	}{
		{config.Model{}, "https://api.openai.com/v1/chat/completions", usual + newer},
		{config.Model{Provider: config.Anthropic}, "https://api.anthropic.com/v1/chat/completions", stated + older},
		{config.Model{Provider: config.Gemini}, "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", usual + older},
		{config.Model{Provider: config.OpenRouter}, "https://openrouter.ai/api/v1/chat/completions", usual + older + `,"provider":{"require_parameters":true}`},
		{config.Model{Provider: config.Ollama}, "http://127.0.0.1:11434/v1/chat/completions", usual + older + `,"reasoning_effort":"none"`},
		{config.Model{Provider: config.LlamaCpp}, "http://127.0.0.1:8080/v1/chat/completions", usual + older},
		{config.Model{URL: "https://models.test/api/"}, "https://models.test/api/chat/completions", usual + older},
		{config.Model{URL: azure}, azure + "/openai/v1/chat/completions", onAzure},
		{config.Model{URL: azure + "/openai/v1/"}, azure + "/openai/v1/chat/completions", onAzure},
		{config.Model{URL: azure + "/", APIVersion: "2024-10-21"}, azure + "/openai/deployments/m-4.1/chat/completions?api-version=2024-10-21", onAzure},
		{
			config.Model{URL: azure + "/openai/deployments/d/chat/completions?api-version=2025-01-01-preview"},
			azure + "/openai/deployments/d/chat/completions?api-version=2025-01-01-preview", onAzure,
		},
	} {
		c.cfg.Name = "m-4.1"
		w := newWire(t, c.cfg, respond(200, empty))
		_, err := w.Ask(t.Context(), shaped, w)
		require.NoError(t, err)
		assert.Equal(t, c.url, w.last.URL.String())
		assert.JSONEq(t, `{"model":"m-4.1","stream":false,`+c.body+`}`, w.bodies[0], c.url)
		want := http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "Authorization": {"Bearer " + key}}
		if strings.Contains(c.url, "api-version") {
			want.Del("Authorization")
			want.Set("api-key", key)
		}
		assert.Equal(t, want, w.last.Header, c.url)
	}
	assert.Equal(t, unbounded, bare(gjson.Parse(bounded), false)) //nolint:testifylint // the order of properties matters
}

func TestTemperatureAndLimitField(t *testing.T) {
	const local = "http://127.0.0.1/v1"
	for cfg, want := range map[config.Model]string{
		{Name: "gpt-4o"}:  `{"max_completion_tokens":500,"temperature":0}`,
		{Name: "o4-mini"}: `{"max_completion_tokens":500}`,
		{Name: "openai/gpt-5", Provider: config.OpenRouter}: `{"max_tokens":500}`,
		{Name: "openai/gpt-5", URL: local}:                  `{"max_completion_tokens":500}`,
		{Name: "o3-local", Provider: config.Ollama}:         `{"max_tokens":500}`,
		{Name: "gemini-3-pro", Provider: config.Gemini}:     `{"max_tokens":500}`,
		{Name: "gpt-5", Temperature: "0.25"}:                `{"max_completion_tokens":500,"temperature":0.25}`,
		{Temperature: "none", LimitField: "max_tokens"}:     `{"max_tokens":500}`,
		{URL: local, LimitField: "max_completion_tokens"}:   `{"max_completion_tokens":500,"temperature":0}`,
	} {
		w := newWire(t, cfg, respond(200, empty))
		_, err := w.Ask(t.Context(), shaped, w)
		require.NoError(t, err)
		assert.Equal(t, []string{want}, w.asked("{max_tokens,max_completion_tokens,temperature}"), cfg.Name)
	}
}

func TestEachProvidersErrors(t *testing.T) {
	quota := func(id string) string {
		return `[{"error":{"code":429,"status":"RESOURCE_EXHAUSTED","message":"You exceeded your current quota","details":[
			{"violations":[{"quotaId":"` + id + `"}]},{"retryDelay":"7s"}]}}]`
	}
	for _, c := range []struct {
		provider config.Provider
		handler  http.HandlerFunc
		reason   string
		requests int
		general  bool
	}{
		{config.OpenAI, respond(429, `{"error":{"message":"quota","type":"insufficient_quota","code":null}}`), "billing", 1, true},
		{config.OpenAI, refuse(429, "Rate limit reached on requests per day (RPD)"), "day's quota", 1, true},
		{config.OpenAI, refuse(429, "Rate limit reached on tokens per min (TPM)"), "rate limit", 3, true},
		{config.OpenAI, refuse(429, "Request too large for m on tokens per min (TPM)"), "model.prompt_tokens", 1, false},
		{config.Azure, respond(404, `{"error":{"code":"DeploymentNotFound","message":"no such deployment"}}`), "check model.name", 1, true},
		{config.Azure, respond(400, `{"error":{"code":"content_filter","param":"prompt","message":"no"}}`), "filter", 1, false},
		{config.Azure, respond(401, `{"statusCode":401,"message":"Access denied"}`), "AZURE_OPENAI_API_KEY", 1, true},
		{config.Anthropic, refuse(400, "Your credit balance is too low"), "billing", 1, true},
		{config.Anthropic, refuse(400, "You have reached your specified API usage limits"), "billing", 1, true},
		{config.Anthropic, refuse(401, "invalid x-api-key"), "ANTHROPIC_API_KEY", 1, true},
		{config.Anthropic, refuse(529, "Overloaded"), "status page", 3, true},
		{config.Gemini, respond(400, `[{"error":{"code":400,"message":"API key not valid."}}]`), "GEMINI_API_KEY", 1, true},
		{config.Gemini, respond(429, quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")), "day's quota", 1, true},
		{config.Gemini, respond(429, quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier")), "rate limit", 3, true},
		{config.OpenRouter, refuse(402, "Insufficient credits"), "billing", 1, true},
		{config.OpenRouter, refuse(403, "m requires moderation and your input was flagged"), "filter", 1, false},
		{config.OpenRouter, choice(`"message":{"content":"{"},"error":{"code":502,"message":"host fell over"}`), "502: host fell over", 3, true},
		{config.OpenAI, refuse(404, "This model is only supported in v1/responses and not in v1/chat/completions."), "does not take chat completions", 1, true},
		{config.Generic, refuse(401, "who?"), "OPENAI_API_KEY", 1, true},
	} {
		w := newWire(t, config.Model{Provider: c.provider, URL: "https://models.test"}, c.handler)
		failure := w.failure(t.Context(), t)
		assert.Contains(t, failure.Error(), c.reason, c.provider)
		assert.Len(t, w.bodies, c.requests, failure.Error())
		assert.Equal(t, c.general, failure.General, failure.Error())
		if c.provider == config.Gemini && c.requests > 1 {
			assert.Equal(t, []time.Duration{7 * time.Second, 7 * time.Second}, w.waits)
		}
	}
}

func TestARefusedFormatYieldsAndIsRemembered(t *testing.T) {
	w := newWire(t, config.Model{Provider: config.OpenRouter, Temperature: "none"},
		refuse(400, "Invalid schema for response_format 'answer': 'maxLength' is not permitted."),
		refuse(400, "response_format of type json_schema is not supported with this model"),
		refuse(404, "No endpoints found that can handle the requested parameters."), respond(200, empty))
	for range 2 {
		_, err := w.Ask(t.Context(), shaped, w)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"json_schema", "json_schema", "json_object", "", ""}, w.asked("response_format.type"))
	assert.Equal(t, []string{bounded, unbounded, "", "", ""}, w.asked("response_format.json_schema.schema"))
	assert.Equal(t, []string{"true", "true", "true", "", ""}, w.asked("provider.require_parameters"))
	for i, system := range w.asked("messages.0.content") {
		assert.Equal(t, i > 0, strings.Contains(system, bounded), i)
	}
	assert.Equal(t, Usage{Calls: 5, Tokens: 200}, w.used)
	assert.Empty(t, w.waits)
}

func TestOnlyWhatTheConfigLeavesFreeYields(t *testing.T) {
	for _, c := range []struct {
		refusal, path string
		fixed         config.Model
		want          []string
	}{
		{"Unsupported value: 'temperature' does not support 0", "temperature", config.Model{Temperature: "0"}, []string{"0", ""}},
		{"Unrecognized request argument: max_completion_tokens", "max_tokens", config.Model{LimitField: "max_completion_tokens"}, []string{"", "500"}},
		{"Unrecognized request argument: response_format", "response_format.type", config.Model{ResponseFormat: "json_schema"}, []string{"json_schema", "json_object"}},
	} {
		free := newWire(t, config.Model{}, refuse(400, c.refusal), respond(200, empty))
		_, err := free.Ask(t.Context(), shaped, free)
		require.NoError(t, err)
		assert.Equal(t, c.want, free.asked(c.path))

		fixed := newWire(t, c.fixed, refuse(400, c.refusal), respond(200, empty))
		assert.Contains(t, fixed.failure(t.Context(), t).Error(), c.refusal)
		assert.Len(t, fixed.bodies, 1)
	}
}

func TestAnIgnoredSchemaIsStatedFromThenOn(t *testing.T) {
	w := newWire(t, config.Model{}, respond(200, hello))
	assert.Equal(t, shaped, w.Worded(shaped))
	for range 2 {
		_, err := w.Ask(t.Context(), shaped, w)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"be brief", w.Worded(shaped).System.String()}, w.asked("messages.0.content"))
	assert.Contains(t, w.Worded(shaped).System.String(), bounded)
	assert.Equal(t, Turn{w.Worded(shaped), "hello"}, w.Last)
}

func TestACutPromptIsToldByItsCount(t *testing.T) {
	const unknown = "http://127.0.0.1:1/v1"
	long := shaped
	long.User = newWire(t, config.Model{}).redactor.Text(strings.Repeat("1 ", 3000))
	for _, c := range []struct {
		cfg  config.Model
		read int
		cut  bool
	}{
		{config.Model{Provider: config.Ollama}, 4096, true},
		{config.Model{Provider: config.Ollama}, 2048, true},
		{config.Model{Provider: config.Ollama, ContextTokens: 3000}, 3000, true},
		{config.Model{Provider: config.Ollama}, 5000, false},
		{config.Model{URL: unknown}, 2048, true},
		{config.Model{URL: unknown}, 8192, false},
		{config.Model{}, 2048, false},
		{config.Model{Provider: config.Ollama, ContextTokens: 16384}, 2050, true},
		{config.Model{Provider: config.Ollama, ContextTokens: 3000}, 1502, true},
		{config.Model{URL: unknown}, 2060, true},
		{config.Model{Provider: config.Ollama, ContextTokens: 16384}, 2100, false},
		{config.Model{Provider: config.Ollama, ContextTokens: 16384}, 4098, false},
		{config.Model{}, 2050, false},
	} {
		w := newWire(t, c.cfg, respond(200, strings.Replace(empty, "90", strconv.Itoa(c.read), 1)))
		answer, err := w.Ask(t.Context(), long, w)
		assert.Equal(t, c.cut, err != nil && answer == "", c)
		assert.Equal(t, Usage{Calls: 1, Tokens: int64(c.read + 10)}, w.used)
	}
}
