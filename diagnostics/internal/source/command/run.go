// Package command runs a program that prints a log, and yields the lines that its last run did not show.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/child"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
)

// pipeWait is how long a child that outlives the command may hold its output open.
const pipeWait = time.Second

// Run runs the command to its end, and then ends all that it started. The output is valid even with an error.
func Run(ctx context.Context, spec source.Command) (*Output, error) {
	spec.Timeout = cmp.Or(spec.Timeout, defaultTimeout)
	out := newOutput(cmp.Or(spec.OutputLimit, defaultOutputLimit))
	if len(spec.Args) == 0 {
		return out, errors.New("the command names no program; set its args")
	}
	timed, cancel := context.WithTimeout(ctx, spec.Timeout)
	defer cancel()
	cmd := exec.CommandContext(timed, spec.Args[0], spec.Args[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = append([]string{}, spec.Env...), spec.Dir, pipeWait // a nil Env would inherit
	cmd.Stdout, cmd.Stderr = out.streams[stdout], out.streams[stderr]
	end, err := child.Start(cmd)
	if err == nil {
		err = cmd.Wait()
		end()
	} else if timed.Err() == nil {
		return out, fmt.Errorf("the command could not start; check its args and the PATH that snagwatch runs with: %w", err)
	}
	for _, s := range out.streams {
		s.trim()
	}
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return out, nil
	case timed.Err() != nil:
		return out, fmt.Errorf("the command did not end within %s and was stopped; drop any flag that follows the log, or raise its timeout", spec.Timeout)
	}
	return out, fmt.Errorf("the command failed (%w)", err)
}
