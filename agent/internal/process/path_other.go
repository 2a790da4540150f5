//go:build !darwin && !windows

package process

import (
	"fmt"
	"os"
)

func pathOf(file *os.File) (string, error) {
	return os.Readlink(fmt.Sprintf("/proc/self/fd/%d", file.Fd()))
}
