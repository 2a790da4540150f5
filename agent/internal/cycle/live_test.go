package cycle

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// followed is a machine on which a cycle has run, and whose passes the test makes.
type followed struct {
	*machine
	*Follower
	folder string
}

func (m *machine) follow() *followed {
	f := &followed{machine: m, folder: m.t.TempDir()}
	m.scan(f.folder, true)
	f.Follower = Cycle{Settings: m.settings}.Follow(Following{StateDir: f.folder, Since: time.Now(), Agenda: new(notify.Agenda), Polling: func(error) {}})
	m.t.Cleanup(func() { assert.NoError(m.t, f.Close()) })
	f.step()
	return f
}

func (f *followed) step() (news bool) {
	news, err := f.Pass(f.t.Context())
	require.NoError(f.t, err)
	return news
}

// write appends as an agent does, at the real time.
func (m *machine) write(name string, text []byte) {
	path := filepath.Join(m.home, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(m.t, err)
	_, err = file.Write(text)
	require.NoError(m.t, err)
	require.NoError(m.t, file.Close())
}

// shown is what another process finds in the state.
func (f *followed) shown() *report.Report {
	reader, err := query.Open(f.t.Context(), f.folder, f.settings.Redactor)
	require.NoError(f.t, err)
	defer reader.Close()
	rep, err := reader.Report(f.t.Context(), query.Query{Now: f.settings.Now})
	require.NoError(f.t, err)
	return rep
}

// until makes passes until the state is as wanted. It stores only what cannot wait, unless with progress.
func (f *followed) until(progress bool, want any, of func(*report.Report) any) {
	f.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		f.stored = time.Now()
		if progress {
			f.stored = time.Time{}
		}
		f.step()
		if assert.ObjectsAreEqual(want, of(f.shown())) {
			return
		}
	}
	require.Equal(f.t, want, of(f.shown()))
}

func (f *followed) becomes(id string, want finding.SessionState) {
	f.t.Helper()
	f.until(false, want, func(rep *report.Report) any {
		i := slices.IndexFunc(rep.Sessions, func(s finding.Session) bool { return s.ID == id })
		if i < 0 {
			return "missing"
		}
		return rep.Sessions[i].State
	})
}

// outcome is the open findings and the sessions, but for the conditions that a verdict does not decide.
func outcome(rep *report.Report, verdict diagnostics.Verdict) any {
	all := map[string]string{}
	for _, f := range rep.Findings {
		if verdict.Decides(f.Kind) {
			all[f.ID] = fmt.Sprint(f.Kind, f.Severity, f.Count, f.FirstSeen, f.LastSeen, f.Sessions, f.Title)
		}
	}
	for _, s := range rep.Sessions {
		body, _ := json.Marshal(s)
		all[s.ID] += string(body)
	}
	return all
}

func betweenCycles(rep *report.Report) any { return outcome(rep, diagnostics.Verdict{Partial: true}) }

// TestEventsEqualOneCycle writes each recorded home half a line at a time into an empty one, with a pass after each.
func TestEventsEqualOneCycle(t *testing.T) {
	t.Parallel()
	homes, err := os.ReadDir("../../../testdata/homes")
	require.NoError(t, err)
	for i, home := range homes {
		if strings.Contains(home.Name(), "polypilot") || i%6 > 0 && !testenv.Thorough() {
			continue
		}
		t.Run(home.Name(), func(t *testing.T) {
			t.Parallel()
			var expected struct{ Now time.Time }
			text, err := os.ReadFile(filepath.Join("../../../testdata/homes", home.Name(), "expect.json"))
			require.NoError(t, err)
			require.NoError(t, json.Unmarshal(text, &expected))
			m := newMachine(t)
			m.settings.Now = expected.Now
			f := m.follow()
			_, files := recordings(t, home.Name())
			for _, name := range slices.Sorted(maps.Keys(files)) {
				if filepath.Ext(name) != ".jsonl" {
					f.write(name, bytes.Join(files[name], nil))
					delete(files, name)
				}
			}
			for _, name := range slices.Sorted(maps.Keys(files)) {
				for _, line := range files[name] {
					f.write(name, line[:len(line)/2])
					f.step()
					f.write(name, line[len(line)/2:])
					f.step()
				}
			}
			want := m.scan(t.TempDir(), false)
			require.NotEmpty(t, want.Sessions)
			f.until(true, betweenCycles(want), betweenCycles)
			assert.Equal(t, outcome(want, diagnostics.Verdict{}), outcome(m.scan(f.folder, false), diagnostics.Verdict{}))
		})
	}
}

