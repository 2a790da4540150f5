package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/snagwatch/snagwatch/agent/internal/doctor"
)

// noExitDelay stops the race detector from sleeping for a second as each command exits.
const noExitDelay = "GORACE=atexit_sleep_ms=0"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"snagwatch": runProgram})
}

// runProgram is snagwatch. Under go test -cover, os.Exit would warn on standard error where a test has cleared the
// environment of GOCOVERDIR.
func runProgram() {
	code := Main()
	if testing.CoverMode() != "" && os.Getenv("GOCOVERDIR") == "" {
		syscall.Exit(code)
	}
	os.Exit(code)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := env.WorkDir + "/home"
			env.Vars = append(env.Vars, "HOME="+home, "USERPROFILE="+home, "XDG_CONFIG_HOME="+home+"/config", "XDG_STATE_HOME="+home+"/state",
				"TZ=UTC", "TOKEN=ghp_"+strings.Repeat("a1B2c3", 6), noExitDelay)
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "paste": paste, "await": await, "send": send},
	})
}

// exits CODE ARG... runs snagwatch and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("snagwatch", args[1:]...)
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Exec does not wrap it
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d (%v), want %s", code, err, args[0])
	}
}

// paste runs the first show or sessions command that the last output suggested.
func paste(ts *testscript.TestScript, _ bool, _ []string) {
	hint := regexp.MustCompile(`> snagwatch ((?:show|sessions) .*)`).FindStringSubmatch(ts.ReadFile("stdout"))
	if hint == nil {
		ts.Fatalf("no such command in the output")
	}
	words, err := shellquote.Split(hint[1])
	ts.Check(err)
	ts.Check(ts.Exec("snagwatch", words...))
}

// await TEXT FILE waits until a background command has written TEXT to FILE.
func await(ts *testscript.TestScript, _ bool, args []string) {
	var content []byte
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if content, _ = os.ReadFile(ts.MkAbs(args[1])); strings.Contains(string(content), args[0]) {
			return
		}
	}
	ts.Fatalf("%s never held %q:\n%s", args[1], args[0], content)
}

// send HUP|TERM signals the background command.
func send(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]syscall.Signal{"HUP": syscall.SIGHUP, "TERM": syscall.SIGTERM}
	ts.Check(ts.BackgroundCmds()[0].Process.Signal(signals[args[0]]))
}

// No test may look at this machine's own logs. The test binary is also the snagwatch that the tests run.
func init() { doctor.SystemLogFolders = nil }
