package diagnostics_test

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// troubled is a home with one transcript to which something happens, and another that must not suffer from it.
type troubled struct {
	*watcher
	now          time.Time
	path, victim string
	// want is the outcome of an undisturbed cycle.
	want *watcher
}

// newTroubled has read the first lines of the victim, which has a lost call further on.
func newTroubled(t *testing.T) *troubled {
	h, other := loadHome(t, "copilot-resume-after-kill"), loadHome(t, "claude-killed-mid-tool")
	name, content := h.transcriptOf()
	maps.Copy(h.files, other.files)
	head := strings.Join(strings.SplitAfter(content, "\n")[:2], "")
	h.files[name] = head
	w := h.laidOut(t).cycle(h.Now)
	tr := &troubled{watcher: w, now: h.Now, path: filepath.Join(w.settings.Home, name), victim: filepath.Base(filepath.Dir(name))}
	appendTo(t, tr.path, content[len(head):], h.Now)
	tr.want = newWatcher(t, w.settings).cycle(h.Now)
	require.Equal(t, counts{finding.SessionToolLost: 1, finding.SessionDied: 1}, tr.want.counts())
	return tr
}

// atStep runs a cycle of a minute at most, in which something happens at the victim's second new step.
func (tr *troubled) atStep(happen func()) {
	steps := 0
	tr.prepare = func(scan *diagnostics.Scan) {
		scan.OnStep(func(id string) {
			if id != tr.victim {
				return
			}
			if steps++; steps == 2 {
				happen()
			}
		})
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	tr.cycleUntil(ctx, tr.now)
	tr.prepare = nil
}

// failures returns the errors of the last cycle, by the file's name.
func (w *watcher) failures() map[string]string {
	failures := map[string]string{}
	for _, reading := range slices.Concat(w.readings, w.verdict.Faults) {
		if !reading.Error.IsZero() {
			failures[filepath.Base(reading.Path.String())] = reading.Error.String()
		}
	}
	return failures
}

func (tr *troubled) costsOnlyTheVictim(t *testing.T, message string) {
	t.Helper()
	require.Len(t, tr.failures(), 1)
	assert.Contains(t, tr.failures()["events.jsonl"], message)
	assert.True(t, tr.verdict.Covered[tr.path])
	assert.False(t, tr.verdict.Settled[tr.path], "it must prove nothing")
	others := tr.counts()
	delete(others, finding.SourceLost)
	assert.Equal(t, counts{finding.SessionDied: 1}, others)
	assert.Len(t, tr.verdict.Sessions, 2)
}

func (tr *troubled) recovers(t *testing.T) {
	t.Helper()
	tr.cycle(tr.now)
	assert.Empty(t, tr.failures())
	assert.Equal(t, tr.want.findings(), tr.findings())
	assert.Equal(t, tr.want.verdict.Sessions, tr.verdict.Sessions)
	assert.Equal(t, tr.want.verdict.Settled, tr.verdict.Settled)
}

func TestASourceThatHangsInMidReadCostsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, answer := newTroubled(t), make(chan struct{})
		tr.atStep(func() { <-answer })
		tr.costsOnlyTheVictim(t, "does not answer")

		tr.atStep(func() { t.Error("a second reader was sent after it") })
		tr.costsOnlyTheVictim(t, "does not answer")

		assert.Equal(t, "a copilot transcript can no longer be read", tr.only(finding.SourceLost).Title.String())

		before := tr.saved[tr.path]
		close(answer)
		synctest.Wait()
		assert.Equal(t, before, tr.saved[tr.path], "the reader that was left behind changed the state")
		tr.recovers(t)
	})
}

func TestAReaderThatPanicsCostsItsFile(t *testing.T) {
	tr := newTroubled(t)
	tr.atStep(func() { panic("no such step") })
	tr.costsOnlyTheVictim(t, "failed on this file, which is a bug: no such step")
	tr.recovers(t)
}

func TestASourceThatVanishesInMidReadCountsOnce(t *testing.T) {
	tr := newTroubled(t)
	folder, away := filepath.Dir(tr.path), filepath.Join(t.TempDir(), "away")
	tr.atStep(func() {
		if err := os.Rename(folder, away); err != nil {
			t.Log("this system does not move a folder with an open file:", err)
		}
	})
	assert.Equal(t, tr.want.counts(), tr.counts(), "what is open is read to its end")
	if _, err := os.Stat(away); err == nil {
		assert.True(t, tr.cycle(tr.now).verdict.Gone[tr.path])
		require.NoError(t, os.Rename(away, folder))
	}
	tr.recovers(t)
	assert.Zero(t, tr.bytesRead())
}

func TestANamedLogThatVanishesIsAnErrorUntilItIsBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.log")
	away := filepath.Join(t.TempDir(), "app.log")
	appendTo(t, path, errorLine, noon)
	w := newWatcher(t, diagnostics.Settings{Paths: []string{path}}).cycle(noon)
	appendTo(t, path, errorLine, noon)

	w.prepare = func(*diagnostics.Scan) { require.NoError(t, os.Rename(path, away)) } // it has been found by then
	assert.Contains(t, w.cycle(noon).failures()["app.log"], "app.log")
	assert.Empty(t, w.verdict.Settled)
	w.prepare = nil
	for range 5 {
		assert.Contains(t, w.cycle(noon).failures()["app.log"], "app.log")
		assert.Empty(t, w.verdict.Settled)
	}

	require.NoError(t, os.Rename(away, path))
	assert.Empty(t, w.cycle(noon).failures())
	assert.Equal(t, counts{finding.LogError: 2}, w.counts())
}

