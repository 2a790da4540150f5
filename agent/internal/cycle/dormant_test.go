package cycle

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// recorded is about when the homes under testdata were recorded.
var recorded = time.Date(2026, 12, 25, 9, 0, 0, 0, time.UTC)

// machine is a home folder with settings and a clock.
type machine struct {
	t        testing.TB
	home     string
	settings diagnostics.Settings
	// writes dates each write differently, and long before the real present.
	writes time.Time
}

func newMachine(t testing.TB) *machine {
	m := &machine{t: t, home: t.TempDir(), writes: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	m.settings = diagnostics.Settings{Home: m.home, All: true, Now: recorded}
	m.mask()
	return m
}

func (m *machine) mask(patterns ...string) {
	var err error
	m.settings.Redactor, err = redact.New(redact.Options{Patterns: patterns})
	require.NoError(m.t, err)
}

func (m *machine) touch(path string) {
	m.writes = m.writes.Add(time.Second)
	require.NoError(m.t, os.Chtimes(path, m.writes, m.writes))
}

func (m *machine) add(name string, text []byte) {
	path := filepath.Join(m.home, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(m.t, err)
	_, err = file.Write(text)
	require.NoError(m.t, err)
	require.NoError(m.t, file.Close())
	m.touch(path)
	m.touch(filepath.Dir(path))
}

func (m *machine) remove(name string) {
	if path := filepath.Join(m.home, name); os.Remove(path) == nil {
		m.touch(filepath.Dir(path))
	}
}

// newCycle opens a state, which the caller closes.
func (m *machine) newCycle(folder string, brief bool) Cycle {
	st, err := state.Open(m.t.Context(), folder, m.settings.Redactor)
	require.NoError(m.t, err)
	return Cycle{
		State: st, Settings: m.settings, Brief: brief, Scoped: m.settings.Paths != nil, Timeout: 10 * time.Minute, Log: slog.New(slog.DiscardHandler),
	}
}

func (m *machine) scan(folder string, brief bool) *report.Report {
	c := m.newCycle(folder, brief)
	defer c.State.Close()
	rep, err := c.Run(m.t.Context())
	require.NoError(m.t, err)
	return rep
}

func (m *machine) sql(folder, statement string) {
	db, err := sql.Open("sqlite", filepath.Join(folder, "state.db"))
	require.NoError(m.t, err)
	defer db.Close()
	_, err = db.ExecContext(m.t.Context(), statement)
	require.NoError(m.t, err)
}

// turn is a prompt and its answer in Claude Code's format. With a failure, a call fails in between.
func turn(id string, at time.Time, failure string) []byte {
	var text bytes.Buffer
	record := func(role, message string) {
		at = at.Add(time.Second)
		fmt.Fprintf(&text, `{"type":%q,"sessionId":%q,"cwd":"/src/shop","timestamp":%q,"message":{"role":%[1]q,%[4]s}}`+"\n", role, id, at.Format(time.RFC3339), message)
	}
	record("user", `"content":"Fix the rounding of coupons"`)
	if failure != "" {
		record("assistant", fmt.Sprintf(`"id":"c%d","content":[{"type":"tool_use","id":"t%[1]d","name":"Bash","input":{"command":"make"}}],"stop_reason":"tool_use"`, at.Unix()))
		record("user", fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":"t%d","is_error":true,"content":%q}]`, at.Unix()-1, failure))
	}
	record("assistant", fmt.Sprintf(`"id":"m%d","content":[{"type":"text","text":"Done."}],"stop_reason":"end_turn","usage":{"input_tokens":900,"output_tokens":9}`, at.Unix()))
	return text.Bytes()
}

func sessionID(n int) string { return fmt.Sprintf("%08x-1111-4222-8333-444444444444", n) }

func transcriptOf(n int) string {
	return fmt.Sprintf(".claude/projects/p%d/%s.jsonl", n%50, sessionID(n))
}

// recordings returns the lines of every file of some recorded homes, by its name under the home.
func recordings(t *testing.T, homes ...string) (names []string, lines map[string][][]byte) {
	lines = map[string][][]byte{}
	for _, home := range homes {
		files := os.DirFS(filepath.Join("../../../testdata/homes", home, "home"))
		require.NoError(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || lines[name] != nil {
				return err
			}
			text, err := fs.ReadFile(files, name)
			names, lines[name] = append(names, name), bytes.SplitAfter(text, []byte("\n"))
			return err
		}))
	}
	return names, lines
}

func dormancySeeds() (seeds []uint64, steps int) {
	seeds, steps = []uint64{1}, 25
	if testenv.Thorough() {
		// The third puts the clock back past an old file, and the fourth makes a folder of locks late.
		seeds, steps = []uint64{1, 2, 2193350929610783192, 1742218517908846733}, 75
	}
	if testenv.Long() {
		seeds, steps = []uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()}, 400
	}
	if seed, set := testenv.Seed(); set {
		seeds = []uint64{seed}
	}
	return seeds, steps
}

func TestDormancyChangesNoReport(t *testing.T) {
	t.Parallel()
	seeds, steps := dormancySeeds()
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compareWithJudgingAll(t, rand.New(rand.NewPCG(seed, 0)), steps) })
	}
}

