package fleet_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// incidents holds what the hosts log. Each is of an hour of its own, and the lines of one come together.
var incidents = [][]string{
	{shopFault}, {declined}, {bounced}, {full}, {"replica lags behind its primary", "serving stale inventory pages instead"},
	{"certificate has expired"}, {"thumbnail worker ran out of patience and quit early today"}, {"unknown currency in invoice"},
}

// rack is a process that runs the cycles of some hosts.
type rack struct {
	hosts   []*host
	process *exec.Cmd
	// key is the model's, and new for each start.
	key string
}

func (r *rack) start() {
	h := r.hosts[0]
	var dirs []string
	for _, h := range r.hosts {
		dirs = append(dirs, h.dir)
	}
	r.key, r.process = rand.Text(), exec.Command(self(h.t))
	r.process.Env = append(slices.Clone(h.env), "OPENAI_API_KEY="+r.key, asHosts+"="+strings.Join(dirs, string(os.PathListSeparator)))
	r.process.Stdout, r.process.Stderr = h.said, h.said

	input, err := r.process.StdinPipe()
	require.NoError(h.t, err)
	h.t.Cleanup(func() { _ = input.Close() })
	require.NoError(h.t, r.process.Start())
}

func (r *rack) kill() {
	_ = r.process.Process.Kill()
	_ = r.process.Wait()
}

// restart kills a rack and starts it again, and reports whether it did. It spares a worker while the fleet has an answer
// of the model that it has not recorded: that one call would be repeated, as another test shows.
func (w *world) restart(r *rack) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(r.hosts) == 1 && w.count(`SELECT count(*) FROM answer_cache`)+w.count(`SELECT count(*) FROM proposals`) < len(w.asked)+w.askedForFix {
		return false
	}
	w.dead[r.key] = true
	r.kill()
	r.start()
	return true
}

// TestAHundredHosts has three workers and 97 reporters run cycle after cycle while their logs grow, racks of them
// are killed, and the database crashes. With SNAGWATCH_LONG=1 it goes on for longer.
func TestAHundredHosts(t *testing.T) {
	testenv.Costly(t, "a hundred hosts take a minute or more")
	const size = 100
	rounds := len(incidents)
	if testenv.Long() {
		rounds *= 5
	}
	seed, _ := testenv.Seed()
	t.Logf("SNAGWATCH_SEED=%d", seed)
	dice := mathrand.New(mathrand.NewPCG(seed, 0))

	w := newWorld(t, pgtest.Start(t, "max_connections=220"))
	forge, lane := w.shop()
	var err error
	w.said, err = os.Create(filepath.Join(t.TempDir(), "said"))
	require.NoError(t, err)
	defer w.said.Close()
	hosts, racks := w.racks(size, w.duties(), lane, "fleet.lease = '8s'")
	for _, r := range racks[:workers] {
		r.hosts[0].env = append(r.hosts[0].env, "GITHUB_TOKEN="+forge.Token)
	}
	person := w.host("person", pgtest.Hub)
	for _, r := range racks {
		r.start()
		defer r.kill()
	}
	w.eventually("every host has joined", func() bool {
		var joined int
		return w.db.QueryRow(`SELECT count(*) FROM hosts`).Scan(&joined) == nil && joined == size
	})

	want, approved, kills, crashes := map[string]map[string]int{}, false, 0, 0
	tend := func() {
		w.exec(`DELETE FROM fix_delays`) // an interrupted try at a fix is repeated only after an hour
		if fixes := person.fixes(); !approved && len(fixes) > 0 {
			person.run(0, "fix", "approve", fixes[0].ID)
			approved = true
		}
	}
	for round := range rounds {
		logRound(hosts, round, dice, want)
		for _, r := range []*rack{racks[dice.IntN(workers)], racks[workers+dice.IntN(len(racks)-workers)]} {
			time.Sleep(time.Duration(dice.IntN(1200)) * time.Millisecond)
			if w.restart(r) {
				kills += len(r.hosts)
			}
		}
		if round%3 == 1 {
			w.server.Crash()
			time.Sleep(time.Duration(dice.IntN(1000)) * time.Millisecond)
			w.server.Resume()
			crashes++
		}
		tend()
	}

	got := map[string]map[string]int{}
	w.eventually("the fleet has settled", func() bool {
		tend()
		rep, explained := person.report(), true
		clear(got)
		for _, f := range rep.Findings {
			got[f.Title.String()], explained = map[string]int{}, explained && f.Analysis != nil
			for _, share := range f.Hosts {
				got[f.Title.String()][share.Name] = int(share.Count)
			}
		}
		return explained && maps.EqualFunc(want, got, maps.Equal) && !rep.Branch.PullRequest.IsZero()
	})
	assert.Equal(t, want, got)
	asked, _ := w.heard()
	assert.Len(t, asked, len(incidents), "one call for each incident")
	assert.Equal(t, 1, w.askedForFix)
	assert.Len(t, person.fixes(), 1)
	assert.Len(t, forge.Pulls(), 1)
	assert.Len(t, forge.Log("fix/session-analyzer-findings"), len(forge.Log(forgetest.Base))+1)
	t.Logf("%d hosts, %d host kills, %d database crashes: %d findings, %d calls, %d pull request", size, kills, crashes, len(got), len(asked), len(forge.Pulls()))
}

// logRound has each host log the round's incident and one that has come before, and adds the counts by message and host to want.
func logRound(hosts []*host, round int, dice *mathrand.Rand, want map[string]map[string]int) {
	for _, h := range hosts {
		for _, hour := range []int{round % len(incidents), dice.IntN(min(round+1, len(incidents)))} {
			n := 1 + dice.IntN(3)
			h.log("app.log", 2*hour, n, incidents[hour]...)
			for _, message := range incidents[hour] {
				if want[message] == nil {
					want[message] = map[string]int{}
				}
				want[message][h.name] += n
			}
		}
	}
}

// workers is how many of the hosts are. Each has a rack to itself.
const workers = 3

func (w *world) racks(size int, duties ...string) (hosts []*host, racks []*rack) {
	for i := range size {
		if name := fmt.Sprintf("host-%03d", i); i < workers {
			hosts = append(hosts, w.host(name, pgtest.Hub, duties...))
			racks = append(racks, &rack{hosts: hosts[i : i+1]})
		} else {
			hosts = append(hosts, w.host(name, pgtest.Host))
		}
		hosts[i].log("app.log", 0, 0)
	}
	for some := range slices.Chunk(hosts[workers:], 10) {
		racks = append(racks, &rack{hosts: some})
	}
	return hosts, racks
}

// eventually asks on the test's own goroutine, so that done may fail the test. It stops if a host gives up.
func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for end := time.Now().Add(4 * time.Minute); ; time.Sleep(time.Second) {
		finished := done()
		said, err := os.ReadFile(w.said.Name())
		require.NoError(w.t, err)
		require.Empty(w.t, string(said))
		if finished || !assert.True(w.t, time.Now().Before(end), "it is still not true that %s", what) {
			return
		}
	}
}
