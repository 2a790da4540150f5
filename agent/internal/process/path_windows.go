package process

import (
	"os"
	"strings"

	"golang.org/x/sys/windows"
)

func pathOf(file *os.File) (string, error) {
	name := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &name[0], uint32(len(name)), 0); err != nil {
		return "", err
	}
	return strings.NewReplacer(`\\?\UNC\`, `\\`, `\\?\`, "").Replace(windows.UTF16ToString(name)), nil
}