// comparison keeps three states of one changing machine. The plain one loses its index before each cycle.
type comparison struct {
	*machine
	plain, indexed, brief string
	// leftOut adds up the dormant sources of the brief reports.
	leftOut int
}

func (m *machine) newComparison() *comparison {
	c := &comparison{machine: m, plain: m.t.TempDir(), indexed: m.t.TempDir(), brief: m.t.TempDir()}
	c.compare(-1, 0)
	return c
}

// compare runs a cycle on each state, and requires the same report of all.
func (c *comparison) compare(step, change int) {
	want, short := c.scan(c.plain, false), c.scan(c.brief, true)
	c.sql(c.plain, `DELETE FROM dormant`)
	require.Equal(c.t, indented(c.t, want), indented(c.t, c.scan(c.indexed, false)), "step %d, change %d", step, change)
	require.Equal(c.t, worded(c.t, want), worded(c.t, short), "step %d, change %d", step, change)
	c.leftOut += short.Dormant
}

func compareWithJudgingAll(t *testing.T, random *rand.Rand, steps int) {
	m := newMachine(t)
	names, lines := recordings(t, "claude-subagent", "claude-killed-mid-tool", "claude-secret-in-output", "claude-rejected-history-wedged",
		"codex-subagent", "codex-killed-mid-tool", "copilot-killed-mid-tool", "gemini-killed-mid-tool", "polypilot-stuck-session")
	written := map[string]int{}
	extend := func(name string, by int) {
		to := min(written[name]+by, len(lines[name]))
		m.add(name, bytes.Join(lines[name][written[name]:to], nil))
		written[name] = to
	}
	for _, name := range names {
		if random.IntN(4) > 0 {
			extend(name, 1+random.IntN(2*len(lines[name])))
		}
	}
	either := func(values ...string) []string { return values[:random.IntN(2)*len(values)] }
	changes := map[int]func(name string){
		6: func(name string) { extend(name, 1+random.IntN(len(lines[name]))) },
		9: func(name string) { m.remove(name); written[name] = 0 },
		12: func(string) {
			n := random.IntN(4)
			m.add(transcriptOf(n), turn(sessionID(n), m.settings.Now.Add(-72*time.Hour), "sh: 1: make: not found"))
		},
		16: func(string) {
			ages := []time.Duration{0, 3, 23, 26, 50, 170, 200, 200, 400, 1000, 2000}
			m.settings.Now = recorded.Add(ages[random.IntN(len(ages))] * time.Hour)
		},
		17: func(string) {
			switch random.IntN(6) {
			case 3:
				m.settings.Own = either(filepath.Join(m.home, ".codex"))
			case 0:
				m.mask(either("coupons")...)
			case 1:
				m.settings.Exclude = either("/src/shop", ".gemini")
			case 2:
				m.settings.Private = either("/home/dev/project")
			default:
				m.settings.All = !m.settings.All
			}
		},
	}
	m.settings.Now = recorded.Add(200 * time.Hour)
	states := m.newComparison()
	for step := range steps {
		m.settings.Home, m.settings.Paths = m.home, nil
		roll := random.IntN(19)
		for changes[roll] == nil && roll < 17 {
			roll++
		}
		if name := names[random.IntN(len(names))]; changes[roll] != nil {
			changes[roll](name)
		} else {
			m.settings.Home, m.settings.Paths = "", []string{filepath.Join(m.home, filepath.Dir(name))}
		}
		states.compare(step, roll)
	}
	assert.Greater(t, states.leftOut, steps, "too little lay dormant to show anything")
}

func indented(t testing.TB, rep *report.Report) string {
	text, err := json.MarshalIndent(rep, "", " ")
	require.NoError(t, err)
	return string(text)
}

func worded(t testing.TB, rep *report.Report) string {
	var text strings.Builder
	require.NoError(t, render.Markdown(&text, view.New(rep, view.Options{}).Report()))
	return text.String()
}

// crowd adds sessions that ended a month ago.
func (m *machine) crowd(sessions int) {
	for n := range sessions {
		m.add(transcriptOf(n), turn(sessionID(n), recorded.Add(-30*24*time.Hour), ""))
	}
}

func TestACycleTouchesOnlyWhatChanged(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	m.crowd(30)
	require.Len(t, m.scan(folder, true).Sessions, 30)

	// Decoding any other summary or session would now be an error.
	const others = ` WHERE source NOT LIKE '%00000007-%'`
	m.sql(folder, `UPDATE sources SET summary = 'x'`+others+`; UPDATE sessions SET body = 'x'`+others+`; DELETE FROM awake`)
	m.settings.Own = []string{filepath.Join(folder, "another-report.txt")}
	rep := m.scan(folder, true)
	assert.Equal(t, []int{30, 0, 0}, []int{rep.Dormant, len(rep.Sources), len(rep.Sessions)})

	news := turn(sessionID(7), recorded.Add(-time.Minute), "")
	m.add(transcriptOf(7), news)
	rep = m.scan(folder, true)
	require.Equal(t, []int{29, 1, 1}, []int{rep.Dormant, len(rep.Sources), len(rep.Sessions)})
	assert.Equal(t, int64(len(news)), rep.Sources[0].BytesRead)
	assert.Zero(t, rep.Sources[0].Error)
	assert.Equal(t, int64(1800), rep.Sessions[0].Tokens.Input)
}

