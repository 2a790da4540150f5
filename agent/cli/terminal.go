package cli

import (
	"os"
	"strconv"

	"golang.org/x/term"
)

// capable reports whether a stream is a terminal that can do more than print lines.
func capable(stream *os.File) bool {
	return term.IsTerminal(int(stream.Fd())) && os.Getenv("TERM") != "dumb"
}

// columns returns the terminal's width, or else that in COLUMNS, or else 0.
func columns(stream *os.File) int {
	if width, _, err := term.GetSize(int(stream.Fd())); err == nil && width > 0 {
		return width
	}
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return max(width, 0)
}

// colored says whether standard output gets colour. The flag outranks the environment.
func (p *program) colored() bool {
	if p.color == "never" || p.color != "always" && (!capable(os.Stdout) || os.Getenv("NO_COLOR") != "") {
		return false
	}
	return enableColor(os.Stdout) || p.color == "always"
}
