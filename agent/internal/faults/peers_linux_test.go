package faults

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
)

// peers is a scripted model under /v1 and a notifier's server at /hook, on loopback.
type peers struct {
	*httptest.Server
	asked, told atomic.Int64
	// lastTold is the notifier's last message, and fix the answer to a request for one.
	lastTold, fix atomic.Pointer[string]
	// refusing makes the notifier fail.
	refusing atomic.Bool
}

func newPeers(t *testing.T) *peers {
	p := &peers{}
	p.Server = httptest.NewServer(p)
	t.Cleanup(p.Close)
	return p
}

// firstEvidence passes over the prompt's example.
var firstEvidence = regexp.MustCompile(`Fault: log.error.*e1: (ERROR [a-z ]+)`)

func (p *peers) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	content, _ := io.ReadAll(r.Body)
	body, answer := string(content), "no explanation"
	switch quote := firstEvidence.FindStringSubmatch(body); {
	case !strings.HasPrefix(r.URL.Path, "/v1") && p.refusing.Load():
		out.WriteHeader(http.StatusServiceUnavailable)
		return
	case !strings.HasPrefix(r.URL.Path, "/v1"):
		p.told.Add(1)
		p.lastTold.Store(&body)
		return
	case strings.Contains(body, "need_files"):
		answer = *p.fix.Load()
	case quote != nil:
		answer = `{"cause":"A scripted cause.","next_step":"A scripted step.","confidence":"low","quotes":[{"evidence":"e1","text":"` + quote[1] + `"}]}`
	}
	p.asked.Add(1)
	quoted, _ := json.Marshal(answer)
	_, _ = fmt.Fprintf(out, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%s}}]}`, quoted)
}
