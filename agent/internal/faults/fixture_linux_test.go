package faults

import (
	"archive/zip"
	"bytes"
	"database/sql"
	"encoding/json"
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

var newFixture = flag.String("fixture", "", "write a new folder of this name under "+upgrades)

// commentedSetting matches the start of a setting or a heading in the starter config, which shows every key.
var commentedSetting = regexp.MustCompile(`(?m)^#([\w[])`)

func TestWriteFixture(t *testing.T) {
	t.Parallel()
	fixture, draft := filepath.Join(upgrades, *newFixture), t.TempDir()
	if *newFixture == "" { // it only shows that one could be written
		fixture = filepath.Join(t.TempDir(), "fixture")
	}
	require.NoDirExists(t, fixture, "a fixture is never replaced")

	s := atFixedHome(t)
	want := s.live(newPeers(t))
	for _, name := range []string{".config", stateName + "/fix"} { // the test's own ports, and a clone that is made again
		require.NoError(t, os.RemoveAll(s.path(name)))
	}
	s.requireRows("state.db", "tallies", "sessions", "sources WHERE source NOT IN (SELECT source FROM awake)")
	s.requireRows("ledger.db", "mutes", "answers", "proposals", "audit", "outboxes", "told", "findings WHERE resolution <> ''")
	home := s.packed()

	// The counts are those of a state that has read each source in one go.
	s.configure()
	s.writeTheRest()
	want.Counts = map[string]int64{}
	for _, f := range s.withState(fixedHome+"/fresh").findings("scan", "--all") {
		if !strings.Contains(f.Title, "decided") {
			want.Counts[f.Kind+" "+f.ID] = f.Count
		}
	}
	expected, err := json.Marshal(want)
	require.NoError(t, err)
	s.requireNeutral(expectationName, string(expected))
	everyKey := commentedSetting.ReplaceAllString(config.Starter, "$1")
	for name, content := range map[string][]byte{configName: []byte(everyKey), homeName: home, expectationName: expected} {
		require.NoError(t, os.WriteFile(filepath.Join(draft, name), content, 0o600))
	}
	if t.Run("opens", func(t *testing.T) { opensWhole(t, draft) }) {
		require.NoError(t, os.CopyFS(fixture, os.DirFS(draft)))
	}
}

// live gives the state some of everything, and leaves its sources half written.
func (s *site) live(peers *peers) expectation {
	s.connect(peers, true)
	s.openShop(peers)
	s.date = time.Now().UTC().Add(-3 * day)
	s.append(transcript(1), s.turn(1, 0))
	s.append(transcript(2), s.turn(2, 5))
	s.date = time.Time{}
	s.fail(messages[0], 3)
	s.rename("logs/app.log", "logs/app.log.1")
	s.fail("decided to mute", 2)
	s.fail("decided to resolve", 2)
	sources := append(s.recordings(),
		recording{"logs/app.log", s.errorLines(messages[0], 5)}, recording{transcript(3), s.turn(3, 0) + s.turn(3, 6)})
	for _, source := range sources {
		s.append(source.name, source.text[:len(source.text)/2])
		s.append(filepath.Join(unwritten, source.name), source.text[len(source.text)/2:])
	}
	ids := map[string]string{}
	for _, f := range s.findings("scan", "--all") {
		ids[f.Title] = f.ID
	}
	s.run("mute", ids["decided to mute"], "--reason", "It is known.")
	s.run("mute", "--kind", "log.silent", "--for", "30d")
	s.run("resolve", ids["decided to resolve"], "--reason", "It was mended.")
	s.run("fix", "propose", ids["could not work out the average price"])

	peers.refusing.Store(true)
	s.append("logs/db.log", s.errorLines(messages[1], 2))
	s.run("scan", "--all")

	var list struct{ Fixes []struct{ ID string } }
	require.NoError(s.t, json.Unmarshal([]byte(s.run("fix", "list", "--format", "json").stdout), &list))
	require.Len(s.t, list.Fixes, 1)
	want := expectation{Written: time.Now().UTC().Truncate(time.Second), Views: map[string]json.RawMessage{}, Undelivered: messages[1], Fix: list.Fixes[0].ID}
	now := " --now " + want.Written.Format(time.RFC3339)
	for _, command := range []string{"report --closed --history" + now, "sessions --all" + now, "show --prompt " + ids[messages[0]] + now, "fix show " + want.Fix} {
		command += " --format json"
		want.Views[command] = json.RawMessage(s.run(strings.Fields(command)...).stdout)
	}
	return want
}

// openShop makes a repository of the demo's shell program, logs its fault, and tells the model the fix.
func (s *site) openShop(peers *peers) {
	archive, err := txtar.ParseFile("../demo/programs/shell.txtar")
	require.NoError(s.t, err)
	work := s.t.TempDir()
	require.NoError(s.t, txtar.Write(archive, work))
	peers.fix.Store(new(read(s.t, filepath.Join(work, "answer.json"))))
	for _, args := range [][]string{
		{"init", "--bare", "--template=", "--initial-branch=main", s.path("shop.git")},
		{"init"}, {"add", "."},
		{"-c", "user.name=snagwatch", "-c", "user.email=snagwatch@localhost", "commit", "-m", "Add the shop"},
		{"push", s.path("shop.git"), "HEAD:refs/heads/main"},
	} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = filepath.Join(work, "shop"), []string{"HOME=" + work, "PATH=" + os.Getenv("PATH")}
		out, err := git.CombinedOutput()
		require.NoError(s.t, err, string(out))
	}
	at := s.now().Add(-time.Hour).Format(time.RFC3339)
	s.append("logs/shop.log", at+" FATAL could not work out the average price\n"+at+" INFO started\n")
}

func (s *site) requireRows(database string, tables ...string) {
	db, err := sql.Open("sqlite", filepath.Join(s.path(stateName), database))
	require.NoError(s.t, err)
	defer db.Close()
	for _, table := range tables {
		var rows int
		require.NoError(s.t, db.QueryRowContext(s.t.Context(), "SELECT count(*) FROM "+table).Scan(&rows))
		require.Positive(s.t, rows, table)
	}
}

// requireNeutral checks that a file names no folder of the machine that wrote it.
func (s *site) requireNeutral(name, content string) {
	source, err := filepath.Abs("../../..")
	require.NoError(s.t, err)
	for _, path := range []string{source, filepath.Dir(s.home), filepath.Dir(self(s.t))} {
		require.Zero(s.t, strings.Count(content, path), "%s names %s", name, path)
	}
}

func (s *site) packed() []byte {
	require.NoError(s.t, filepath.WalkDir(s.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.requireNeutral(path, read(s.t, path))
		}
		return err
	}))
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	require.NoError(s.t, archive.AddFS(os.DirFS(s.home)))
	require.NoError(s.t, archive.Close())
	return packed.Bytes()
}
