package fleet_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
)

// faultsPerHost is how many findings each host has. All have the same, which is the worst case for the locks.
const faultsPerHost = 20

// bench is a hundred reporters that have joined, on a server that syncs its disk.
type bench struct {
	*world
	hosts  []*host
	agents []*agent.Agent
}

func newBench(b *testing.B, login string) *bench {
	w := newWorld(b, pgtest.Start(b, "fsync=on", "max_connections=220", "shared_buffers=128MB", "shared_preload_libraries=pg_stat_statements"))
	w.exec(`CREATE SCHEMA stats; CREATE EXTENSION pg_stat_statements SCHEMA stats`)
	w.host("hub", pgtest.Hub).scan()
	fleet := &bench{world: w}
	for i := range 100 {
		h := w.host(fmt.Sprintf("host-%03d", i), login)
		options := optionsIn(h.dir)
		options.Getenv = func(name string) string {
			return map[string]string{"HOME": h.dir, "SNAGWATCH_FLEET_PASSWORD": pgtest.Password}[name]
		}
		a, err := agent.Open(options)
		require.NoError(b, err)
		fleet.hosts, fleet.agents = append(fleet.hosts, h), append(fleet.agents, a)
	}
	for range 8 { // until each finding has all the evidence that it keeps
		fleet.fail()
	}
	fleet.cycle()
	return fleet
}

func (f *bench) fail() {
	for _, h := range f.hosts {
		for i := range faultsPerHost {
			h.log("app.log", 0, 1, strings.Repeat(string(rune('a'+i))+"xy ", 1+i)+"failed")
		}
	}
}

// cycle runs one on every host at once.
func (f *bench) cycle() {
	var cycles sync.WaitGroup
	for _, a := range f.agents {
		cycles.Go(func() {
			if rep, err := a.RunOnce(f.t.Context()); assert.NoError(f.t, err) {
				assert.Len(f.t, rep.Findings, faultsPerHost)
				assert.True(f.t, rep.Fleet == nil || rep.Fleet.Error.IsZero(), rep.Fleet)
			}
		})
	}
	cycles.Wait()
}

// spent returns the totals so far. The server's CPU is that of its connections which have closed.
func (f *bench) spent() map[string]float64 {
	time.Sleep(200 * time.Millisecond)
	var stat string
	var statements, wal float64
	require.NoError(f.t, f.db.QueryRow(`SELECT pg_read_file('/proc/' || split_part(pg_read_file('postmaster.pid'), E'\n', 1) || '/stat'),
		(SELECT sum(calls) FROM stats.pg_stat_statements), pg_current_wal_insert_lsn() - '0/0'`).Scan(&stat, &statements, &wal))
	ticks := 0
	for _, field := range strings.Fields(stat)[13:17] { // its own and its children's, user and system
		n, err := strconv.Atoi(field)
		require.NoError(f.t, err)
		ticks += n
	}
	var self syscall.Rusage
	require.NoError(f.t, syscall.Getrusage(syscall.RUSAGE_SELF, &self))
	return map[string]float64{
		"server-ms": float64(10 * ticks), "host-ms": float64(self.Utime.Nano()+self.Stime.Nano()) / 1e6, "statements": statements, "WAL-B": wal,
	}
}

// measure reports what a round costs for each host.
func (f *bench) measure(b *testing.B, round func()) {
	before := f.spent()
	for b.Loop() {
		round()
	}
	for unit, total := range f.spent() {
		b.ReportMetric((total-before[unit])/float64(b.N*len(f.hosts)), unit+"/cycle")
	}
}

func BenchmarkIdleHosts(b *testing.B) {
	for name, login := range map[string]string{"alone": "", "in a fleet": pgtest.Host} {
		b.Run(name, func(b *testing.B) {
			f := newBench(b, login)
			f.measure(b, f.cycle)
		})
	}
}

// BenchmarkBusyHosts has every finding of every host recur in every cycle.
func BenchmarkBusyHosts(b *testing.B) {
	f := newBench(b, pgtest.Host)
	f.measure(b, func() {
		f.fail()
		f.cycle()
	})
	rows := len(f.hosts) * faultsPerHost
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "findings/s")
	assert.Equal(b, rows*(8+b.N), f.count(`SELECT sum(total) FROM findings`))
	f.exec(`VACUUM FULL sightings`)
	b.ReportMetric(float64(f.count(`SELECT pg_total_relation_size('sightings')`)/rows), "table-B/row")

	whole := f.host("viewer", pgtest.Host).command("report")
	require.NoError(b, whole.Run())
	b.ReportMetric(float64((whole.ProcessState.UserTime() + whole.ProcessState.SystemTime()).Milliseconds()), "report-ms")
}