// claudeRecord is a record of session n.
func claudeRecord(n int, at time.Time, role, message string) []byte {
	return fmt.Appendf(nil, `{"type":%q,"sessionId":%q,"cwd":"/src/shop","timestamp":%q,"message":{"role":%[1]q,%[4]s}}`+"\n",
		role, sessionID(n), at.Format(time.RFC3339Nano), message)
}

func prompt(n int, at time.Time) []byte {
	return claudeRecord(n, at, "user", `"content":"Fix the rounding"`)
}

// work is the start of a call, or for an odd step its result.
func work(n, step int, at time.Time) []byte {
	if step%2 == 1 {
		return claudeRecord(n, at, "user", fmt.Sprintf(`"content":[{"type":"tool_result","tool_use_id":"t%d","content":"line %[1]d"}]`, step/2))
	}
	return claudeRecord(n, at, "assistant", fmt.Sprintf(
		`"id":"c%d","content":[{"type":"tool_use","id":"t%[1]d","name":"Read","input":{"file_path":"/src/shop/f%[1]d.go"}}],"stop_reason":"tool_use"`, step/2))
}

// startClaude starts a process that passes for Claude Code, and returns it with a function that writes its lock.
func (m *machine) startClaude(n int) (*exec.Cmd, func(status string)) {
	if runtime.GOOS == "windows" {
		m.t.Skip("it needs sleep")
	}
	cmd := exec.Command(testenv.Program(m.t, "sleep"), "600")
	cmd.Args[0] = "claude"
	require.NoError(m.t, cmd.Start())
	m.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	return cmd, func(status string) {
		path := filepath.Join(m.home, fmt.Sprintf(".claude/sessions/%d.json", cmd.Process.Pid))
		require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(m.t, os.WriteFile(path, fmt.Appendf(nil, `{"pid":%d,"sessionId":%q,"status":%q}`, cmd.Process.Pid, sessionID(n), status), 0o600))
	}
}

func TestALockAndAKillNeedNoRecord(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cmd, status := m.startClaude(1)
	status("busy")
	m.write(transcriptOf(1), slices.Concat(prompt(1, recorded), work(1, 0, recorded)))
	f := m.follow()
	f.becomes(sessionID(1), finding.Working)
	status("waiting")
	f.becomes(sessionID(1), finding.Waiting)
	status("busy")
	f.becomes(sessionID(1), finding.Working)

	// The session is taken up in a second terminal, while the first is still open.
	status("idle")
	second, secondStatus := m.startClaude(1)
	secondStatus("waiting")
	f.becomes(sessionID(1), finding.Waiting)
	require.NoError(t, os.Remove(filepath.Join(m.home, fmt.Sprintf(".claude/sessions/%d.json", second.Process.Pid))))
	status("busy")
	f.becomes(sessionID(1), finding.Working)

	m.scan(f.folder, true)
	f.step()
	require.NoError(t, cmd.Process.Kill())
	if runtime.GOOS != "linux" { // where a zombie counts as dead at once
		_ = cmd.Wait()
	}
	f.becomes(sessionID(1), finding.Died)
	assert.Equal(t, finding.SessionDied, f.shown().Findings[0].Kind)
}

func TestAHookNeedsNoRecordEither(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.settings.Hooks = filepath.Join(t.TempDir(), "hooks")
	_, files := recordings(t, "gemini-killed-mid-tool")
	for name, lines := range files {
		m.write(name, bytes.Join(lines, nil))
	}
	session := m.scan(t.TempDir(), false).Sessions[0]
	m.settings.Now = session.LastActive.Add(time.Second)
	f := m.follow()
	f.becomes(session.ID, finding.Working)
	event := fmt.Sprintf(`{"session_id":%q,"hook_event_name":"Notification","notification_type":"ToolPermission","details":{"command":"make deploy"}}`, session.ID)
	m.settings.Getenv = func(string) string { return "" }
	require.NoError(t, diagnostics.ReceiveHook(m.settings, "gemini", strings.NewReader(event)))
	f.becomes(session.ID, finding.Waiting)
}

