package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// TestMain lets the test program play a small part, inside or around a sandbox.
func TestMain(m *testing.M) {
	part := os.Getenv("SANDBOX_TEST_PART")
	if part == "" {
		os.Exit(m.Run())
	}
	if err := play(part, os.Args[1:]); err != nil {
		fmt.Println(err)
		syscall.Exit(1)
	}
	syscall.Exit(0)
}

func play(part string, args []string) (err error) {
	switch part {
	case "dial":
		_, err = net.DialTimeout("tcp", args[0], time.Second)
	case "serve":
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err == nil {
			err = play("dial", []string{listener.Addr().String()})
		}
	case "allocate": // reserves a GiB, as runtimes do, and touches the given MiB of it
		var memory []byte
		mib, _ := strconv.Atoi(args[0])
		memory, err = unix.Mmap(-1, 0, 1<<30, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
		for i := 0; err == nil && i < mib<<20; i += 4096 {
			memory[i] = 1
		}
		pause, _ := time.ParseDuration(args[1])
		time.Sleep(pause)
	case "parent":
		var s *Sandbox
		if s, err = New(context.Background(), args[0], ""); err == nil {
			_, err = s.Run(context.Background(), shell(args[1], holdPipe))
		}
	}
	return err
}

func shell(dir, script string) Command {
	self, _ := os.Executable()
	return Command{
		Args: []string{"sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Dir: "/src",
		Mounts: []Mount{{Host: dir, At: "/src", Writable: true}, {Host: self, At: "/opt/part"}},
		Limits: Limits{Time: time.Minute, Memory: 160 << 20, Processes: 12, Output: 64 << 10},
	}
}

// each runs a test under both Linux mechanisms, with a folder for the command's /src.
func each(t *testing.T, test func(t *testing.T, s *Sandbox, dir string)) {
	for _, name := range []string{"bubblewrap", "builtin"} {
		t.Run(name, func(t *testing.T) {
			s, err := New(t.Context(), name, "")
			if err != nil && os.Getenv("CI") != "true" {
				t.Skip(err)
			}
			require.NoError(t, err)
			test(t, s, t.TempDir())
		})
	}
}

func mustRun(t *testing.T, s *Sandbox, c Command) Result {
	t.Helper()
	result, err := s.Run(t.Context(), c)
	require.NoError(t, err)
	return result
}

func TestGuardReportsHowACommandEnded(t *testing.T) {
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		assert.Equal(t, Result{ExitCode: 7, Output: []byte("out\nerr\n")}, mustRun(t, s, shell(dir, "echo out; echo err >/dev/stderr; exit 7")))
		assert.Equal(t, 128+15, mustRun(t, s, shell(dir, "kill $$")).ExitCode)
		c := shell(dir, "")
		c.Args = []string{"no-such-program"}
		_, err := s.Run(t.Context(), c)
		require.ErrorContains(t, err, "start no-such-program")
		_, err = s.Run(t.Context(), shell(filepath.Join(dir, "absent"), "true"))
		require.ErrorContains(t, err, "absent")
	})
}

func TestGuardFiles(t *testing.T) {
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		home, shown := t.TempDir(), t.TempDir()
		marker := filepath.Join(home, "marker")
		require.NoError(t, os.WriteFile(marker, []byte("private"), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(shown, "tool"), []byte("shown"), 0o644))
		require.NoError(t, os.Symlink(marker, filepath.Join(dir, "link")))
		inherited, err := unix.Open(marker, unix.O_RDONLY, 0)
		require.NoError(t, err)
		defer unix.Close(inherited)
		for script, allowed := range map[string]bool{
			"cat /shown/tool": true, "echo kept >new": true, "mkdir a b; touch a/f; ln a/f b/f": true,
			"touch /tmp/f /dev/shm/f; echo >/dev/null": true,
			"cat " + marker: false, "cat link": false, "echo x >link": false,
			"echo x >/shown/tool": false, "touch /shown/new": false, "chmod 0 /shown/tool": false, "mkdir /new": false,
			fmt.Sprintf("grep private /proc/self/fd/%d", inherited): false,
		} {
			c := shell(dir, script)
			c.Mounts = append(c.Mounts, Mount{Host: shown, At: "/shown"})
			result := mustRun(t, s, c)
			assert.Equal(t, allowed, result.ExitCode == 0, "%s: %s", script, result.Output)
		}
		assert.FileExists(t, filepath.Join(dir, "new"))
		assert.Empty(t, mustRun(t, s, shell(dir, "ls -A /tmp")).Output, "/tmp starts empty each time")
	})
}

func TestGuardEnvironmentAndPrivileges(t *testing.T) {
	t.Setenv("OUTSIDE", "inherited")
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		c := shell(dir, "env; cat /proc/self/status /proc/self/mounts")
		c.Env = append(c.Env, "GIVEN=first", "GIVEN=last")
		out := string(mustRun(t, s, c).Output)
		assert.NotContains(t, out, "OUTSIDE")
		for _, want := range []string{`GIVEN=last`, `CapEff:\s0+\n`, `CapPrm:\s0+\n`, `CapBnd:\s0+\n`, `NoNewPrivs:\s1`, ` /proc proc ro`, ` /usr \S+ ro`} {
			assert.Regexp(t, want, out)
		}
	})
}

