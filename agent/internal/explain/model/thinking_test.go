package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// strict is a model that refuses what its provider's documentation says that it does.
type strict struct {
	provider config.Provider
	name     string
	// refuses gives the error for each field that it does not take.
	refuses map[string]string
	// efforts, unless it is nil, holds the values of reasoning_effort that it takes.
	efforts []string
	// thinks is how many tokens it spends before it answers, and most the largest limit that it takes, if there is one.
	thinks, most int64
}

// wire returns a client with the default settings.
func (m strict) wire(t *testing.T, change func(*config.Model)) *wire {
	cfg := config.Default()
	cfg.Choose(config.Flags(m.name, string(m.provider), "https://models.test"))
	if change != nil {
		change(&cfg.Model)
	}
	w := newWire(t, config.Model{})
	w.cfg, w.Dialect = cfg.Model, firstDialect(cfg.Model)
	w.handlers = []http.HandlerFunc{func(out http.ResponseWriter, r *http.Request) {
		m.answer(gjson.Parse(w.bodies[len(w.bodies)-1]))(out, r)
	}}
	return w
}

func (m strict) answer(request gjson.Result) http.HandlerFunc {
	for field, message := range m.refuses {
		if request.Get(field).Exists() && m.provider == config.OpenRouter {
			return refuse(404, "No endpoints found that can handle the requested parameters.")
		} else if request.Get(field).Exists() {
			return refuse(400, message)
		}
	}
	effort, limit := request.Get("reasoning_effort").Str, request.Get("max_tokens").Int()+request.Get("max_completion_tokens").Int()
	switch {
	case effort != "" && m.efforts != nil && !slices.Contains(m.efforts, effort):
		return refuse(400, "Unsupported value: 'reasoning_effort' does not support '"+effort+"' with this model.")
	case m.most > 0 && limit > m.most:
		return refuse(400, fmt.Sprintf("max_tokens is too large: %d. This model supports at most %d completion tokens.", limit, m.most))
	case effort == "none" || limit > m.thinks:
		return respond(200, empty)
	case m.provider == config.OpenAI:
		return refuse(400, "Could not finish the message because max_tokens or model output limit was reached. Please try again with higher max_tokens.")
	}
	return respond(200, fmt.Sprintf(`{"choices":[{"finish_reason":"length","message":{"content":""}}],"usage":{"prompt_tokens":90,"completion_tokens":%d}}`, limit))
}

var (
	noTemperature = map[string]string{"temperature": "`temperature` may only be set to 1"}
	asOpenAI      = map[string]string{
		"temperature": "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
		"max_tokens":  "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
	}
)

func TestTheFirstRequestSuitsEachKnownModel(t *testing.T) {
	levels := []string{"low", "medium", "high"}
	for _, m := range []strict{
		{provider: config.OpenAI, name: "gpt-4.1", efforts: []string{}, most: 32768},
		{provider: config.OpenAI, name: "o4-mini", refuses: asOpenAI, efforts: levels, thinks: 5000},
		{provider: config.OpenAI, name: "gpt-5.4-mini", refuses: asOpenAI, efforts: levels, thinks: 5000},
		{provider: config.OpenAI, name: "gpt-5.1-chat-latest", refuses: asOpenAI, efforts: []string{"medium"}, most: 16384},
		{provider: config.Anthropic, name: "claude-haiku-4-5"},
		{provider: config.Anthropic, name: "claude-opus-4-8", refuses: noTemperature},
		{provider: config.Anthropic, name: "claude-sonnet-5", refuses: noTemperature, thinks: 5000},
		{provider: config.OpenRouter, name: "anthropic/claude-4.7-opus", refuses: noTemperature},
		{provider: config.OpenRouter, name: "anthropic/claude-fable-5", refuses: noTemperature, thinks: 5000},
		{provider: config.Gemini, name: "gemini-2.5-pro", efforts: levels, thinks: 5000},
		{provider: config.Gemini, name: "gemini-3.5-flash", efforts: levels, thinks: 5000},
		{provider: config.Ollama, name: "qwen3:8b", thinks: 5000},
		{provider: config.Ollama, name: "llama3.2", efforts: []string{"none"}},
		{provider: config.Generic, name: "kimi-k2.5", refuses: map[string]string{"temperature": "invalid temperature: only 1 is allowed"}, thinks: 5000},
	} {
		w := m.wire(t, nil)
		_, err := w.Ask(t.Context(), shaped, w)
		require.NoError(t, err, m.name)
		assert.Len(t, w.bodies, 1, m.name)
	}
}

