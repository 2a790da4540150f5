// Package sandbox runs a command confined. The command sees the system's programs and the folders that it is given,
// has no network but its own loopback, inherits no environment, and leaves no process behind.
//
// The built-in mechanism starts the running program again and takes over in this package's init function, so a program
// that imports the package needs no set-up.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// probeTime is how long a mechanism has to run a trivial command. It allows for a container engine pulling its image.
const probeTime = 5 * time.Minute

// Command is one confined run.
type Command struct {
	// Args[0] is looked up in the PATH of Env, which is the whole environment.
	Args, Env []string
	// Dir is the working folder, as the command sees it.
	Dir string
	// Mounts are made in order. Besides them there are the system's folders, read-only, and an empty /tmp.
	Mounts []Mount
	// Network shares the machine's network.
	Network bool
	Limits  Limits
}

// Mount shows the machine's file or folder Host at the path At.
type Mount struct {
	Host, At string
	Writable bool
	// Relabel lets a container engine change the folder's SELinux label for good, where it must in order to use it.
	// Set it only for a folder of the caller's own.
	Relabel bool
}

// Limits bound a command and all that it starts. Each must be positive. Memory and Output are in bytes.
type Limits struct {
	Time      time.Duration
	Memory    int64
	Processes int
	Output    int
}

// Result is how a command ended.
type Result struct {
	// ExitCode is 128 plus the signal's number after a signal, and -1 if a limit was exceeded.
	ExitCode int
	// Output is standard output and standard error together.
	Output []byte
	// Exceeded is the limit that stopped the command: "time", "memory", "process" or "output". Otherwise it is empty.
	Exceeded string
}

// exceeded is the cause with which a run's context is cancelled at a limit.
type exceeded string

func (e exceeded) Error() string { return "over the " + string(e) + " limit" }

// A mechanism runs a command until it ends or ctx does, and returns when nothing of it is left. Its error means that
// the command could not be started.
type mechanism func(ctx context.Context, c Command, out *capture) (exitCode int, err error)

// Sandbox is a mechanism that has been seen to work. It is safe for concurrent use.
type Sandbox struct {
	name string
	run  mechanism
}

// New returns the named mechanism, once it has run a command: "bubblewrap", "builtin", or "docker" or "podman" with an
// image. "auto" takes the first of these that works. There is no unconfined fallback.
func New(ctx context.Context, name, image string) (*Sandbox, error) {
	all := []struct {
		name string
		open func(context.Context) (*Sandbox, error)
	}{
		{"bubblewrap", (&Sandbox{"bubblewrap", runBubblewrap}).tried},
		{"builtin", (&Sandbox{"builtin", runBuiltin}).tried},
		{"docker", container{client: "docker", image: image}.fit},
		{"podman", container{client: "podman", image: image}.fit},
	}
	var failures []error
	for _, m := range all {
		if name != m.name && name != "auto" {
			continue
		}
		s, err := m.open(ctx)
		if err == nil {
			return s, nil
		}
		failures = append(failures, err)
	}
	if failures == nil {
		return nil, fmt.Errorf("unknown sandbox mechanism %q: use auto, bubblewrap, builtin, docker or podman", name)
	}
	return nil, fmt.Errorf("no sandbox works here. On Linux, install bubblewrap 0.8 or later, or allow unprivileged "+
		"user namespaces; on any system, install Docker or Podman and name an image.\n%w", errors.Join(failures...))
}

func (s *Sandbox) tried(ctx context.Context) (*Sandbox, error) {
	return s, s.probe(ctx, "echo confined")
}

// errTrial is the error of a trial command that was started, and failed.
var errTrial = errors.New("a trial command failed")

// probe runs a script that prints "confined" if all is well.
func (s *Sandbox) probe(ctx context.Context, script string, mounts ...Mount) error {
	result, err := s.Run(ctx, Command{
		Args: []string{"/bin/sh", "-c", script}, Dir: "/", Mounts: mounts,
		Limits: Limits{Time: probeTime, Memory: 256 << 20, Processes: 16, Output: 1 << 20},
	})
	if err == nil && (result.ExitCode != 0 || !strings.Contains(string(result.Output), "confined")) {
		return fmt.Errorf("%s: %w with code %d and printed %q", s.name, errTrial, result.ExitCode, result.Output)
	}
	return err
}

// Name is the mechanism's name.
func (s *Sandbox) Name() string { return s.name }

// Run runs a command. One that fails or exceeds a limit is no error; one that cannot start, or that ctx ends, is.
func (s *Sandbox) Run(ctx context.Context, c Command) (Result, error) {
	if err := c.check(); err != nil {
		return Result{}, err
	}
	timed, cancel := context.WithTimeoutCause(ctx, c.Limits.Time, exceeded("time"))
	defer cancel()
	limited, stop := context.WithCancelCause(timed)
	defer stop(nil)

	out := &capture{limit: c.Limits.Output, stop: stop}
	code, err := s.run(limited, c, out)
	if ctx.Err() != nil {
		return Result{}, fmt.Errorf("%s: run %s: %w", s.name, c.Args[0], ctx.Err())
	}
	if limit, ok := errors.AsType[exceeded](context.Cause(limited)); ok {
		return Result{ExitCode: -1, Output: out.kept, Exceeded: string(limit)}, nil
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s: start %s: %w", s.name, c.Args[0], err)
	}
	return Result{ExitCode: code, Output: out.kept}, nil
}

func (c Command) check() error {
	if len(c.Args) == 0 || !path.IsAbs(c.Dir) {
		return errors.New("a sandboxed command needs a program and an absolute working folder")
	}
	if l := c.Limits; l.Time <= 0 || l.Memory <= 0 || l.Processes <= 0 || l.Output <= 0 {
		return fmt.Errorf("every sandbox limit must be positive, but they are %+v", l)
	}
	for _, m := range c.Mounts {
		if !filepath.IsAbs(m.Host) || !path.IsAbs(m.At) || path.Clean(m.At) != m.At || m.At == "/" {
			return fmt.Errorf("cannot show %q at %q in the sandbox: use clean absolute paths below the root", m.Host, m.At)
		}
	}
	for i, variable := range c.Env {
		if strings.Index(variable, "=") < 1 || strings.ContainsAny(variable, "\n\x00") {
			return fmt.Errorf("sandbox variable number %d is not NAME=VALUE on one line", i+1)
		}
	}
	return nil
}

// capture keeps a command's output, and stops the command at the limit. It serves as both Stdout and Stderr, so os/exec
// writes to it from one goroutine.
type capture struct {
	kept  []byte
	limit int
	stop  context.CancelCauseFunc
}

func (c *capture) Write(p []byte) (int, error) {
	room := c.limit - len(c.kept)
	c.kept = append(c.kept, p[:min(len(p), room)]...)
	if len(p) > room {
		c.stop(exceeded("output"))
	}
	return len(p), nil
}

// complaint is what a mechanism printed when it could not start a command.
func (c *capture) complaint() error {
	return fmt.Errorf("it printed %q", strings.TrimSpace(string(c.kept)))
}