func TestGuardNetwork(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		assert.Equal(t, Result{}, mustRun(t, s, shell(dir, "SANDBOX_TEST_PART=serve /opt/part")), "its own loopback works")
		dial := shell(dir, "SANDBOX_TEST_PART=dial /opt/part "+listener.Addr().String())
		assert.Contains(t, string(mustRun(t, s, dial).Output), "connection refused")
		dial.Network = true
		assert.Equal(t, Result{}, mustRun(t, s, dial))
	})
}

func TestGuardLimits(t *testing.T) {
	const allocate = "SANDBOX_TEST_PART=allocate /opt/part "
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		for script, want := range map[string]string{
			allocate + "20 100ms":                                 "",
			allocate + "170 20s":                                  "memory",
			allocate + "85 20s & " + allocate + "85 20s":          "memory",
			"for i in 1 2 3 4 5; do sleep 0.1 & done; wait":       "",
			"for i in $(seq 14); do (sleep 20 &); done; sleep 20": "process",
			"head -c 65536 /dev/zero":                             "",
			"head -c 65537 /dev/zero; sleep 20":                   "output",
		} {
			result := mustRun(t, s, shell(dir, script))
			assert.Equal(t, want, result.Exceeded, script)
			assert.Equal(t, want == "", result.ExitCode == 0, script)
			assert.LessOrEqual(t, len(result.Output), 65536)
		}
		c := shell(dir, "sleep 20")
		c.Limits.Time = 100 * time.Millisecond
		assert.Equal(t, "time", mustRun(t, s, c).Exceeded)
		c = shell(dir, "head -c 17000000 /dev/zero >/tmp/f")
		c.Limits.Memory = 16 << 20
		assert.Contains(t, string(mustRun(t, s, c).Output), "No space left")
	})
}

// holdPipe leaves a detached process that holds the named pipe open, and says so through it.
const holdPipe = `exec 5>pipe; setsid sleep 20 >/dev/null 2>&1 & echo held >&5; [ -e leave ] || sleep 20`

func TestGuardNothingSurvives(t *testing.T) {
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		require.NoError(t, unix.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
		awaitHolder := func() *os.File {
			pipe, err := os.Open(filepath.Join(dir, "pipe"))
			require.NoError(t, err)
			t.Cleanup(func() { _ = pipe.Close() })
			_, err = bufio.NewReader(pipe).ReadString('\n')
			require.NoError(t, err)
			return pipe
		}
		released := func(pipe *os.File, milliseconds int) bool {
			events := []unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}
			for _, err := unix.Poll(events, milliseconds); err == unix.EINTR; {
				_, err = unix.Poll(events, milliseconds)
			}
			return events[0].Revents&unix.POLLHUP != 0
		}
		ended := make(chan error)
		start := func(ctx context.Context) {
			_, err := s.Run(ctx, shell(dir, holdPipe))
			ended <- err
		}

		ctx, cancel := context.WithCancel(t.Context())
		go start(ctx)
		pipe := awaitHolder()
		assert.False(t, released(pipe, 0))
		cancel()
		require.ErrorIs(t, <-ended, context.Canceled)
		assert.True(t, released(pipe, 0), "after a cancellation")
		require.NoError(t, pipe.Close())

		parent := exec.Command("/proc/self/exe", s.Name(), dir)
		parent.Env = []string{"SANDBOX_TEST_PART=parent", "PATH=" + os.Getenv("PATH")}
		require.NoError(t, parent.Start())
		pipe = awaitHolder()
		require.NoError(t, parent.Process.Kill())
		require.Error(t, parent.Wait())
		assert.True(t, released(pipe, 10_000), "after the parent is killed")
		require.NoError(t, pipe.Close())

		require.NoError(t, os.WriteFile(filepath.Join(dir, "leave"), nil, 0o600))
		go start(t.Context())
		pipe = awaitHolder()
		require.NoError(t, <-ended)
		assert.True(t, released(pipe, 0), "after the command exits")
	})
}

func TestAsOrdinaryUser(t *testing.T) {
	inCI, isRoot := os.Getenv("CI") == "true", os.Getuid() == 0
	if !isRoot && !inCI {
		t.Skip("the other tests already ran as one")
	}
	dir, err := os.MkdirTemp("/tmp", "sandbox-test-") // another user cannot reach into t.TempDir
	require.NoError(t, err)
	defer os.RemoveAll(dir)
	self, err := os.ReadFile("/proc/self/exe")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "test"), self, 0o755))
	require.NoError(t, os.Chmod(dir, 0o777))
	cmd := exec.Command(filepath.Join(dir, "test"), "-test.run=^TestGuard", "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI"), "TMPDIR=" + dir}
	if isRoot {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	out, err := cmd.CombinedOutput()
	if err != nil && cmd.Process == nil && !inCI {
		t.Skipf("cannot become another user here: %v", err)
	}
	require.NoError(t, err, "%s", out)
	if strings.Contains(string(out), "--- SKIP") {
		t.Skipf("%s", out)
	}
}

func TestAutoFallsBackToBuiltin(t *testing.T) {
	each(t, func(t *testing.T, s *Sandbox, dir string) {
		if s.Name() != "builtin" {
			return
		}
		require.NoError(t, os.WriteFile(filepath.Join(dir, "bwrap"), []byte("#!/bin/sh\necho not allowed here; exit 1"), 0o755))
		t.Setenv("PATH", dir)
		auto, err := New(t.Context(), "auto", "")
		require.NoError(t, err)
		assert.Equal(t, "builtin", auto.Name())
		_, err = New(t.Context(), "bubblewrap", "")
		assert.Regexp(t, `(?s)install bubblewrap.*not allowed here`, err)
	})
}
