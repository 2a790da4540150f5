//go:build unix

package testenv

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorder notes how a test would have ended.
type recorder struct {
	testing.TB
	ending string
}

func (r *recorder) Skip(reason ...any) {
	r.ending = "skip: " + fmt.Sprint(reason...)
	runtime.Goexit()
}

func (r *recorder) Fatal(reason ...any) {
	r.ending = "fail: " + fmt.Sprint(reason...)
	runtime.Goexit()
}

func TestAProgramThatDoesNotRunIsLacking(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "node"), []byte("#!/bin/sh\necho no version is set; exit 1\n"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n"), 0o700))
	t.Setenv("PATH", dir)
	ending := func(program string) string {
		r := &recorder{TB: t}
		var group sync.WaitGroup
		group.Go(func() { Program(r, program) })
		group.Wait()
		return r.ending
	}
	assert.Empty(t, ending("git"))
	if !CI() {
		assert.Regexp(t, "^skip: .*no version is set", ending("node"))
	}
	t.Setenv("CI", "true")
	assert.Regexp(t, "^fail: .*no version is set", ending("node"))
}
