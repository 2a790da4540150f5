package ledger_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/report"
)

// The findings of the property. A host that has widened knows the two narrow ones as wide.
const narrow1, narrow2, wide, other, condition = "a1", "a2", "ab", "c0", "d0"

var propertySources = []ledger.SourceID{"s1", "s2"}

// family is the same for the ids that may become one finding.
func family(id string) byte { return id[0] }

// machine is a host with its past.
type machine struct {
	*host
	widened bool
	// past holds each change to its ledger, so that the first few make a backup.
	past []func(*ledger.Ledger)
	// recorded holds when it last recorded anything of each family.
	recorded map[byte]time.Time
}

func (m *machine) do(change func(*ledger.Ledger)) {
	m.past = append(m.past, change)
	change(m.own)
}

func (m *machine) publish(t *rapid.T, now time.Time, sourceTotals ...ledger.SourceTotal) {
	m.do(func(l *ledger.Ledger) { publish(t, l, now, sourceTotals...) })
}

func (m *machine) sourceTotals(t *rapid.T) (all []ledger.SourceTotal) {
	for _, r := range must(m.own.Findings(ctx, t0, ledger.Filter{Closed: true}))(t) {
		all = append(all, r.SourceTotals...)
	}
	return all
}

func (m *machine) occur(t *rapid.T, now time.Time) {
	id := rapid.SampledFrom([]string{narrow1, narrow2, other, condition}).Draw(t, "finding")
	if m.widened && family(id) == family(wide) {
		id = wide
	}
	s := saw(id, rapid.SampledFrom(propertySources).Draw(t, "source"), rapid.SampledFrom([]int64{1, 2, 30}).Draw(t, "times"))
	if id == condition {
		s.State = rapid.SampledFrom([]ledger.State{ledger.Live, ledger.Ended}).Draw(t, "state")
	}
	for _, was := range m.sourceTotals(t) {
		if was.Finding.ID == id && was.Source == s.Source {
			s.Finding.Count += was.Finding.Count
		}
	}
	m.recorded[family(id)] = now
	m.publish(t, now, s)
}

func (m *machine) widen(t *rapid.T, now time.Time) {
	m.widened = true
	counts := map[ledger.SourceID]int64{}
	for _, s := range m.sourceTotals(t) {
		if family(s.Finding.ID) == family(wide) {
			counts[s.Source] += s.Finding.Count
		}
	}
	var joined []ledger.SourceTotal
	for _, source := range slices.Sorted(maps.Keys(counts)) {
		joined = append(joined, saw(wide, source, counts[source]).Absorbing(narrow1, narrow2))
	}
	m.publish(t, now, joined...)
}

// restore goes back to a backup, and may then read its files again.
func (m *machine) restore(t *rapid.T, now time.Time) {
	had, past := m.sourceTotals(t), m.past[:rapid.IntRange(0, len(m.past)).Draw(t, "backup")]
	m.own, m.past = openFile(t, ""), nil
	for _, change := range past {
		m.do(change)
	}
	if !rapid.Bool().Draw(t, "reads again") {
		m.widened = slices.ContainsFunc(m.sourceTotals(t), func(s ledger.SourceTotal) bool { return s.Finding.ID == wide })
		return
	}
	if m.widened {
		m.widen(t, now)
	}
	m.publish(t, now, had...)
	for _, s := range had {
		m.recorded[family(s.Finding.ID)] = now
	}
}

// age does as the start of a cycle does.
func (m *machine) age(t *rapid.T, now time.Time) {
	m.do(func(l *ledger.Ledger) {
		cutoff := now.Add(-ledger.DefaultTerms.Retention)
		require.NoError(t, l.Expire(ctx, must(l.Expired(ctx, cutoff))(t), cutoff))
		require.NoError(t, l.ResolveQuiet(ctx, now, ledger.DefaultTerms.QuietPeriod, nil))
	})
}

// snapshot is a fleet's findings at one moment.
type snapshot []ledger.Record

// of returns the records that are now known as id.
func (s snapshot) of(id string, aliases map[string]string) snapshot {
	return slices.DeleteFunc(slices.Clone(s), func(r ledger.Record) bool { return cmp.Or(aliases[r.ID], r.ID) != id })
}

// shown returns what each source has counted, and 1 for each where the condition holds.
func (s snapshot) shown() map[ledger.SourceID]int64 {
	shown := map[ledger.SourceID]int64{}
	for _, r := range s {
		for _, seen := range r.SourceTotals {
			source := ledger.SourceID(seen.Host + " " + strings.Split(string(seen.Source), "/")[1])
			shown[source] += seen.Finding.Count
			if seen.State == ledger.Live {
				shown[source+" live"] = 1
			}
		}
	}
	return shown
}

