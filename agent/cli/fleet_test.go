package cli

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/pgtest"
)

// machine is a home folder, with a config and a state in their usual places unless flags name others.
type machine struct {
	t     *testing.T
	home  string
	flags []string
}

func newMachine(t *testing.T, flags ...string) machine { return machine{t, t.TempDir(), flags} }

// exits runs a command, and requires that exit code and that no password shows.
func (m machine) exits(want int, args ...string) string {
	m.t.Helper()
	cmd := exec.Command("snagwatch", append(append(args[:1:1], m.flags...), args[1:]...)...)
	cmd.Dir, cmd.Env = m.home, []string{"HOME=" + m.home, "PATH=/usr/bin:/bin", "SNAGWATCH_FLEET_PASSWORD=" + pgtest.Password, "PGPASSWORD=" + otherPassword, noExitDelay}
	said, _ := cmd.CombinedOutput()
	require.Equal(m.t, want, cmd.ProcessState.ExitCode(), "%v: %s", args, said)
	require.NotContains(m.t, string(said), pgtest.Password)
	require.NotContains(m.t, string(said), otherPassword)
	return string(said)
}

const otherPassword = "staple-wrong-donkey"

func (m machine) logs(messages ...string) {
	var lines strings.Builder
	for _, message := range messages {
		fmt.Fprintln(&lines, time.Now().UTC().Format(time.RFC3339), "ERROR", message)
	}
	putFile(m.t, filepath.Join(m.home, "app.log"), lines.String())
}

func TestAFleetOnTheCommandLine(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := server.URL(pgtest.Host, "snagwatch")
	hub, laptop, visitor := newMachine(t, "--fleet", server.URL(pgtest.Hub, "snagwatch")), newMachine(t, "--config", "c.toml"), newMachine(t, "--fleet", url)
	putFile(t, laptop.home+"/c.toml", fmt.Sprintf("fleet.url = %q\nsources.agents = true\nsources.paths = ['~/app.log']", url))
	putFile(t, laptop.home+"/.claude/projects/shop/5e55.jsonl", fmt.Sprintf(
		`{"type":"user","uuid":"u1","sessionId":"5e55","cwd":"/shop","timestamp":%q,"message":{"role":"user","content":"Go"}}`+"\n", time.Now().UTC().Format(time.RFC3339)))
	hub.logs("disk full", "disk full")
	laptop.logs("disk full", "login as "+pgtest.Password+" or "+otherPassword+" failed")

	assert.Contains(t, hub.exits(0, "doctor"), "the first scan will create them")
	assert.Contains(t, visitor.exits(0, "doctor"), "a reporter may not create them", "so the hub's doctor made none")
	hub.exits(0, "scan", "app.log", "--host", "hub")
	scanned := laptop.exits(0, "scan", "--host", "laptop")
	assert.Contains(t, scanned, "On 2 hosts: hub 2×, laptop 1×.")
	assert.NotContains(t, scanned, "Nothing left this machine")
	assert.Regexp(t, `2 hosts: 2 reporting\.(?s:.*)\n hub +reporting`, visitor.exits(0, "fleet", "hosts"))
	assert.Contains(t, laptop.exits(0, "state"), "It is host laptop of the fleet at "+url)
	assert.NotContains(t, visitor.exits(0, "report"), "scanned")
	assert.Contains(t, visitor.exits(0, "digest"), "2 hosts: 3× disk full")

	// A command that a report prints works as it stands, whichever way the fleet was named.
	var id string
	for _, m := range []machine{visitor, laptop} {
		hint := regexp.MustCompile(`> snagwatch (show .*)`).FindStringSubmatch(m.exits(0, "report", "--host", "hub"))
		require.NotNil(t, hint)
		words, err := shellquote.Split(hint[1])
		require.NoError(t, err)
		shown := machine{t, m.home, nil}.exits(0, words...)
		assert.Regexp(t, `2 times(?s:.*)app.log:2 on hub`, shown)
		assert.NotContains(t, shown, "laptop")
		id = words[1]
	}
	assert.Regexp(t, `3 times(?s:.*)hub: 2 times(?s:.*)laptop: 1 time`, visitor.exits(0, "show", id))
	assert.Contains(t, visitor.exits(2, "show", id, "--host", "nobody"), `no host named "nobody"`)
	for _, verb := range []string{"mute", "unmute", "resolve"} {
		assert.Contains(t, hub.exits(2, verb, id, "--host", "hub"), "holds for the whole fleet")
	}
	assert.Contains(t, hub.exits(0, "report"), "disk full")
	assert.Contains(t, hub.exits(0, "sessions"), "laptop:shop")
	assert.Contains(t, hub.exits(2, "checkpoint", "5e"), "is on laptop")
	assert.Contains(t, laptop.exits(0, "checkpoint", "5e"), "Go")
	assert.Contains(t, visitor.exits(0, "__complete", "report", "--host", "l"), "laptop\treporting\n")

	assert.Contains(t, laptop.exits(0, "doctor"), "this host reports as laptop")
	assert.Contains(t, visitor.exits(1, "doctor", "--host", "hub"), "belongs to the login snagwatch_hub")
	assert.Contains(t, visitor.exits(0, "doctor", "--host", "laptop"), "takes the name over")
	admin := server.Connect(pgtest.Admin, "snagwatch")
	_, err := admin.Exec(`UPDATE hosts SET machine = 'another' WHERE name = 'laptop'`)
	require.NoError(t, err)
	assert.Contains(t, visitor.exits(1, "doctor", "--host", "laptop"), "another state folder reports under that name")
	_, err = admin.Exec(`UPDATE snagwatch SET version = version - 1`)
	require.NoError(t, err)
	assert.Contains(t, hub.exits(0, "doctor"), "older releases then stop sharing")
	assert.Contains(t, laptop.exits(1, "doctor"), "snagwatch fleet upgrade", "so the hub's doctor migrated nothing")
	assert.NoDirExists(t, visitor.home+"/.local")

	alone := machine{t, hub.home, nil}
	assert.Contains(t, alone.exits(0, "doctor"), "no fleet is named")
	assert.Regexp(t, `NO FLEET(?s:.*)report --fleet postgres(?s:.*)Model off on this host`, alone.exits(0, "report"))

	server.Crash()
	assert.Contains(t, laptop.exits(0, "report"), "snagwatch: the fleet could not be reached")
	assert.Contains(t, laptop.exits(3, "report", "--fail-on", "critical"), "saw only this host")
	assert.Contains(t, laptop.exits(1, "doctor"), "Check the host and port")
}