func TestProgressWaitsAndIsNeverLost(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.write(transcriptOf(1), prompt(1, recorded))
	f := m.follow()
	f.stored = time.Now().Add(time.Hour)
	before := state.Stamp(f.folder)
	f.write(transcriptOf(1), slices.Concat(work(1, 0, recorded), work(1, 1, recorded)))
	require.Eventually(t, func() bool {
		news := f.step()
		count, _ := f.live.Unsaved()
		return count == 1 && !news
	}, time.Minute, 5*time.Millisecond)
	assert.Equal(t, before, state.Stamp(f.folder))

	// Another process reads the same bytes, and more, before they are stored.
	f.write(transcriptOf(1), slices.Concat(work(1, 2, recorded), []byte("\x00\x00"), work(1, 3, recorded)))
	m.scan(f.folder, true)
	f.write(transcriptOf(1), turn(sessionID(1), recorded, ""))
	want := m.scan(t.TempDir(), false)
	require.Len(t, want.Findings, 1)
	f.until(false, betweenCycles(want), betweenCycles)
}

func TestAPassLeavesOtherTreesAlone(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for n := range 3 {
		m.add(transcriptOf(n), turn(sessionID(n), recorded.Add(-time.Hour), "bash: make: command not found"))
	}
	m.add(transcriptOf(3), slices.Concat(prompt(3, recorded.Add(-time.Hour)), work(3, 0, recorded.Add(-time.Hour))))
	for n := 4; n < 6; n++ {
		m.add(transcriptOf(n), turn(sessionID(n), recorded.Add(-72*time.Hour), ""))
	}
	f := m.follow()
	kinds := func(rep *report.Report) (kinds []finding.Kind) {
		for _, f := range rep.Findings {
			kinds = append(kinds, f.Kind)
		}
		return kinds
	}
	require.ElementsMatch(t, []finding.Kind{finding.SessionFriction, finding.SessionStalled}, kinds(f.shown()))

	// One of the sessions with friction goes on, a dormant one gets a sub-agent, and another is taken up again.
	f.write(transcriptOf(0), prompt(0, recorded))
	f.write(strings.TrimSuffix(transcriptOf(4), ".jsonl")+"/subagents/agent-a1.jsonl", turn(sessionID(4), recorded, ""))
	f.write(transcriptOf(5), prompt(5, recorded))
	want := m.scan(t.TempDir(), false)
	f.until(false, betweenCycles(want), betweenCycles)
	assert.ElementsMatch(t, kinds(want), kinds(f.shown()))
	assert.Equal(t, outcome(want, diagnostics.Verdict{}), outcome(m.scan(f.folder, false), diagnostics.Verdict{}))
}

func TestACommitToTheLogOfADatabase(t *testing.T) {
	t.Parallel()
	const name = ".local/share/opencode/opencode.db"
	m := newMachine(t)
	_, files := recordings(t, "opencode-healthy")
	m.write(name, bytes.Join(files[name], nil))
	db, err := sql.Open("sqlite", filepath.Join(m.home, name))
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec(`PRAGMA journal_mode = WAL; CREATE TEMP TABLE later AS SELECT * FROM message; CREATE TEMP TABLE parts AS SELECT * FROM part;
		DELETE FROM part; DELETE FROM message`)
	require.NoError(t, err)
	f := m.follow()
	before := betweenCycles(f.shown())
	_, err = db.Exec(`BEGIN; INSERT INTO message SELECT * FROM later; INSERT INTO part SELECT * FROM parts; COMMIT`)
	require.NoError(t, err)
	want := betweenCycles(m.scan(t.TempDir(), false))
	require.NotEqual(t, want, before)
	f.until(false, want, betweenCycles)
}

