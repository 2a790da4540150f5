//go:build unix

package agentcli

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

const scriptedAnswer = `{"ready":true}`

// turn is what the scripted model does with one request. The zero value answers.
type turn struct {
	// tool is called with input, which is text for a free-form tool and otherwise an object.
	tool   string
	input  any
	status int
	cutOff bool
}

type heard struct{ authorization, body string }

// server speaks the streaming APIs of Anthropic's Messages and OpenAI's Responses and Chat Completions. As the programs'
// proxy, it also refuses their requests for any other host.
type server struct {
	url      string
	mu       sync.Mutex
	script   []turn
	requests []heard
}

func serve(t *testing.T) *server {
	s := &server{}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.url = listener.URL
	return s
}

// play replaces the script, and returns the requests since the last call.
func (s *server) play(script ...turn) []heard {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.script, s.requests = script, nil
	return requests
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	stream := map[string]func(turn) []settings{"/v1/messages": messages, "/v1/responses": responses, "/v1/chat/completions": chunks}[r.URL.Path]
	switch {
	case r.URL.Path == "/token":
		_ = json.NewEncoder(w).Encode(settings{"access_token": token(lateExpiry), "refresh_token": "renewed"})
		return
	case r.Header.Get("Upgrade") != "":
		w.WriteHeader(http.StatusUpgradeRequired) // Codex then falls back on plain requests
		return
	case stream == nil || r.Method != http.MethodPost:
		w.WriteHeader(http.StatusNotFound)
		return
	}
	next := s.hear(r)
	if next.status != 0 {
		http.Error(w, `{"error":{"type":"invalid_request_error","message":"scripted refusal"}}`, next.status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range stream(next) {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encoded(event))
	}
}

func (s *server) hear(r *http.Request) (next turn) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, heard{r.Header.Get("Authorization"), string(body)})
	if len(s.script) > 0 {
		next, s.script = s.script[0], s.script[1:]
	}
	return next
}

func messages(next turn) []settings {
	block, delta, stop := settings{"type": "text", "text": ""}, settings{"type": "text_delta", "text": scriptedAnswer}, "end_turn"
	if next.tool != "" {
		block = settings{"type": "tool_use", "id": "toolu_1", "name": next.tool, "input": settings{}}
		delta, stop = settings{"type": "input_json_delta", "partial_json": encoded(next.input)}, "tool_use"
	}
	if next.cutOff {
		stop = "max_tokens"
	}
	message := settings{"id": "m", "type": "message", "role": "assistant", "model": "m", "content": []any{}, "usage": settings{"input_tokens": 11}}
	return []settings{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": settings{"stop_reason": stop}, "usage": settings{"output_tokens": 7}},
		{"type": "message_stop"},
	}
}

func responses(next turn) []settings {
	item := settings{"type": "message", "role": "assistant", "content": []settings{{"type": "output_text", "text": scriptedAnswer}}}
	if text, free := next.input.(string); free {
		item = settings{"type": "custom_tool_call", "call_id": "call_" + next.tool, "name": next.tool, "input": text}
	} else if next.tool != "" {
		item = settings{"type": "function_call", "call_id": "call_" + next.tool, "name": next.tool, "arguments": encoded(next.input)}
	}
	return []settings{
		{"type": "response.created", "response": settings{"id": "r"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": settings{"id": "r", "usage": settings{"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}}},
	}
}

func chunks(next turn) []settings {
	delta, stop := settings{"role": "assistant", "content": scriptedAnswer}, "stop"
	if next.tool != "" {
		call := settings{"index": 0, "id": "call_1", "type": "function", "function": settings{"name": next.tool, "arguments": encoded(next.input)}}
		delta, stop = settings{"role": "assistant", "tool_calls": []settings{call}}, "tool_calls"
	}
	return []settings{{
		"id": "c", "object": "chat.completion.chunk", "model": "m", "choices": []settings{{"index": 0, "delta": delta, "finish_reason": stop}},
		"usage": settings{"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
	}}
}

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

const lateExpiry = 4_000_000_000

// token makes up an unsigned token of a ChatGPT plan.
func token(expiry int64) string {
	claims := settings{"exp": expiry, "https://api.openai.com/auth": settings{"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
	encode := func(part settings) string { return base64.RawURLEncoding.EncodeToString([]byte(encoded(part))) }
	return strings.Join([]string{encode(settings{"alg": "none"}), encode(claims), "x"}, ".")
}
