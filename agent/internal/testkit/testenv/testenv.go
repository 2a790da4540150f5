// Package testenv is what tests take from the machine that runs them: the variables CI, SNAGWATCH_LONG and SNAGWATCH_SEED,
// other programs, and a user for servers that refuse to be root.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
)

// startedInCI is read before any test can clear the environment. The variables are otherwise read on each call, since
// go test keys its cache only by those that are read while a test runs.
var startedInCI = os.Getenv("CI") == "true"

// CI reports whether all that a test needs must be here.
func CI() bool { return os.Getenv("CI") == "true" || startedInCI }

// Long reports whether tests are to go on for longer.
func Long() bool { return os.Getenv("SNAGWATCH_LONG") == "1" }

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

// Program returns the path of a program that the test [Lacks] unless it is on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Lacks(t, err)
	}
	return path
}

// Works runs a command that the test [Lacks] unless it succeeds.
func Works(t testing.TB, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		Lacks(t, fmt.Sprintf("this test needs %s %q to work: %v %s", program, args, err, out))
	}
}
