package agent_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	digestSources = `sources.paths = ["*.log"]`
	digestAtFive  = `digest.schedule = "CRON_TZ=UTC 0 5 * * *"`
)

// digestOn scans at an hour of a day in January 2026, and returns the digest that this made, if any.
func (f *fixture) digestOn(day, hour int) *report.Digest {
	f.t.Helper()
	f.Now, f.All = time.Date(2026, 1, day, hour, 0, 0, 0, time.UTC), true
	return f.scan().Digest
}

func changeTitles(changes []report.Change) (titles []string) {
	for _, c := range changes {
		titles = append(titles, c.Title.String())
	}
	return titles
}

func TestADigestComesOnceInEachPeriod(t *testing.T) {
	f := newFixture(t)
	f.configure(digestSources, digestAtFive, "reports.keep = 2")
	f.fail("app.log", "disk full", 1)
	f.fail("web.log", "mail bounced", 1)
	assert.Nil(t, f.digestOn(1, 12), "the first cycle starts the period")
	assert.Nil(t, f.digestOn(2, 4))

	f.DryRun = true
	assert.Nil(t, f.digestOn(2, 5))
	f.DryRun = false
	first := f.digestOn(2, 5)
	require.NotNil(t, first)
	assert.Nil(t, first.Since)
	assert.ElementsMatch(t, []string{"disk full", "mail bounced"}, changeTitles(first.New))
	assert.Nil(t, f.digestOn(2, 6))

	f.fail("app.log", "disk full", 20)
	f.fail("web.log", "queue lost", 1)
	assert.Nil(t, f.digestOn(2, 7))
	f.fail("web.log", "queue lost", 20)
	second := f.digestOn(5, 9)
	require.NotNil(t, second, "after three days asleep")
	assert.Equal(t, first.Now, *second.Since)
	assert.Equal(t, []string{"queue lost"}, changeTitles(second.New), "it escalated before any digest told of it")
	assert.Equal(t, []string{"disk full"}, changeTitles(second.Worse))
	assert.Equal(t, []string{"mail bounced"}, changeTitles(second.Unchanged))
	assert.Nil(t, f.digestOn(5, 10), "the missed ones are not made up for")

	assert.Len(t, f.digestOn(20, 5).Resolved, 3)
	assert.Empty(t, f.digestOn(21, 5).Resolved)
	assert.Contains(t, f.saved()["digests/latest.md"], "# snagwatch: digest: all is well.")
	dated, err := filepath.Glob(filepath.Join(f.StateDir, "digests", "2*.md"))
	require.NoError(t, err)
	assert.Len(t, dated, 2)
}

func TestCyclesAtOnceMakeOneDigest(t *testing.T) {
	f := newFixture(t)
	f.configure(digestSources, digestAtFive)
	f.fail("app.log", "disk full", 1)
	f.digestOn(1, 12)
	f.Now = f.Now.Add(24 * time.Hour)
	var made atomic.Int32
	var cycles sync.WaitGroup
	for range 4 {
		a := f.open()
		cycles.Go(func() {
			if rep, err := a.RunOnce(t.Context()); assert.NoError(t, err) && rep.Digest != nil {
				made.Add(1)
			}
		})
	}
	cycles.Wait()
	assert.EqualValues(t, 1, made.Load())
}

func TestADigestThatCannotBeSavedStaysDue(t *testing.T) {
	f := newFixture(t)
	f.configure(digestSources, digestAtFive)
	f.digestOn(1, 12)
	f.append("state/digests", "a file in the way")
	assert.Nil(t, f.digestOn(2, 5))
	assert.Contains(t, f.log(), "the digest was not saved")
	require.NoError(t, os.Remove(f.path("state/digests")))
	assert.NotNil(t, f.digestOn(2, 6))
	assert.Contains(t, f.saved()["digests/latest.md"], "found nothing to read")
}

// The ledger refuses the outbox's write, which leaves the state as a kill between the digest and the notifiers does.
func TestADigestThatMissedTheOutboxIsSentOnceLater(t *testing.T) {
	f := newFixture(t)
	heard := f.listen(digestSources, `digest.schedule = "@every 1h"`)
	f.fail("app.log", "disk full", 1)
	f.scan()
	heard()
	alter := func(file, statement string, args ...any) {
		db, err := sql.Open("sqlite", filepath.Join(f.StateDir, file))
		require.NoError(t, err)
		defer db.Close()
		_, err = db.Exec(statement, args...)
		require.NoError(t, err)
	}
	alter("ledger.db", `CREATE TRIGGER refuse BEFORE UPDATE ON outboxes BEGIN SELECT RAISE(ABORT, 'refused'); END`)
	for range 2 {
		alter("state.db", `UPDATE notes SET body = json_set(body, '$.began', ?) WHERE name = 'digest'`, time.Now().Add(-2*time.Hour).Format(time.RFC3339))
		rep := f.scan()
		require.NotNil(t, rep.Digest)
		require.Contains(t, rep.Notifications[0].Error.String(), "refused")
	}
	alter("ledger.db", `DROP TRIGGER refuse`)
	for range 2 {
		assert.Nil(t, f.scan().Digest)
	}
	messages, _ := heard()
	require.Len(t, messages, 1)
	assert.Regexp(t, `(?s)^DIGEST: .*And 1 more`, messages[0])

	heard = f.listen(digestSources, `digest.schedule = "@every 1h"`)
	alter("ledger.db", `DELETE FROM told`) // as for a notifier that is new
	f.scan()
	messages, _ = heard()
	assert.NotContains(t, strings.Join(messages, ""), "DIGEST")
}

func TestADigestKeepsPrivateFindingsFromTheModelAndOutlivesItsFailure(t *testing.T) {
	var broken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.NotContains(t, string(body), "payroll")
		answer := `{"cause":"c","next_step":"n","confidence":"low","quotes":[{"evidence":"e1","text":"disk full"}]}`
		if !strings.Contains(string(body), "next_step") {
			answer = `{"first":[{"fault":"f1","why":"Nothing can be saved."}]}`
		}
		if broken.Load() {
			answer = "no JSON"
		}
		content, _ := json.Marshal(answer)
		_, _ = fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"content":%s}}]}`, content)
	}))
	defer server.Close()
	f := newFixture(t)
	f.configure(digestSources, digestAtFive, `sources.private = ["hr.log"]`, `model.name = "m"`, `model.url = "`+server.URL+`"`)
	f.fail("app.log", "disk full", 1)
	f.fail("hr.log", "payroll stopped", 1)
	f.digestOn(1, 12)

	d := f.digestOn(2, 5)
	require.Len(t, d.FixFirst, 1, d.Model.Error)
	assert.Equal(t, 1, d.Model.Calls)
	assert.Len(t, d.New, 2)
	assert.Equal(t, []string{"disk full"}, changeTitles(d.Shareable.New))
	assert.Equal(t, 1, d.Shareable.Withheld)
	assert.Regexp(t, `(?s)Fix first, in the model's opinion.*Nothing can be saved.*payroll`, f.saved()["digests/latest.md"])

	broken.Store(true)
	d = f.digestOn(3, 5)
	assert.Empty(t, d.FixFirst)
	assert.Len(t, d.Unchanged, 2)
	assert.Contains(t, f.saved()["digests/latest.md"], "Its summary is missing")

	d = f.digestOn(20, 5)
	assert.Zero(t, d.Model.Calls, "nothing is open")
	assert.Len(t, d.Resolved, 2)
	assert.Equal(t, []string{"disk full"}, changeTitles(d.Shareable.Resolved))
}
