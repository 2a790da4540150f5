package sleep

import "golang.org/x/sys/unix"

const upClock, awakeClock = unix.CLOCK_BOOTTIME, unix.CLOCK_MONOTONIC
