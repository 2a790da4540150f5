// Package testenv is what tests take from the machine that runs them: the variables CI, SNAGWATCH_LONG and SNAGWATCH_SEED,
// other programs, and a user for servers that refuse to be root.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

// startedInCI is read before any test can clear the environment. The variables are otherwise read on each call, since
// go test keys its cache only by those that are read while a test runs.
var startedInCI = os.Getenv("CI") == "true"

// CI reports whether all that a test needs must be here.
func CI() bool { return os.Getenv("CI") == "true" || startedInCI }

// Long reports whether tests are to go on for longer.
func Long() bool { return os.Getenv("SNAGWATCH_LONG") == "1" }

// Thorough reports whether the costly variants of tests are to run too: in CI and with SNAGWATCH_LONG, but never with
// -short.
func Thorough() bool { return (CI() || Long()) && !testing.Short() }

// Costly skips a test unless the run is [Thorough]. The reason says what takes the time.
func Costly(t testing.TB, reason string) {
	t.Helper()
	if !Thorough() {
		t.Skip(reason + "; it runs with SNAGWATCH_LONG=1 or CI=true, and without -short")
	}
}

// Seed returns the seed that is to be repeated, if one is set.
func Seed() (seed uint64, set bool) {
	seed, err := strconv.ParseUint(os.Getenv("SNAGWATCH_SEED"), 10, 64)
	return seed, err == nil
}

// Lacks skips a test for want of something, or fails it in CI.
func Lacks(t testing.TB, reason ...any) {
	t.Helper()
	if CI() {
		t.Fatal(reason...)
	}
	t.Skip(reason...)
}

// probes holds arguments with which a program exits successfully at once, and contacts no server.
var probes = map[string][]string{
	"actionlint":      {"-version"},
	"chromium":        {"--version"},
	"curl":            {"--version"},
	"git":             {"--version"},
	"gitea":           {"--version"},
	"go":              {"version"},
	"llama-server":    {"--version"},
	"node":            {"--version"},
	"ollama":          {"--help"},
	"python3":         {"--version"},
	"systemd-analyze": {"--version"},
	"tmux":            {"-V"},
}

// Program returns the path of a program. The test [Lacks] it unless it is on PATH and, if probes lists it, runs. A
// version manager's shim may be on PATH with no toolchain behind it.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(t, err)
	}
	args, listed := probes[name]
	if listed {
		Works(t, path, args...)
	}
	return path
}

// Agent returns the path of a coding agent in the folder that SNAGWATCH_AGENTS names, or the test [Lacks] it. One that
// is on PATH is never used, since it may be logged in to someone's account.
func Agent(t testing.TB, name string) string {
	t.Helper()
	folder := os.Getenv("SNAGWATCH_AGENTS")
	if !filepath.IsAbs(folder) {
		Lacks(t, "this test needs SNAGWATCH_AGENTS to be the absolute path of a folder that holds "+name+"; .ci/run installs it")
	}
	path, err := exec.LookPath(filepath.Join(folder, name))
	if err != nil {
		Lacks(t, err)
	}
	return path
}

// working holds the commands that have succeeded, so that each runs only once.
var working sync.Map

// Works runs a command that the test [Lacks] unless it succeeds. One that has succeeded before is not run again.
func Works(t testing.TB, program string, args ...string) {
	t.Helper()
	command := fmt.Sprintf("%s %q", program, args)
	if _, ok := working.Load(command); ok {
		return
	}
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		Lacks(t, fmt.Sprintf("this test needs %s to work: %v %s", command, err, out))
	}
	working.Store(command, true)
}
