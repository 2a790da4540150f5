package cycle

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// newServer returns a machine that watches its folder "logs", whose files are dated near its clock.
func newServer(t testing.TB) *machine {
	m := newMachine(t)
	m.writes = recorded.Add(-48 * time.Hour)
	m.settings.Home, m.settings.Paths = "", []string{filepath.Join(m.home, "logs")}
	return m
}

// logLines returns lines that no other call returns. Only the last is an error.
func (m *machine) logLines(count int, fault string) []byte {
	var text bytes.Buffer
	for n := range count {
		level, message := "INFO", "served request"
		if n == count-1 && fault != "" {
			level, message = "ERROR", fault
		}
		fmt.Fprintf(&text, "%s %s %s %d\n", m.writes.Format(time.RFC3339), level, message, n)
	}
	return text.Bytes()
}

func logOf(n int) string { return fmt.Sprintf("logs/d%d/app%d.log", n/100, n) }

// crowdWithLogs adds small logs, of which one in ten has a fault.
func (m *machine) crowdWithLogs(logs int) {
	for n := range logs {
		m.add(logOf(n), m.logLines(20, map[int]string{0: "the till is jammed"}[n%10]))
	}
}

func TestDormantLogsChangeNoReport(t *testing.T) {
	t.Parallel()
	seeds, steps := dormancySeeds()
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { compareLogsWithJudgingAll(t, rand.New(rand.NewPCG(seed, 0)), 2*steps) })
	}
}

func compareLogsWithJudgingAll(t *testing.T, random *rand.Rand, steps int) {
	m := newServer(t)
	names := []string{"logs/shop.log", "logs/till.log", "logs/db/db.log", "logs/db/slow.log", "logs/jobs/mail.log", "logs/jobs/plain.out"}
	path := func(name string) string { return filepath.Join(m.home, name) }
	write := func(name string) {
		if filepath.Ext(name) == ".out" { // it has no levels, which its reading notes
			m.add(name, fmt.Appendf(nil, "job %d failed: no route to host\n", m.writes.Unix()))
			return
		}
		m.add(name, m.logLines(1+random.IntN(40), "the "+filepath.Base(name)+" is jammed"))
	}
	copyTo := func(name, to string, pack bool) {
		text, err := os.ReadFile(path(name))
		if err != nil {
			return
		}
		if pack {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(text) // a buffer takes all
			require.NoError(t, w.Close())
			text = packed.Bytes()
		}
		m.remove(to)
		m.add(to, text)
	}
	move := func(name, to string) {
		if os.Rename(path(name), path(to)) == nil {
			m.touch(filepath.Dir(path(name)))
			m.touch(filepath.Dir(path(to)))
		}
	}
	either := func(values ...string) []string { return values[:random.IntN(2)*len(values)] }
	whole := m.settings.Paths
	changes := []func(name string){
		write, write, write,
		func(string) {},
		func(name string) { m.remove(name) },
		func(name string) { m.add(name, []byte("ERROR no line end")) },
		func(name string) { move(name, name+".1"); write(name) },
		func(name string) { move(name, "logs/db/moved-"+filepath.Base(name)) },
		func(name string) { copyTo(name, name+".2.gz", true); m.remove(name); write(name) },
		func(name string) { copyTo(name, name+".bak", false) },
		func(name string) { copyTo(name, "logs/archive/"+filepath.Base(name)+".1", false) },
		func(name string) { m.remove(name + ".1"); m.remove(name + ".bak") },
		func(name string) { m.settings.Paths = []string{path(name)} },
		func(name string) { m.settings.Paths = []string{filepath.Dir(path(name))} },
		func(string) { m.settings.Gate = !m.settings.Gate },
		func(string) { m.settings.Private = either("db") },
		func(string) { m.settings.Exclude = either("jobs") },
		func(string) {
			m.settings.Now = recorded.Add([]time.Duration{0, 3, 50, 200}[random.IntN(4)] * time.Hour)
		},
		func(name string) {
			m.settings.Logs = []diagnostics.Log{{Match: path(name), SilentAfter: time.Hour}}[:random.IntN(2)]
		},
	}
	for _, name := range names {
		write(name)
	}
	states := m.newComparison()
	for step := range steps {
		m.settings.Paths = whole
		roll := random.IntN(len(changes))
		changes[roll](names[random.IntN(len(names))])
		states.compare(step, roll)
	}
	assert.Greater(t, states.leftOut, steps/4, "too little lay dormant to show anything")
}

