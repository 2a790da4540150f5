//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/agenttest"
)

// unseenAfter is how long an event is waited for. One that does not show has no figure.
const unseenAfter = 8 * time.Second

// BenchmarkDelay measures the seconds from each event in a real agent until watch's routes show it. Run it with
// -benchtime 1x, and repeat it with -count.
func BenchmarkDelay(b *testing.B) {
	for _, name := range hookedAgents() {
		for _, hooked := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/hooks-%t", name, hooked), func(b *testing.B) {
				measureDelays(b, watchedAgent{agenttest.New(b, name), b}, hooked)
			})
		}
	}
}

// watch starts one, and returns a function that fetches a route.
func (a watchedAgent) watch() (get func(route string) string) {
	token := strings.Repeat("page", 5)
	cmd := a.snagwatch("watch", "--listen", "0")
	cmd.Env = append(cmd.Env, "SNAGWATCH_TOKEN="+token)
	log, err := cmd.StderrPipe()
	require.NoError(a.t, err)
	require.NoError(a.t, cmd.Start())
	a.t.Cleanup(func() { _ = cmd.Process.Signal(os.Interrupt); _ = cmd.Wait() })
	var address string
	for lines := bufio.NewScanner(log); address == ""; address = regexp.MustCompile(`http://\S+`).FindString(lines.Text()) {
		require.True(a.t, lines.Scan(), "watch gave no address")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return func(route string) string {
		request, err := http.NewRequestWithContext(a.t.Context(), http.MethodGet, strings.TrimSuffix(address, "/")+route, nil)
		require.NoError(a.t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(a.t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(a.t, err)
		return string(body)
	}
}

func measureDelays(b *testing.B, a watchedAgent, hooked bool) {
	get, term := a.watch(), a.open(hooked)
	// shows waits until a route has an entry that a query finds, and reports the time since the event.
	shows := func(event string, since func() time.Time, route, query string) {
		for time.Since(since()) < unseenAfter {
			if gjson.Get(get("/v1/"+route), route+"."+query).Exists() {
				b.ReportMetric(time.Since(since()).Seconds(), event+"-s")
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	// play prompts at a random moment between two of watch's passes, and returns when the model last answered.
	prompts := 0
	play := func(script ...agenttest.Turn) func() time.Time {
		time.Sleep(2*time.Second + rand.N(time.Second))
		a.Model.Play(script...)
		prompts++
		term.Prompt(fmt.Sprint("Step ", prompts))
		return func() time.Time { requests := a.Model.Requests(); return requests[len(requests)-1].At }
	}
	dismiss := func() {
		time.Sleep(2 * time.Second)
		term.Press("Escape")
	}

	play() // the agent and watch settle, and the session comes to exist
	shows("approval", play(a.Shell("touch made")), "sessions", `#(wait.kind=="approval")`)
	dismiss()
	shows("question", play(a.Question("Shall I go on?")), "sessions", `#(wait.kind=="question")`)
	if a.Name != "codex" {
		dismiss()
	}
	answered := play(agenttest.Turn{Text: "Done."})
	recently := answered().Add(-time.Second).UTC().Format("2006-01-02T15:04:05.000")
	shows("turn-end", answered, "sessions", `#(last_active>"`+recently+`")#|#(state=="idle")`)
	shows("error", play(slices.Repeat([]agenttest.Turn{{Status: http.StatusBadRequest}}, 50)...), "findings", `#(kind=="session.api-failure")`)
	play(agenttest.Turn{Hang: true})
	time.Sleep(2*time.Second + rand.N(time.Second))
	term.Kill()
	killed := time.Now()
	shows("kill", func() time.Time { return killed }, "sessions", `#(state=="died")`)
	b.ReportMetric(0, "ns/op")
}
