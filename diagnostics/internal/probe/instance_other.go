//go:build !linux

package probe

import (
	"cmp"
	"errors"
	"runtime"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// lookUp gives the start as the time since 1970, which these systems note once.
func lookUp(pid int) (entry, error) {
	p, err := process.NewProcess(int32(pid))
	if err != nil {
		return entry{}, err
	}
	parent, parentErr := p.Ppid()
	started, startErr := p.CreateTime()
	return entry{int(parent), time.Duration(started) * time.Millisecond}, cmp.Or(parentErr, startErr)
}

func isGone(err error) bool { return errors.Is(err, process.ErrorProcessNotRunning) }

func domain() string { return runtime.GOOS }
