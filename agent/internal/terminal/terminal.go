// Package terminal talks to the person who runs a command: width and colour, questions, a progress bar, errors and logs.
package terminal

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"github.com/snagwatch/snagwatch/agent/internal/render"
)

// Is reports whether all of the streams are terminals.
func Is(streams ...*os.File) bool {
	return !slices.ContainsFunc(streams, func(stream *os.File) bool { return !term.IsTerminal(int(stream.Fd())) })
}

// capable reports whether a stream is a terminal that can do more than print lines.
func capable(stream *os.File) bool { return Is(stream) && os.Getenv("TERM") != "dumb" }

// Columns returns the terminal's width, or else that in COLUMNS, or else 0.
func Columns(stream *os.File) int {
	if width, _, err := term.GetSize(int(stream.Fd())); err == nil && width > 0 {
		return width
	}
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return max(width, 0)
}

// Stdout describes standard output. The value of --color, which is auto, always or never, outranks the environment.
func Stdout(color string) render.Terminal {
	t := render.Terminal{Width: Columns(os.Stdout)}
	if color == "always" || color == "auto" && capable(os.Stdout) && os.Getenv("NO_COLOR") == "" {
		t.Color = enableColor(os.Stdout) || color == "always"
	}
	return t
}

// Confirm asks a question on standard error, and reads the answer from standard input. Anything but a yes is a no.
func Confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(os.Stderr, "\n%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	defer fmt.Fprintln(os.Stderr)
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-ctx.Done():
		return false
	}
}
