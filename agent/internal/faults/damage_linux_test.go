package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const pageSize = 4096

func noise(random *rand.Rand, into []byte) {
	for i := range into {
		into[i] = byte(random.Uint32())
	}
}

func anyPage(random *rand.Rand, db []byte) []byte {
	return db[random.IntN(len(db)/pageSize)*pageSize:][:pageSize]
}

// harms return what is left of a database, or nil if nothing is.
var harms = []struct {
	name string
	do   func(*rand.Rand, []byte) []byte
}{
	{"deleted", func(*rand.Rand, []byte) []byte { return nil }},
	{"emptied", func(*rand.Rand, []byte) []byte { return []byte{} }},
	{"cut short", func(r *rand.Rand, db []byte) []byte { return db[:r.IntN(len(db))] }},
	{"all noise", func(r *rand.Rand, db []byte) []byte { noise(r, db); return db }},
	{"header of noise", func(r *rand.Rand, db []byte) []byte { noise(r, db[:100]); return db }},
	{"page of noise", func(r *rand.Rand, db []byte) []byte { noise(r, anyPage(r, db)); return db }},
	{"page of zeros", func(r *rand.Rand, db []byte) []byte { clear(anyPage(r, db)); return db }},
}

// harm damages a database, and returns its new content.
func (s *site) harm(name string, how int, random *rand.Rand) []byte {
	path := filepath.Join(s.state, name)
	left := harms[how].do(random, []byte(read(s.t, path)))
	require.NoError(s.t, os.Remove(path))
	if left != nil {
		require.NoError(s.t, os.WriteFile(path, left, 0o600))
	}
	return left
}

func (s *site) setAside() []string {
	folders, err := filepath.Glob(filepath.Join(s.state, "damaged-*"))
	require.NoError(s.t, err)
	return folders
}

// withHistory returns a site whose state has findings of logs and of sessions, and a mute.
func withHistory(t *testing.T) *site {
	s := newSite(t)
	for n := range 30 {
		s.fail(word(n)+" broke", 2)
	}
	s.append(transcript(1), s.turn(1, 5))
	s.run("scan")
	s.run("mute", "--kind", "session.loop")
	return s
}

// copied is the same site with a copy of its state.
func (s *site) copied(t *testing.T) *site {
	other := s.withState(filepath.Join(t.TempDir(), "state"))
	other.t = t
	require.NoError(t, os.CopyFS(other.state, os.DirFS(s.state)))
	return other
}

func TestADamagedDatabaseIsSetAside(t *testing.T) {
	t.Parallel()
	sound, random := withHistory(t), seeded(t)
	sound.fail(messages[0], 3)
	for round := range rounds(2, 2, 20) * len(harms) {
		name, how := []string{"state.db", "ledger.db"}[round%2], round/2%len(harms)
		t.Run(fmt.Sprint(name, " ", harms[how].name), func(t *testing.T) {
			s := sound.copied(t)
			left := s.harm(name, how, random)
			check := s.try("state", "check")
			if check.code == 0 { // the page was not in use
				s.requireCounted(s.findings("scan"))
				assert.Empty(t, s.setAside())
				return
			}
			require.Contains(t, check.stderr, "is damaged: restore a backup, or run `snagwatch state repair`")

			said := s.run("scan").stderr
			if len(s.setAside()) == 0 { // no cycle reads that page
				said = s.run("state", "repair").stdout
			} else if left != nil && !bytes.HasPrefix(left, []byte("SQLite")) { // else a cycle may write before it meets the damage
				assert.Zero(t, bytes.Compare(left, []byte(read(t, filepath.Join(s.setAside()[0], name)))), "it is kept as it was")
			}
			require.Len(t, s.setAside(), 1)
			assert.Contains(t, said, name+" was replaced")
			if left != nil {
				assert.FileExists(t, filepath.Join(s.setAside()[0], name))
			}
			s.requireCounted(s.findings("scan"))
			assert.Contains(t, s.run("state", "check").stderr, "a damaged database was set aside")

			// The mute is either there or said to be lost.
			note := read(t, filepath.Join(s.setAside()[0], "what-happened.txt"))
			assert.Regexp(t, `--kind session.loop|are lost: mutes`, s.run("report", "--format", "json").stdout+note)
		})
	}
}

func TestARepairMayBeKilled(t *testing.T) {
	t.Parallel()
	sound, random := withHistory(t), seeded(t)
	span := 20 * time.Millisecond
	for kills := 0; kills < rounds(4, 8, 150); {
		s := sound.copied(t)
		s.harm([]string{"state.db", "ledger.db"}[random.IntN(2)], random.IntN(4), random)
		if killed, ran := s.killAfter(time.Duration(random.Int64N(int64(span))), 0, nil, "state", "repair"); killed {
			span, kills = span*5/4, kills+1
		} else {
			span = ran
		}
		s.run("state", "repair")
		s.requireCounted(s.findings("scan"))
		require.NotEmpty(t, s.setAside())
	}
}

func TestAWatchRepairsItsState(t *testing.T) {
	random := seeded(t)
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		_, log := s.watch()
		s.pass(0)
		s.fail(messages[0], 2)
		s.pass(10 * time.Minute)
		for i, name := range []string{"state.db", "ledger.db"} {
			s.harm(name, 3, random)
			s.fail(messages[0], 1)
			s.pass(10 * time.Minute)
			assert.Contains(t, log.take(), "a damaged database was set aside")
			assert.Len(t, s.setAside(), i+1)
			s.requireCounted(s.findings("report"))
		}
	})
}
