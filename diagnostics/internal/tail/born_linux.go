package tail

import (
	"os"

	"golang.org/x/sys/unix"
)

// bornAt returns when a file was created, in Unix nanoseconds, or 0 if its file system does not say.
func bornAt(f *os.File) int64 {
	var st unix.Statx_t
	err := unix.Statx(int(f.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &st)
	if err != nil || st.Mask&unix.STATX_BTIME == 0 {
		return 0
	}
	return st.Btime.Sec*1e9 + int64(st.Btime.Nsec)
}