func TestPassesGoOnBesideTheStatesOtherUsers(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f, log := m.follow(), slog.New(slog.DiscardHandler)
	other, err := state.Open(t.Context(), f.folder, m.settings.Redactor)
	require.NoError(t, err)
	unlock, err := other.Lock(t.Context(), log)
	require.NoError(t, err)
	f.write(transcriptOf(1), prompt(1, recorded))
	require.Eventually(t, func() bool { return !f.step() && f.Behind() }, time.Minute, 5*time.Millisecond)
	assert.Empty(t, f.shown().Sessions)
	unlock()
	require.NoError(t, other.Close())
	f.becomes(sessionID(1), finding.Working)
	if runtime.GOOS == "windows" {
		return // which moves no open file
	}

	backup := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, state.Backup(t.Context(), f.folder, backup, log))
	f.write(transcriptOf(1), turn(sessionID(1), recorded, ""))
	f.becomes(sessionID(1), finding.Idle)
	require.NoError(t, os.Rename(f.folder, filepath.Join(t.TempDir(), "old")))
	require.NoError(t, os.Rename(backup, f.folder))
	f.becomes(sessionID(1), finding.Idle)

	require.NoError(t, os.Remove(filepath.Join(f.folder, "ledger.db")))
	repaired, err := state.Repair(t.Context(), f.folder, log)
	require.NoError(t, err)
	require.NotEmpty(t, repaired.Folder)
	f.write(transcriptOf(2), slices.Concat([]byte("\x00\x00"), turn(sessionID(2), recorded, "")))
	want := m.scan(t.TempDir(), false)
	require.Len(t, want.Findings, 1)
	f.until(false, betweenCycles(want), betweenCycles)

	m.sql(f.folder, `PRAGMA user_version = 1000`)
	f.write(transcriptOf(2), prompt(2, recorded))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := f.Pass(t.Context())
		assert.ErrorContains(c, err, "newer snagwatch")
	}, time.Minute, 5*time.Millisecond)
}

func TestAnExcludedSessionLeavesNoTextInAStateThatIsKeptOpen(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f := m.follow()
	f.write(transcriptOf(1), prompt(1, recorded))
	f.becomes(sessionID(1), finding.Working)
	cycles, err := state.Open(t.Context(), f.folder, m.settings.Redactor) // as a cycle that is still at its model
	require.NoError(t, err)
	defer cycles.Close()
	m.settings.Exclude = []string{"p1"}
	m.scan(f.folder, true)
	f.cycle.Settings = m.settings
	require.NoError(t, f.Close())
	f.Follower = f.cycle.Follow(f.Following)
	f.step()
	for _, name := range []string{"state.db", "state.db-wal"} {
		content, err := os.ReadFile(filepath.Join(f.folder, name))
		require.NoError(t, err)
		assert.False(t, bytes.Contains(content, []byte("Fix the rounding")), name)
	}
}

// BenchmarkEvent times a record from its file event to the state, among 20 sessions that hold locks. A turn's start or
// end is stored at once. Progress is stored with every 240th record, as when each session writes one in 5 seconds.
func BenchmarkEvent(b *testing.B) {
	const busy = 20
	for _, old := range []int{0, 10_000} {
		m := newMachine(b)
		m.crowd(old)
		for n := old; n < old+busy; n++ {
			_, status := m.startClaude(n)
			status("busy")
			m.write(transcriptOf(n), prompt(n, recorded))
		}
		f, i := m.follow(), 0
		for _, kind := range []string{"progress", "turn"} {
			b.Run(fmt.Sprintf("%s/old=%d", kind, old), func(b *testing.B) {
				before := cpuSeconds(b)
				for b.Loop() {
					n, step := old+i%busy, i/busy
					i++
					text := work(n, step, recorded.Add(time.Duration(step)*time.Millisecond))
					if kind == "turn" {
						text = turn(sessionID(n), recorded.Add(time.Duration(step)*time.Minute), "")
					}
					f.stored = time.Now()
					if i%240 == 0 {
						f.stored = time.Time{}
					}
					f.write(transcriptOf(n), text)
					f.live.Wake(filepath.Join(m.home, transcriptOf(n))) // so that no pass comes before its event
					f.step()
				}
				b.ReportMetric(1000*(cpuSeconds(b)-before)/float64(b.N), "cpu-ms/op")
				b.ReportMetric(float64(f.live.Folders()), "folders")
			})
		}
	}
}

func cpuSeconds(b *testing.B) float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	require.NoError(b, err)
	return times.User + times.System
}