func TestCompletionDoesNotWaitForAFleetThatIsAway(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0") // it never answers
	require.NoError(t, err)
	defer mute.Close()
	m := newMachine(t)
	m.logs("disk full")
	m.exits(0, "scan", "app.log")
	// With the driver's own time limit out of reach, only that of completion can end the wait.
	assert.Contains(t, m.exits(0, "__complete", "show", "--fleet", fmt.Sprintf("postgres://me@%s/db?connect_timeout=86400", mute.Addr()), ""), "ShellCompDirectiveNoFileComp")
}

func TestFlagsOfAFleetAreRefusedWhereTheyWouldDoNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, command := range []string{"serve", "digest", "checkpoint x", "fix list", "fleet hosts", "mcp", "state", "redact"} {
		assert.Contains(t, m.exits(2, append(strings.Fields(command), "--host", "a")...), "takes no --host", command)
	}
	for _, verb := range []string{"demo", "init"} {
		assert.Contains(t, m.exits(2, verb, "--fleet", noServer(t)), "takes no --fleet")
	}
	assert.Contains(t, m.exits(2, "report", "--host", "a", "--host", "b"), "given twice")
}

func TestTheFleetsPasswordReachesNoCommandOrSandbox(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	m, fleet := newMachine(t, "--config", "c.toml", "--dry-run"), []string{"scan", "--fleet", noServer(t)}
	putFile(t, m.home+"/c.toml", "[[command]]\nname = 'env'\nargs = ['sh', '-c', 'env > seen']\n")
	m.exits(0, fleet...)
	assert.Contains(t, contentOf(t, m.home+"/seen"), "HOME=")
	assert.NotContains(t, contentOf(t, m.home+"/seen"), "PASSWORD")
	m.exits(0, "scan")
	assert.Contains(t, contentOf(t, m.home+"/seen"), "PGPASSWORD", "without a fleet it is the command's own")
	assert.NotContains(t, contentOf(t, m.home+"/seen"), pgtest.Password)

	putFile(t, m.home+"/c.toml", "fix.sandbox.setup_env = ['PGPASSWORD']\n")
	assert.Contains(t, m.exits(2, fleet...), "no install script may see")
}

// noServer is the URL of a socket in an empty folder.
func noServer(t *testing.T) string { return "postgres://me@/db?host=" + filepath.ToSlash(t.TempDir()) }
