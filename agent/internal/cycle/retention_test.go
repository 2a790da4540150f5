package cycle

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// site is a folder of logs, a state folder and a calendar.
type site struct {
	t           *testing.T
	logs, state string
	redactor    *redact.Redactor
	day         int
}

func newSite(t *testing.T) *site {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	return &site{t: t, logs: t.TempDir(), state: t.TempDir(), redactor: r}
}

func (s *site) now() time.Time { return time.Date(2025, 1, 1+s.day, 12, 0, 0, 0, time.UTC) }

func (s *site) log(name string, lines ...string) {
	file, err := os.OpenFile(filepath.Join(s.logs, name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(s.t, err)
	defer file.Close()
	for _, line := range lines {
		_, err = fmt.Fprintln(file, s.now().Format(time.RFC3339), line)
		require.NoError(s.t, err)
	}
}

func (s *site) scan() []report.Finding {
	st, err := state.Open(s.t.Context(), s.state, s.redactor)
	require.NoError(s.t, err)
	defer st.Close()
	rep, err := Cycle{
		State: st, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler),
		Settings: diagnostics.Settings{Redactor: s.redactor, Paths: []string{s.logs}, All: true, Now: s.now()},
	}.Run(s.t.Context())
	require.NoError(s.t, err)
	return rep.Findings
}

func (s *site) size() (bytes int64) {
	for _, name := range []string{"state.db", "ledger.db"} {
		info, err := os.Stat(filepath.Join(s.state, name))
		require.NoError(s.t, err)
		bytes += info.Size()
	}
	return bytes
}

// word returns a different made-up word for each number.
func word(n int) string {
	return strings.Map(func(digit rune) rune { return rune("bdfgklmnpr"[digit-'0']) }, fmt.Sprint(n)) + "ion"
}

// Every third day has a log of its own, with errors never seen before, one that widens, and one that never stops.
func TestStateSizeLevelsOff(t *testing.T) {
	t.Parallel()
	s, sizes := newSite(t), map[int]int64{}
	for ; s.day <= 210; s.day += 3 {
		name := fmt.Sprintf("day%d.log", s.day)
		s.log(name, "ERROR disk full", "ERROR cannot reach the billing service for customer "+word(s.day))
		for i := range 5 {
			s.log(name, "ERROR "+word(s.day*100+i)+" "+word(s.day*100+i+50))
		}
		s.log(name, "ERROR cannot reach the billing service for customer "+word(s.day+1))
		require.NoError(t, os.RemoveAll(filepath.Join(s.logs, fmt.Sprintf("day%d.log", s.day-6))))
		require.NotEmpty(t, s.scan())
		sizes[s.day] = s.size()
	}
	t.Logf("bytes after 0, 30, 60, 120 and 210 days: %d, %d, %d, %d, %d", sizes[0], sizes[30], sizes[60], sizes[120], sizes[210])
	assert.Less(t, sizes[210]-sizes[60], (sizes[30]-sizes[0])/2, "five more months add less than half of what the first did")
}

func TestAnExpiredLastLineDoesNotComeBack(t *testing.T) {
	t.Parallel()
	for next, want := range map[string]int{"INFO fine": 0, "ERROR disk full": 1} {
		s := newSite(t)
		s.log("app.log", "INFO started", "ERROR disk full")
		require.Len(t, s.scan(), 1)
		for _, s.day = range []int{8, 20, 39} {
			require.Empty(t, s.scan())
		}
		s.log("app.log", next, "INFO fine")
		found := s.scan()
		require.Len(t, found, want, next)
		for _, f := range found {
			assert.Equal(t, report.New, f.Status)
			assert.EqualValues(t, 1, f.Count)
		}
	}
}
