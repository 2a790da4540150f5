package terminal

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableColor asks the console to act on escape codes, which it otherwise prints.
func enableColor(stream *os.File) bool {
	var mode uint32
	console := windows.Handle(stream.Fd())
	return windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
