//go:build unix

package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fakeClient logs its arguments and the variables that it is handed, and acts as the command's last argument says.
const fakeClient = `#!/bin/sh
PATH=/usr/bin:/bin
echo "$*" >>"$0.log"
[ "$1" = run ] || exit 0
for arg; do [ "$last" = --env-file ] && cat "$arg" >"$0.env"; last=$arg; done
case $last in hang) exec sleep 20;; [0-9]*) echo said; exit "$last";; *) echo confined;; esac`

// withFakeClient leaves only the fake on PATH, so that no test can reach a real engine.
func withFakeClient(t *testing.T, name string) (s *Sandbox, written func(suffix string) string) {
	client := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(client, []byte(fakeClient), 0o755))
	t.Setenv("PATH", filepath.Dir(client))
	s, err := New(t.Context(), name, "golang:1.26")
	require.NoError(t, err)
	require.NoError(t, os.Remove(client+".log"))
	return s, func(suffix string) string {
		data, err := os.ReadFile(client + suffix)
		require.NoError(t, err)
		return string(data)
	}
}

func containerCommand(last string) Command {
	return Command{
		Args: []string{"go", "test", last}, Env: []string{"PROXY=private"}, Dir: "/src",
		Mounts: []Mount{{Host: "/state/a,b", At: "/src", Writable: true}, {Host: "/state/deps", At: "/deps"}},
		Limits: Limits{Time: time.Minute, Memory: 1 << 20, Processes: 2, Output: 100},
	}
}

func TestContainerArguments(t *testing.T) {
	for _, client := range []string{"docker", "podman"} {
		s, written := withFakeClient(t, client)
		result, err := s.Run(t.Context(), containerCommand("3"))
		require.NoError(t, err)
		assert.Equal(t, Result{ExitCode: 3, Output: []byte("said\n")}, result)
		log := written(".log")
		for _, want := range []string{
			"--network none", "--read-only", "--cap-drop ALL", "--security-opt no-new-privileges", " --user",
			"--memory 1048576 --memory-swap 1048576 --pids-limit 32", "--workdir /src",
			`--mount type=bind,"source=/state/a,b",target=/src --mount type=bind,source=/state/deps,target=/deps,readonly`,
			"--entrypoint go golang:1.26 test 3\n",
		} {
			assert.Contains(t, log, want)
		}
		assert.NotContains(t, log, "private")
		assert.Equal(t, "PROXY=private\n", written(".env"))
		assert.NoFileExists(t, regexp.MustCompile(`--env-file (\S+)`).FindStringSubmatch(log)[1])
	}
	online := containerCommand("0")
	online.Network = true
	assert.NotContains(t, container{"docker", "image"}.arguments(online, "name", "file"), "--network")
}

func TestContainerIsRemovedAtALimit(t *testing.T) {
	s, written := withFakeClient(t, "docker")
	c := containerCommand("hang")
	c.Limits.Time = time.Second
	result, err := s.Run(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, "time", result.Exceeded)
	name := regexp.MustCompile(`--name (\S+)`).FindStringSubmatch(written(".log"))[1]
	assert.Contains(t, written(".log"), "\nrm --force --volumes "+name+"\n")
}

func TestContainerExitCodes(t *testing.T) {
	s, _ := withFakeClient(t, "podman")
	result, err := s.Run(t.Context(), containerCommand("137"))
	require.NoError(t, err)
	assert.Equal(t, "memory", result.Exceeded)
	_, err = s.Run(t.Context(), containerCommand("125"))
	require.ErrorContains(t, err, `it printed "said"`)
}

func TestRefusals(t *testing.T) {
	s, _ := withFakeClient(t, "docker")
	for want, spoil := range map[string]func(*Command){
		"needs a program":  func(c *Command) { c.Args = nil },
		"must be positive": func(c *Command) { c.Limits.Memory = 0 },
		"absolute paths":   func(c *Command) { c.Mounts[0].At = "/src/../etc" },
		"NAME=VALUE":       func(c *Command) { c.Env = []string{"INHERIT_ME"} },
	} {
		c := containerCommand("0")
		spoil(&c)
		_, err := s.Run(t.Context(), c)
		require.ErrorContains(t, err, want)
	}
	_, err := New(t.Context(), "docker", "")
	require.ErrorContains(t, err, "no image is named")
	_, err = New(t.Context(), "podman", "image")
	require.ErrorContains(t, err, "no sandbox works here")
	_, err = New(t.Context(), "none", "")
	require.ErrorContains(t, err, "unknown sandbox mechanism")
}
