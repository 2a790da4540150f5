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

// install leaves only this client on PATH, so that no test can reach a real engine.
func install(t *testing.T, name, script string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(script), 0o755))
	for _, variable := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, filepath.Dir(path))
	}
	return path
}

func withFakeClient(t *testing.T, name string) (s *Sandbox, written func(suffix string) string) {
	client := install(t, name, fakeClient)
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
	assert.NotContains(t, container{client: "docker", image: "image"}.arguments(online, "name", "file"), "--network")
}

// strictClient plays an engine that denies mounts as the documentation of Docker and Podman says. ROOTLESS has the user's
// files belong to the container's root, and every other id be a subordinate one. SELINUX denies a folder that is not
// relabelled, but for /usr, whose label must stay. UNSHARED denies every folder.
const strictClient = `#!/bin/sh
[ "$1" = run ] || exit 0
denied() { echo "Permission denied"; exit 1; }
for arg; do
	case $last:$arg in
	--user:*) user=$arg ;;
	--mount:*relabel=*) [ "${0##*/}" = podman ] || { echo "unexpected key 'relabel'"; exit 125; } ;;
	esac
	case $last:$arg in
	--mount:*=/usr,*relabel=* | --volume:/usr:*z) echo "relabelling /usr is not allowed"; exit 125 ;;
	--mount:*=/usr,*) ;;
	--mount:*,relabel=shared | --volume:*[:,]z) mounted=1 ;;
	--mount:* | --volume:*) mounted=1; [ -z "$SELINUX" ] || denied ;;
	esac
	last=$arg
done
[ -z "$mounted" ] || [ -z "$UNSHARED" ] || denied
[ -z "$mounted" ] || [ -z "$ROOTLESS" ] || [ "$user" = 0:0 ] || denied
echo confined "$user"`

func TestContainersCanUseTheirMounts(t *testing.T) {
	userID = func() int { return 1000 }
	t.Cleanup(func() { userID = os.Getuid })
	for _, c := range []struct {
		client, rootless, selinux, user string
	}{
		{client: "docker", user: " 1000:"},
		{client: "docker", rootless: "1", user: " 0:0"},
		{client: "docker", selinux: "1", user: " 1000:"},
		{client: "docker", rootless: "1", selinux: "1", user: " 0:0"},
		{client: "podman", selinux: "1", user: "confined \n"},
	} {
		install(t, c.client, strictClient)
		t.Setenv("ROOTLESS", c.rootless)
		t.Setenv("SELINUX", c.selinux)
		s, err := New(t.Context(), c.client, "image")
		require.NoError(t, err, c)
		command := containerCommand("0")
		command.Mounts[0].Relabel, command.Mounts[1].Relabel = true, true
		command.Mounts = append(command.Mounts, Mount{Host: "/usr", At: "/usr"})
		result, err := s.Run(t.Context(), command)
		require.NoError(t, err, c)
		assert.Contains(t, string(result.Output), c.user, c)
	}
	t.Setenv("UNSHARED", "1")
	_, err := New(t.Context(), "podman", "image")
	require.ErrorContains(t, err, "must be able to write to this user's folders")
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