func TestAHookWakesADormantSession(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	m.settings.Hooks = filepath.Join(folder, "hooks")
	m.crowd(3)
	m.scan(folder, true)
	require.Equal(t, 3, m.scan(folder, true).Dormant)

	event := fmt.Sprintf(`{"session_id":%q,"hook_event_name":"SessionEnd"}`, sessionID(1))
	require.NoError(t, diagnostics.ReceiveHook(m.settings, "claude", strings.NewReader(event)))
	record := filepath.Join(m.settings.Hooks, "claude", sessionID(1)+".json")
	require.NoError(t, os.Chtimes(record, recorded, recorded))
	rep := m.scan(folder, true)
	require.Len(t, rep.Sessions, 1)
	assert.EqualValues(t, "ended", rep.Sessions[0].State)

	m.settings.Now = recorded.Add(48 * time.Hour)
	m.scan(folder, true)
	assert.Equal(t, 3, m.scan(folder, true).Dormant, "an old event keeps nothing awake")
}

func TestADamagedSummaryCostsItsSourceForOneCycle(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	m.crowd(3)
	want := m.scan(folder, false).Sessions
	m.sql(folder, `UPDATE sources SET summary = '{"version":' WHERE source LIKE '%00000001-%'; UPDATE dormant SET body = 'torn'`)

	rep := m.scan(folder, false)
	assert.Len(t, rep.Sessions, 2)
	assert.Contains(t, rep.Sources[1].Error.String(), "the next cycle reads it as a new source")
	assert.Zero(t, rep.Sources[0].Error)

	rep = m.scan(folder, false)
	assert.Equal(t, want, rep.Sessions)
	assert.Zero(t, rep.Sources[1].Error)
}

func TestARuleThatPanicsInJudgeCostsItsFile(t *testing.T) {
	m, folder := newMachine(t), t.TempDir()
	m.crowd(3)
	m.add(transcriptOf(1), turn(sessionID(1), recorded.Add(-time.Hour), "sh: 1: make: not found"))
	m.scan(folder, false)
	m.sql(folder, `UPDATE sources SET summary = replace(summary, '"sort":0', '"sort":99')`)

	rep := m.scan(folder, false)
	assert.Len(t, rep.Sessions, 2)
	require.Len(t, rep.Sources, 3)
	assert.Contains(t, rep.Sources[1].Error.String(), "failed to judge this file")
	assert.Zero(t, rep.Sources[2].Error)
}

// BenchmarkCycle runs a brief cycle over 10,000 transcripts.
func BenchmarkCycle(b *testing.B) {
	m, read, tooOld := newMachine(b), b.TempDir(), b.TempDir()
	m.crowd(10_000)
	m.scan(read, true)
	b.Run("nothing new", func(b *testing.B) {
		for b.Loop() {
			m.scan(read, true)
		}
	})
	m.settings.All = false
	m.scan(tooOld, true)
	b.Run("all too old to read", func(b *testing.B) {
		for b.Loop() {
			m.scan(tooOld, true)
		}
	})
	b.Run("five live", func(b *testing.B) {
		for b.Loop() {
			m.settings.Now = m.settings.Now.Add(10 * time.Second)
			for n := range 5 {
				m.add(transcriptOf(n), turn(sessionID(n), m.settings.Now.Add(-5*time.Second), ""))
			}
			m.scan(read, true)
		}
	})
}

// BenchmarkFirstCycle starts from no state, with no transcripts and with 10,000 small ones.
func BenchmarkFirstCycle(b *testing.B) {
	for _, transcripts := range []int{0, 10_000} {
		b.Run(fmt.Sprint(transcripts), func(b *testing.B) {
			m := newMachine(b)
			m.crowd(transcripts)
			for b.Loop() {
				m.scan(b.TempDir(), true)
			}
		})
	}
}

// BenchmarkOneConditionInManySessions records a fault that 10,000 sessions share, and then excludes them all.
func BenchmarkOneConditionInManySessions(b *testing.B) {
	m := newMachine(b)
	for n := range 10_000 {
		id := sessionID(n)
		m.add(transcriptOf(n), fmt.Appendf(turn(id, recorded.Add(-time.Hour), ""),
			`{"type":"assistant","sessionId":%q,"timestamp":%q,"isApiErrorMessage":true,"error":"authentication_failed",`+
				`"message":{"role":"assistant","content":[{"type":"text","text":"API Error: 401 invalid key"}]}}`+"\n",
			id, recorded.Add(-time.Hour+time.Minute).Format(time.RFC3339)))
	}
	for b.Loop() {
		folder := b.TempDir()
		m.settings.Exclude = nil
		require.Len(b, m.scan(folder, true).Findings, 1)
		m.settings.Exclude = []string{".claude"}
		require.Empty(b, m.scan(folder, true).Findings)
	}
}
