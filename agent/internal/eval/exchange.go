package eval

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// varying matches what differs between two runs of one case: temporary folders, addresses, and names made of hashes.
var varying = lazy.MustCompile(`[0-9a-f]*[0-9][0-9a-f]*|\b[a-f]{6,}\b`)

// exchange stands in for the model's server during one case, so that the pipeline runs as it does for any model. It
// answers the Nth request from ID-N.answer.txt. Where that is missing, it writes ID-N.prompt.txt and refuses. Each run
// starts the case afresh, so the answers so far lead to the next round's prompt.
type exchange struct {
	server *httptest.Server
	// stem is the files' path up to the round. It is a hash, since a case's name gives its cause away.
	stem string
	// path is the server's own, which no other user of this machine can guess.
	path string

	mu    sync.Mutex
	round int
	// waiting is the name of the prompt that has no answer yet.
	waiting string
	err     error
}

func openExchange(dir string, c Case) (*exchange, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for prompts: %w", err)
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%t/%s/%s", c.own, c.Set, c.Name))
	e := &exchange{stem: filepath.Join(dir, fmt.Sprintf("%x", id[:4])), path: "/" + rand.Text()}
	mux := http.NewServeMux()
	mux.Handle("POST "+e.path+"/chat/completions", e)
	e.server = httptest.NewServer(mux)
	return e, nil
}

// inPlaceOf returns a model with the same name and sizes, whose server is the exchange and whose prompts state their schema.
func (e *exchange) inPlaceOf(m config.Model) config.Model {
	m.ContextTokens = m.Context()
	m.Provider, m.URL, m.APIVersion = config.Generic, e.server.URL+e.path, ""
	m.KeyEnv, m.ResponseFormat, m.Retries = "SNAGWATCH_NO_KEY", "none", 0
	return m
}

// close returns the name of the prompt that awaits an answer, if any.
func (e *exchange) close() (waiting string, err error) {
	e.server.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.waiting, e.err
}

func (e *exchange) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var answer string
	if e.waiting == "" && e.err == nil {
		answer, e.err = e.answer(r)
	}
	if e.waiting != "" || e.err != nil {
		http.Error(w, "there is no answer yet", http.StatusUnauthorized)
		return
	}
	choice := openai.ChatCompletionChoice{Message: openai.ChatCompletionMessage{Content: answer}}
	_ = json.NewEncoder(w).Encode(openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{choice}}) // the client reports a failure
}

func (e *exchange) answer(r *http.Request) (string, error) {
	var request struct{ Messages []struct{ Content string } }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		return "", err
	}
	var messages []string
	for _, message := range request.Messages {
		messages = append(messages, message.Content)
	}
	prompt := strings.Join(messages, "\n\n") + "\n"

	e.round++
	promptFile, answerFile := fmt.Sprintf("%s-%d.prompt.txt", e.stem, e.round), fmt.Sprintf("%s-%d.answer.txt", e.stem, e.round)
	answer, err := os.ReadFile(answerFile)
	if errors.Is(err, fs.ErrNotExist) {
		e.waiting = filepath.Base(promptFile)
		return "", os.WriteFile(promptFile, []byte(prompt), 0o600)
	} else if err != nil {
		return "", err
	}
	// Only the first prompt is compared. A later one may quote a test's output, which is not the same twice.
	exported, err := os.ReadFile(promptFile)
	if e.round == 1 && err == nil && steady(string(exported)) != steady(prompt) {
		return "", fmt.Errorf("%s answers another prompt, as the case, the settings or snagwatch has changed; delete this case's answers", answerFile)
	}
	return strings.TrimPrefix(string(answer), "\ufeff"), nil
}

func steady(prompt string) string {
	return strings.Join(strings.Fields(varying.ReplaceAllString(prompt, "")), " ")
}