func TestANamedFolderThatVanishesProvesNothing(t *testing.T) {
	tr, away := newTroubled(t), filepath.Join(t.TempDir(), "away")
	folder := filepath.Join(tr.settings.Home, ".copilot")
	tr.settings.Paths = []string{folder}
	require.NoError(t, os.Rename(folder, away))
	assert.Contains(t, tr.cycle(tr.now).failures()[".copilot"], ".copilot")
	assert.False(t, tr.verdict.Settled[tr.path])
	assert.Equal(t, counts{finding.SessionDied: 1}, tr.counts())
	require.NoError(t, os.Rename(away, folder))
	tr.recovers(t)
}

// hang marks a path as a hung call does, until the returned function is called.
func hang(path string) (answer func()) {
	ended := make(chan struct{})
	tail.MarkStuck(path, ended)
	return func() { close(ended); synctest.Wait() }
}

func TestAFolderThatHangsProvesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTroubled(t)
		answer := hang(filepath.Join(tr.settings.Home, ".copilot"))
		tr.cycle(tr.now)
		assert.Contains(t, tr.failures()["session-state"], "does not answer")
		assert.Empty(t, tr.verdict.Gone)
		assert.False(t, tr.verdict.Settled[tr.path])
		assert.Equal(t, counts{finding.SessionDied: 1}, tr.counts())
		answer()
		tr.recovers(t)
	})
}

func TestLocksThatHangEndNoCondition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr := newTroubled(t)
		answer := hang(transcripts.LocksName("claude"))
		tr.cycle(tr.now)
		require.Len(t, tr.verdict.Faults, 1)
		assert.Contains(t, tr.verdict.Faults[0].Error.String(), "read claude's locks: it does not answer")
		assert.Equal(t, map[string]bool{tr.path: true}, tr.verdict.Settled)
		answer()
		tr.recovers(t)
	})
}

func TestAPrivateGlobThatHangsMakesEverythingPrivate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tr, mount := newTroubled(t), t.TempDir()
		tr.settings.Private = []string{filepath.Join(mount, "client")}
		answer := hang(mount)
		assert.Contains(t, tr.cycle(tr.now).failures()["client"], "every source is private")
		assert.Len(t, tr.verdict.Private, 2)
		answer()
		tr.recovers(t)
		assert.Empty(t, tr.verdict.Private)
	})
}

func TestAPanicOnOneSessionOfADatabaseSparesTheOthers(t *testing.T) {
	h := loadHome(t, "opencode-subagent")
	want, w := h.laidOut(t).cycle(h.Now), h.laidOut(t)
	first := slices.MinFunc(want.verdict.Sessions, func(a, b finding.Session) int { return strings.Compare(a.ID, b.ID) }).ID
	w.prepare = func(scan *diagnostics.Scan) {
		scan.OnStep(func(id string) {
			if id == first {
				panic("no such step")
			}
		})
	}
	assert.Contains(t, w.cycle(h.Now).failures()["opencode.db"], "session "+first+": snagwatch failed")
	assert.Len(t, w.verdict.Sessions, len(want.verdict.Sessions)-1)

	w.prepare = nil
	assert.Empty(t, w.cycle(h.Now).failures())
	assert.Equal(t, want.tokens(), w.tokens())
}

// skips returns the reasons for which the last cycle left anything out.
func (w *watcher) skips() (reasons []string) {
	for _, reading := range w.readings {
		for _, skip := range reading.Skipped {
			reasons = append(reasons, skip.Reason.String())
		}
	}
	return reasons
}

func TestFilesBeyondTheLimitAreCountedAndLetGo(t *testing.T) {
	folder := t.TempDir()
	path := func(n int) string { return filepath.Join(folder, fmt.Sprintf("w%d.log", n)) }
	add := func(n int) {
		appendTo(t, path(n), fmt.Sprint("worker ", n, " is up\n", errorLine), noon.Add(time.Duration(n-60)*time.Minute))
	}
	for n := range 20 {
		add(n)
	}
	w := newWatcher(t, diagnostics.Settings{Paths: []string{folder}})
	w.limit = 3
	assert.Equal(t, map[string]bool{path(17): true, path(18): true, path(19): true}, w.cycle(noon).verdict.Settled)
	assert.Equal(t, []string{"17 files beyond the newest 3 are not read; exclude some, or name fewer folders"}, w.skips())

	add(20)
	assert.Equal(t, map[string]bool{path(18): true, path(19): true, path(20): true}, w.cycle(noon).verdict.Covered)
	assert.Empty(t, w.verdict.Gone)

	w.limit = 21
	assert.Equal(t, counts{finding.LogError: 21}, w.cycle(noon).counts())
	assert.Empty(t, w.skips())
}

func TestSessionsOfADatabaseBeyondTheLimitAreCounted(t *testing.T) {
	h := loadHome(t, "opencode-healthy")
	want, w := h.laidOut(t).cycle(h.Now), h.laidOut(t)
	db, err := sql.Open("sqlite", filepath.Join(w.settings.Home, ".local/share/opencode/opencode.db"))
	require.NoError(t, err)
	defer db.Close()
	w.limit = 3
	for round, overflow := range []int{18, 38} {
		_, err = db.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20)
			INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
			SELECT 'ses_' || ?1 || '_' || i, 'p', 's', '/src', 't', '1', 1, 1000 - 100 * ?1 - i FROM n`, round)
		require.NoError(t, err)
		w.settings.Exclude = []string{fmt.Sprint("round", round)} // shows a change that the file's stamp might not
		assert.Equal(t, want.tokens(), w.cycle(h.Now).tokens(), "the newest is among those read")
		assert.Len(t, w.saved, 1+3)
		assert.Equal(t, []string{fmt.Sprintf("the database is too full: %d sessions beyond the newest 3 are not read", overflow)}, w.skips())
	}
}
