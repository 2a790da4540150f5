package sleep

import "golang.org/x/sys/unix"

const upClock, awakeClock = unix.CLOCK_MONOTONIC_RAW, unix.CLOCK_UPTIME_RAW