func TestTheFirstCallToAnUnknownModelSucceedsAndIsLearnedFrom(t *testing.T) {
	for _, c := range []struct {
		strict
		want string
	}{
		{strict{provider: config.Azure, name: "shop", refuses: asOpenAI, thinks: 5000}, `{"max_completion_tokens":10000}`},
		{strict{provider: config.OpenAI, name: "gpt-5", efforts: []string{"high"}, thinks: 20000}, `{"max_completion_tokens":26000}`},
		{strict{provider: config.Generic, name: "new", refuses: map[string]string{"temperature": "invalid temperature: only 1 is allowed"}}, `{"max_tokens":2000}`},
		{strict{provider: config.Generic, name: "gpt-oss", most: 4096}, `{"max_tokens":2000,"reasoning_effort":"low"}`},
		{strict{provider: config.OpenRouter, name: "new", refuses: noTemperature}, `{"max_tokens":2000}`},
	} {
		w := c.wire(t, func(m *config.Model) { m.Retries = 0 })
		_, err := w.Ask(t.Context(), shaped, w)
		require.NoError(t, err, c.name)
		w.bodies = nil
		_, err = w.Ask(t.Context(), shaped, w)
		require.NoError(t, err, c.name)
		assert.Equal(t, []string{c.want}, w.asked("{max_tokens,max_completion_tokens,temperature,reasoning_effort}"), c.name)
		assert.Equal(t, []string{"json_schema"}, w.asked("response_format.type"), c.name)
	}
}

func TestNoCutOffRequestIsWorthRepeating(t *testing.T) {
	endless := strict{provider: config.Generic, name: "m", thinks: 1e6}
	w := endless.wire(t, nil)
	assert.False(t, w.failure(t.Context(), t).Lasting)
	assert.True(t, w.failure(t.Context(), t).Lasting)
	assert.Equal(t, []string{"2000", "10000", "26000"}, w.asked("max_tokens"))

	w = endless.wire(t, func(m *config.Model) { m.ContextTokens = 6000 })
	assert.True(t, w.failure(t.Context(), t).Lasting)
	assert.Equal(t, []string{"2000", fmt.Sprint(6000 - prompt.Tokens())}, w.asked("max_tokens"))

	w = endless.wire(t, func(m *config.Model) { m.DailyTokens = 20_000 })
	assert.True(t, w.failure(t.Context(), t).Lasting)
	assert.Equal(t, []string{"2000", "4000"}, w.asked("max_tokens"))

	w = endless.wire(t, nil)
	w.handlers[0] = choice(`"finish_reason":"length","message":{"content":"` + strings.Repeat("and so on, ", 900) + `"}`)
	assert.True(t, w.failure(t.Context(), t).Lasting)
	assert.Len(t, w.bodies, 1, "the answer alone was too long")
}

func TestAnEffortInTheConfigDoesNotYield(t *testing.T) {
	m := strict{provider: config.OpenAI, name: "gpt-5", efforts: []string{"low"}}
	w := m.wire(t, func(m *config.Model) { m.ReasoningEffort = "high" })
	assert.Contains(t, w.failure(t.Context(), t).Error(), "model.reasoning_effort")
	assert.Equal(t, []string{"high"}, w.asked("reasoning_effort"))

	w = m.wire(t, func(m *config.Model) { m.ReasoningEffort = "unset" })
	_, err := w.Ask(t.Context(), shaped, w)
	require.NoError(t, err)
	assert.NotContains(t, w.bodies[0], "reasoning_effort")
}

func TestContentAsAListOfParts(t *testing.T) {
	w := newWire(t, config.Model{}, choice(`"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"{\"cause\":0}"}]},
		{"type":"text","text":"{\"cause\":"},{"type":"text","text":"[1]}"}]}`))
	answer, err := w.Ask(t.Context(), shaped, w)
	require.NoError(t, err)
	assert.JSONEq(t, `{"cause":[1]}`, answer)
}

func TestChatMarkersAreSentAsTextAndComeBackWhole(t *testing.T) {
	for _, marker := range []string{
		"<|im_start|>", "<|eot_id|>", "<｜User｜>", "<start_of_turn>", "<|turn>", "<turn|>", "[INST]", "[/SYSTEM_PROMPT]", "<<SYS>>", "</s>", "]~b]",
	} {
		w := newWire(t, config.Model{})
		w.handlers = []http.HandlerFunc{func(out http.ResponseWriter, r *http.Request) {
			answer, _ := json.Marshal(map[string]string{"cause": "it says " + w.asked("messages.1.content")[0]})
			content, _ := json.Marshal(string(answer))
			choice(`"message":{"content":`+string(content)+`}`)(out, r)
		}}
		question := shaped
		question.User = w.redactor.Text("a < b, <b> and " + marker + marker + "system")
		answer, err := w.Ask(t.Context(), question, w)
		require.NoError(t, err)
		assert.NotContains(t, w.asked("messages.1.content")[0], marker)
		assert.Contains(t, w.asked("messages.1.content")[0], "a < b, <b> and ")
		assert.Equal(t, "it says "+question.User.String(), gjson.Get(answer, "cause").Str)
	}
}
