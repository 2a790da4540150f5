package faults

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// A fixture is a folder under upgrades, with a config, a home folder and what its version said of that.
const (
	upgrades                              = "testdata/upgrades"
	configName, homeName, expectationName = "every-key.toml", "home.zip", "expect.json"

	// fixedHome is where snagwatch sees the home folder, since a state names its sources by their paths.
	fixedHome = "/home/dev"
	stateName = ".local/state/snagwatch"
	// unwritten holds, under the same names, what each source was yet to get.
	unwritten = "unwritten"
)

// expectation is what the version that wrote a fixture said of it.
type expectation struct {
	Written time.Time `json:"written"`
	// Views is the JSON that each command printed.
	Views map[string]json.RawMessage `json:"views"`
	// Undelivered is in a message that awaits a retry, and Fix is the id of a proposal that awaits approval.
	Undelivered string `json:"undelivered"`
	Fix         string `json:"fix"`
	// Counts are those of the open findings once the sources have got the rest.
	Counts map[string]int64 `json:"counts"`
}

// atFixedHome returns a site on which snagwatch runs as a user with no name, in fixedHome.
func atFixedHome(t *testing.T) *site {
	testenv.Works(t, "git", "--version")
	s := newSite(t)
	s.program = bubblewrap(t, "--uid", "4242", "--tmpfs", "/home", "--bind", s.home, fixedHome, "--ro-bind", self(t), "/home/snagwatch",
		"--chdir", fixedHome, "/home/snagwatch")
	s.state, s.env = filepath.Join(fixedHome, stateName), []string{"HOME=" + fixedHome}
	return s
}

// connect configures the model and the notifier, and the fix lane if asked.
func (s *site) connect(p *peers, lane bool) {
	lines := []string{"model.name = 'scripted'", "model.url = '" + p.URL + "/v1'"}
	if lane {
		lines = append(lines, "fix.repository = '~/shop.git'", "fix.sandbox.preset = 'none'",
			"fix.sandbox.test = ['sh', 'check.sh']", "fix.sandbox.test_one = ['sh', 'check.sh', '{file}']")
	}
	s.configure(append(lines, "[[notify]]", "type = 'ntfy'", "url = '"+p.URL+"/hook'")...)
}

func (s *site) unpack(fixture string, written time.Time) {
	archive, err := zip.OpenReader(filepath.Join(fixture, homeName))
	require.NoError(s.t, err)
	defer archive.Close()
	require.NoError(s.t, os.CopyFS(s.home, archive))
	for _, file := range archive.File {
		require.NoError(s.t, os.Chtimes(s.path(file.Name), written, written))
	}
}

func (s *site) writeTheRest() {
	require.NoError(s.t, fs.WalkDir(os.DirFS(s.path(unwritten)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.append(name, read(s.t, filepath.Join(s.path(unwritten), name)))
		}
		return err
	}))
}

// lost lists what the old JSON value has and the new one has not. Keys may be added.
func lost(path string, was, is any) (losses []string) {
	switch was := was.(type) {
	case map[string]any:
		is, _ := is.(map[string]any)
		for key, value := range was {
			losses = append(losses, lost(path+"."+key, value, is[key])...)
		}
	case []any:
		is, _ := is.([]any)
		if len(is) != len(was) {
			return []string{fmt.Sprintf("%s had %d items and has %d", path, len(was), len(is))}
		}
		if path == ".findings" { // their ranking is worked out afresh, and is not stored
			byID := func(a, b any) int {
				return cmp.Compare(a.(map[string]any)["id"].(string), b.(map[string]any)["id"].(string))
			}
			slices.SortFunc(was, byID)
			slices.SortFunc(is, byID)
		}
		for i := range was {
			losses = append(losses, lost(fmt.Sprint(path, ".", i), was[i], is[i])...)
		}
	default:
		if was != is && path != ".now" {
			return []string{fmt.Sprintf("%s was %v and is %v", path, was, is)}
		}
	}
	return losses
}

func TestEveryFixtureOpensWhole(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Glob(upgrades + "/*")
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) { opensWhole(t, fixture) })
	}
}

func opensWhole(t *testing.T, fixture string) {
	_, err := config.Load(filepath.Join(fixture, configName), func(string) string { return fixedHome }) // it refuses an unknown key
	require.NoError(t, err)

	var want expectation
	require.NoError(t, json.Unmarshal([]byte(read(t, filepath.Join(fixture, expectationName))), &want))
	s, peers := atFixedHome(t), newPeers(t)
	s.unpack(fixture, want.Written)
	s.connect(peers, true)
	s.run("state", "check")
	for command, printed := range want.Views {
		var was, is any
		require.NoError(t, json.Unmarshal(printed, &was))
		require.NoError(t, json.Unmarshal([]byte(s.run(strings.Fields(command)...).stdout), &is))
		assert.Empty(t, lost("", was, is), command)
	}
	s.run("fix", "approve", want.Fix)
	assert.Contains(t, s.run("fix", "list").stdout, "PUSHED")

	s.connect(peers, false)
	s.date = want.Written.Add(5 * time.Minute)
	s.run("scan", "--all")
	require.EqualValues(t, 1, peers.told.Load(), "what waited is sent, and nothing is told again")
	assert.Contains(t, *peers.lastTold.Load(), want.Undelivered)

	s.writeTheRest()
	assert.Subset(t, s.findings("scan", "--all").counts(), want.Counts)
	assert.Empty(t, s.run("state", "check").stderr)
}
