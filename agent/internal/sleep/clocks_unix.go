//go:build linux || darwin

package sleep

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

func sinceBoot() (up, awake time.Duration, err error) {
	var u, a unix.Timespec
	err = errors.Join(unix.ClockGettime(awakeClock, &a), unix.ClockGettime(upClock, &u))
	return time.Duration(u.Nano()), time.Duration(a.Nano()), err
}
