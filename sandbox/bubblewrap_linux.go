package sandbox

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strconv"

	"golang.org/x/sys/unix"
)

func runBubblewrap(ctx context.Context, c Command, out *capture) (int, error) {
	reports, reporter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	cmd := exec.Command("bwrap", bubblewrapArguments(c)...)
	// Passed as bubblewrap's own environment, the values stay out of the machine's process list.
	cmd.Env = append([]string{}, c.Env...)
	cmd.ExtraFiles = []*os.File{reporter}

	var status struct {
		Init int `json:"child-pid"`
		// ExitCode is reported only if the command itself started.
		ExitCode *int `json:"exit-code"`
	}
	decoder := json.NewDecoder(reports)
	err = supervise(ctx, cmd, c.Limits, out, func() int {
		_ = decoder.Decode(&status) // with no report there is no exit code either
		return status.Init
	})
	if err != nil {
		return 0, err
	}
	if decoder.Decode(&status) != nil || status.ExitCode == nil {
		return 0, out.complaint()
	}
	return *status.ExitCode, nil
}

func bubblewrapArguments(c Command) []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--hostname", hostname,
		"--die-with-parent", "--new-session", "--json-status-fd", strconv.Itoa(unix.Stderr + 1),
		"--uid", strconv.Itoa(inside(os.Geteuid())), "--gid", strconv.Itoa(inside(os.Getegid())),
		"--proc", "/proc", "--dev", "/dev",
	}
	if c.Network {
		args = append(args, "--share-net")
	}
	for _, path := range scratchPaths {
		args = append(args, "--size", strconv.FormatInt(c.Limits.Memory, 10), "--tmpfs", path)
	}
	for _, m := range view(c) {
		bind := "--ro-bind"
		if m.Writable {
			bind = "--bind"
		}
		args = append(args, bind, m.Host, m.At)
	}
	args = append(args, "--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", c.Dir, "--")
	return append(args, c.Args...)
}