func TestACycleTouchesOnlyTheLogsThatChanged(t *testing.T) {
	t.Parallel()
	m, folder := newServer(t), t.TempDir()
	m.crowdWithLogs(30)
	require.Len(t, m.scan(folder, true).Sources, 30)

	// Decoding the state of any other log would now be an error.
	m.sql(folder, `UPDATE sources SET summary = 'x' WHERE source NOT LIKE '%app7.log' AND source NOT LIKE '%app8.log'; DELETE FROM awake`)
	rep := m.scan(folder, true)
	assert.Equal(t, []int{30, 0}, []int{rep.Dormant, len(rep.Sources)})
	assert.False(t, rep.Findings[0].LastSeen.IsZero())

	news := m.logLines(1, "the till is jammed")
	m.add(logOf(7), news)
	rep = m.scan(folder, true)
	require.Equal(t, []int{29, 1}, []int{rep.Dormant, len(rep.Sources)})
	assert.Equal(t, int64(len(news)), rep.Sources[0].BytesRead)
	assert.EqualValues(t, 4, rep.Findings[0].Count)
	assert.Equal(t, 29, m.scan(folder, true).Dormant, "one that has just grown stays awake for a cycle")
	assert.Equal(t, 30, m.scan(folder, true).Dormant)
}

func TestADormantLogIsNotCountedAgainInItsCopy(t *testing.T) {
	t.Parallel()
	m, folder := newServer(t), t.TempDir()
	text := m.logLines(5, "the till is jammed")
	m.add("logs/shop.log", text)
	m.scan(folder, true)
	m.add("logs/archive/shop.log.1", text)
	rep := m.scan(folder, true)
	require.Equal(t, 1, rep.Dormant)
	assert.EqualValues(t, 1, rep.Findings[0].Count)
}

func TestADormantLogIsMissedWhenItGoesOrFallsSilent(t *testing.T) {
	t.Parallel()
	m, folder := newServer(t), t.TempDir()
	m.add("logs/shop.log", m.logLines(5, ""))
	m.add("logs/till.log", m.logLines(5, ""))
	m.scan(folder, true)
	require.Equal(t, 2, m.scan(folder, true).Dormant)

	m.remove("logs/shop.log")
	m.settings.Logs = []diagnostics.Log{{Match: "till.log", SilentAfter: time.Hour}}
	m.scan(folder, true)
	var kinds []finding.Kind
	for _, f := range m.scan(folder, true).Findings {
		kinds = append(kinds, f.Kind)
	}
	assert.ElementsMatch(t, []finding.Kind{finding.SourceLost, finding.LogSilent}, kinds)
}

func TestALogStaysAwakeWhileItsNewWarningAwaitsAReview(t *testing.T) {
	t.Parallel()
	m, folder := newServer(t), t.TempDir()
	m.add("logs/shop.log", m.logLines(5, ""))
	m.scan(folder, true)
	m.add("logs/shop.log", []byte("WARN certificate expires in 3 days\n"))
	for _, want := range []struct{ hours, oddities int }{{0, 1}, {1, 1}, {2, 1}, {47, 1}, {49, 0}, {50, 0}, {3, 1}} {
		m.settings.Now = recorded.Add(time.Duration(want.hours) * time.Hour)
		c := m.newCycle(folder, true)
		seen, err := c.observe(t.Context())
		require.NoError(t, errors.Join(err, c.State.Close()))
		assert.Len(t, seen.oddities, want.oddities, "after %d hours", want.hours)
		assert.Equal(t, want.oddities == 0, seen.verdict.Dormant.Has(filepath.Join(m.home, "logs/shop.log")), "after %d hours", want.hours)
	}
}

// BenchmarkManyLogs runs brief cycles over 10,000 small logs.
func BenchmarkManyLogs(b *testing.B) {
	m, read := newServer(b), b.TempDir()
	logs := 10_000
	m.crowdWithLogs(logs)
	m.scan(read, true)
	b.Run("first scan", func(b *testing.B) {
		for b.Loop() {
			m.scan(b.TempDir(), true)
		}
	})
	b.Run("nothing new", func(b *testing.B) {
		for b.Loop() {
			m.scan(read, true)
		}
	})
	b.Run("one more", func(b *testing.B) {
		for b.Loop() {
			m.add(logOf(logs), m.logLines(20, ""))
			logs++
			m.scan(read, true)
		}
	})
}
