package demo

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/sashabaranov/go-openai"
)

// scriptedName is what a report credits the explanation to.
const scriptedName = "scripted-demo-answer"

// scriptedAnswer is about the incident that starts in logs/shop.log. It is checked like any model's, so its quote must stand in that log.
const scriptedAnswer = `{
	"cause": "The sales export holds 9 of the pool's 10 database connections, so checkouts time out while it runs, and the proxy and the receipt worker fail in turn.",
	"next_step": "Give the export a small pool of its own, or cap it at 2 connections.",
	"confidence": "high",
	"quotes": [{"evidence": "e1", "text": "pool 10 of 10 in use, 9 held by sales-export"}]
}`

// serveScript starts a chat-completions server on loopback that always answers content, and returns its base URL.
func serveScript(content string) (*http.Server, string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", fmt.Errorf("listen on loopback for the scripted model: %w", err)
	}
	server := &http.Server{Handler: script(content), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // a failure shows in the report, as the model's error
	return server, fmt.Sprintf("http://%s/v1", listener.Addr()), nil
}

type script string

func (s script) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{
		Model: scriptedName,
		Choices: []openai.ChatCompletionChoice{{
			FinishReason: openai.FinishReasonStop,
			Message:      openai.ChatCompletionMessage{Role: openai.ChatMessageRoleAssistant, Content: string(s)},
		}},
	})
}