// share has a machine report, and fails if a finding takes a turn for no reason.
func (m *machine) share(t *rapid.T, f *fleet, now time.Time) error {
	m.age(t, now)
	before := snapshot(must(f.Findings(ctx, now, ledger.Filter{Closed: true}))(t))
	_, failure := m.report(now)
	aliases, open := must(ledger.FollowAliases(ctx, f.DB, pgtest.Host, []string{narrow1, narrow2}))(t), map[byte]bool{}
	for _, r := range must(m.own.Findings(ctx, now, ledger.Filter{}))(t) {
		open[family(r.ID)] = true
	}
	for _, is := range must(f.Findings(ctx, now, ledger.Filter{}))(t) {
		was, revision, wasOpen, decidedSince := before.of(is.ID, aliases), 0, false, true
		for _, r := range was {
			revision, wasOpen = max(revision, r.Revision), wasOpen || r.Status != report.Resolved
			decidedSince = decidedSince && r.Resolution != nil && r.Resolution.At.After(m.recorded[family(r.ID)])
		}
		if wasOpen && is.Revision == revision {
			continue
		}
		grew, shown := false, was.shown()
		for source, n := range (snapshot{is}).shown() {
			grew = grew || n > shown[source]
		}
		require.True(t, grew, "%s is %s, though nothing was added", is.ID, is.Status)
		require.True(t, open[family(is.ID)], "%s is %s, though it is over at the host", is.ID, is.Status)
		require.False(t, len(was) > 0 && decidedSince, "%s is %s, though it has not recurred since it was resolved", is.ID, is.Status)
	}
	return failure
}

// copyTables makes the rows of one schema those of another.
func (f *fleet) copyTables(from, to string) {
	var script strings.Builder
	for _, table := range []string{"hosts", "sightings", "findings", "aliases"} {
		fmt.Fprintf(&script, `CREATE TABLE IF NOT EXISTS %[2]s.%[3]s (LIKE public.%[3]s);
			DELETE FROM %[2]s.%[3]s; INSERT INTO %[2]s.%[3]s TABLE %[1]s.%[3]s;`, from, to, table)
	}
	exec(f.t, f.DB, script.String())
}

func TestAFleetEndsWithTheSumOfItsHostsAndNoFalseNews(t *testing.T) {
	checks := "3"
	switch {
	case testenv.Long():
		checks = "300"
	case testenv.Thorough():
		checks = "20"
	}
	seed, _ := testenv.Seed()
	for name, value := range map[string]string{"rapid.checks": checks, "rapid.seed": strconv.FormatUint(seed, 10)} {
		require.NoError(t, flag.Set(name, value))
	}
	f := newFleet(t)
	exec(t, f.DB, `CREATE SCHEMA empty; CREATE SCHEMA backup`)
	f.copyTables("public", "empty")
	blowAt, reporter := f.fuse(), f.open(pgtest.Host, "any")
	rapid.Check(t, func(t *rapid.T) {
		blowAt(0)
		f.copyTables("empty", "public")
		f.copyTables("empty", "backup")
		now, machines := t0, make([]*machine, rapid.IntRange(1, 3).Draw(t, "hosts"))
		for i := range machines {
			machines[i] = &machine{host: newHost(t, reporter, fmt.Sprint("h", i)), recorded: map[byte]time.Time{}}
		}
		pick := func(t *rapid.T) *machine { return machines[rapid.IntRange(0, len(machines)-1).Draw(t, "host")] }
		t.Repeat(map[string]func(*rapid.T){
			"":             func(*rapid.T) { now = now.Add(time.Minute) },
			"occur":        func(t *rapid.T) { pick(t).occur(t, now) },
			"widen":        func(t *rapid.T) { pick(t).widen(t, now) },
			"restore host": func(t *rapid.T) { pick(t).restore(t, now) },
			"share":        func(t *rapid.T) { require.NoError(t, pick(t).share(t, f, now)) },
			"occur and share": func(t *rapid.T) {
				m := pick(t)
				m.occur(t, now)
				require.NoError(t, m.share(t, f, now))
			},
			"share in part": func(t *rapid.T) {
				blowAt(rapid.IntRange(2, 20).Draw(t, "write"))
				if err := pick(t).share(t, f, now); err != nil {
					require.ErrorContains(t, err, "the fuse blew")
				}
				blowAt(0)
			},
			"turn private or public": func(t *rapid.T) {
				m := pick(t)
				m.private["s2"] = !m.private["s2"]
			},
			"resolve": func(t *rapid.T) {
				require.NoError(t, f.Resolve(ctx, []string{narrow1, narrow2, wide, other, condition}, byHand(now)))
			},
			"wait": func(t *rapid.T) {
				now = now.Add(rapid.SampledFrom([]time.Duration{day, 8 * day, 31 * day}).Draw(t, "for"))
				require.NoError(t, f.Age(ctx, now, ledger.DefaultTerms))
			},
			"back up":       func(*rapid.T) { f.copyTables("public", "backup") },
			"restore fleet": func(*rapid.T) { f.copyTables("backup", "public") },
		})

		for _, m := range machines {
			require.NoError(t, m.share(t, f, now))
		}
		aliases, settled, want := must(ledger.FollowAliases(ctx, f.DB, pgtest.Host, []string{narrow1, narrow2}))(t), f.dump(), map[string]int64{}
		for _, m := range machines {
			require.Zero(t, must(reporter.Share(ctx, now, m.offer()))(t))
			for _, s := range m.sourceTotals(t) {
				if !m.private[s.Source] {
					want[cmp.Or(aliases[s.Finding.ID], s.Finding.ID)] += s.Finding.Count
				}
			}
		}
		require.Equal(t, settled, f.dump(), "sharing again writes nothing")
		got := map[string]int64{}
		for _, r := range must(f.Findings(ctx, now, ledger.Filter{Closed: true}))(t) {
			merged, _ := ledger.Merge(r.SourceTotals)
			got[r.ID] = merged.Count
			require.Equal(t, merged.Count, must(ledger.LifecycleOf(ctx, f.DB, r.ID))(t).Count())
		}
		require.Equal(t, want, got)
		require.Equal(t, len(want), count(t, f.Ledger, "findings"))
	})
}
