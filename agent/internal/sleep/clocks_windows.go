package sleep

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// unbiasedTime counts the time awake, in units of 100 nanoseconds.
var unbiasedTime = windows.NewLazySystemDLL("kernel32.dll").NewProc("QueryUnbiasedInterruptTime")

func sinceBoot() (up, awake time.Duration, err error) {
	if err := unbiasedTime.Find(); err != nil {
		return 0, 0, err
	}
	var ticks uint64
	if ok, _, err := unbiasedTime.Call(uintptr(unsafe.Pointer(&ticks))); ok == 0 {
		return 0, 0, err
	}
	return windows.DurationSinceBoot(), time.Duration(ticks) * 100, nil
}
