package agenttest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Answer is what the model says in a turn that has no text of its own.
const Answer = `{"ready":true}`

// Turn is what the scripted model does with one request. The zero value says [Answer].
type Turn struct {
	Text string
	// Tool is called with Input, which is text for a free-form tool and otherwise an object.
	Tool  string
	Input any
	// Status refuses the request, with Text as the reason if there is one.
	Status int
	CutOff bool
	// Hang leaves the request unanswered until its sender or the test ends.
	Hang bool

	// id tells the turn's message and call from those of other turns.
	id string
}

// Request is one that the model received.
type Request struct {
	Authorization, Body string
	// At is when it had arrived, and so when its answer was sent.
	At time.Time
}

// Tools returns the tools that a request offers, wherever in it they stand. Codex lists its own among the messages.
func (r Request) Tools() (tools []gjson.Result) {
	for _, list := range gjson.Get(r.Body, "@dig:tools").Array() {
		tools = append(tools, list.Array()...)
	}
	return tools
}

// Server speaks the streaming APIs of Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini. As an
// agent's proxy, it also refuses that agent's requests for any other host.
type Server struct {
	URL string

	// aside reports whether a request is no part of the conversation. It then gets [Answer], and is not recorded.
	aside    func(Request) bool
	ended    <-chan struct{}
	mu       sync.Mutex
	script   []Turn
	requests []Request
	answered int
}

// Serve starts a server on loopback, which ends with the test. Each request takes the script's next turn.
func Serve(t testing.TB) *Server { return serve(t, func(Request) bool { return false }) }

func serve(t testing.TB, aside func(Request) bool) *Server {
	s := &Server{aside: aside, ended: t.Context().Done()}
	listener := httptest.NewServer(s)
	t.Cleanup(listener.Close)
	s.URL = listener.URL
	return s
}

// Play replaces the script, and returns the requests since the last call. After the script come zero turns.
func (s *Server) Play(script ...Turn) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.script, s.requests = script, nil
	return requests
}

// Requests returns the requests since the last call of [Server.Play].
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// object is a JSON object.
type object = map[string]any

// apis holds each API's events for a turn, by the last part of its path.
var apis = map[string]func(Turn) []object{
	"messages": messages, "responses": responses, "completions": chunks,
	"streamGenerateContent": candidates, "generateContent": candidates,
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method := r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:]
	stream := apis[method]
	switch {
	case r.URL.Path == "/token":
		_ = json.NewEncoder(w).Encode(object{"access_token": Token(LateExpiry), "refresh_token": "renewed"})
		return
	case r.Header.Get("Upgrade") != "":
		w.WriteHeader(http.StatusUpgradeRequired) // Codex then falls back on plain requests
		return
	case stream == nil || r.Method != http.MethodPost:
		w.WriteHeader(http.StatusNotFound)
		return
	}
	next := s.receive(r)
	switch {
	case next.Hang:
		select {
		case <-r.Context().Done():
		case <-s.ended:
		}
	case next.Status != 0:
		reason := object{"type": "invalid_request_error", "message": cmp.Or(next.Text, "scripted refusal")}
		http.Error(w, encoded(object{"error": reason}), next.Status)
	case method == "generateContent":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, encoded(stream(next)[0]))
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range stream(next) {
			if kind, named := event["type"]; named {
				fmt.Fprintf(w, "event: %s\n", kind)
			}
			fmt.Fprintf(w, "data: %s\n\n", encoded(event))
		}
	}
}

func (s *Server) receive(r *http.Request) (next Turn) {
	body, _ := io.ReadAll(r.Body)
	request := Request{r.Header.Get("Authorization"), string(body), time.Now()}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.aside(request) {
		s.requests = append(s.requests, request)
		if len(s.script) > 0 {
			next, s.script = s.script[0], s.script[1:]
		}
	}
	s.answered++
	next.id = fmt.Sprint(s.answered)
	return next
}

func (t Turn) text() string { return cmp.Or(t.Text, Answer) }

func messages(next Turn) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": next.text()}, "end_turn"
	if next.Tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + next.id, "name": next.Tool, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encoded(next.Input)}, "tool_use"
	}
	if next.CutOff {
		stop = "max_tokens"
	}
	message := object{
		"id": "msg_" + next.id, "type": "message", "role": "assistant", "model": "m", "content": []any{}, "usage": object{"input_tokens": 11},
	}
	return []object{
		{"type": "message_start", "message": message},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 7}},
		{"type": "message_stop"},
	}
}

func responses(next Turn) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": next.text()}}}
	if text, free := next.Input.(string); free {
		item = object{"type": "custom_tool_call", "call_id": "call_" + next.id, "name": next.Tool, "input": text}
	} else if next.Tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + next.id, "name": next.Tool, "arguments": encoded(next.Input)}
	}
	usage := object{"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
	return []object{
		{"type": "response.created", "response": object{"id": "r" + next.id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "r" + next.id, "usage": usage}},
	}
}

func chunks(next Turn) []object {
	delta, stop := object{"role": "assistant", "content": next.text()}, "stop"
	if next.Tool != "" {
		function := object{"name": next.Tool, "arguments": encoded(next.Input)}
		call := object{"index": 0, "id": "call_" + next.id, "type": "function", "function": function}
		delta, stop = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	return []object{{
		"id": "c" + next.id, "object": "chat.completion.chunk", "model": "m",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": stop}},
		"usage":   object{"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
	}}
}

func candidates(next Turn) []object {
	part := object{"text": next.text()}
	if next.Tool != "" {
		part = object{"functionCall": object{"name": next.Tool, "args": next.Input}}
	}
	return []object{{
		"candidates":    []object{{"index": 0, "content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18},
	}}
}

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// LateExpiry is that of the token which the server hands out at /token.
const LateExpiry = 4_000_000_000

// Token makes up an unsigned token of a ChatGPT plan.
func Token(expiry int64) string {
	claims := object{"exp": expiry, "https://api.openai.com/auth": object{"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
	encode := func(part object) string { return base64.RawURLEncoding.EncodeToString([]byte(encoded(part))) }
	return strings.Join([]string{encode(object{"alg": "none"}), encode(claims), "x"}, ".")
}
