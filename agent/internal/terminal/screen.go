package terminal

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

const (
	// These switch to the alternate screen, hide the cursor and stop long lines from wrapping, and undo that.
	enterScreen, leaveScreen = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"
	home, eraseLine          = "\x1b[H", "\x1b[2K"
	// quitKeys are q, Ctrl-C and Ctrl-D.
	quitKeys = "qQ\x03\x04"
	// usualRows is taken for a terminal that does not know its size.
	usualRows = 24
)

// Screen is the whole of the terminal on standard output, for a view that is redrawn in place.
type Screen struct {
	keyboard *term.State
	drawn    string
}

// OpenScreen takes the terminal over until [Screen.Close], and calls quit when the person presses a key for that. It
// returns nil if standard output is no terminal that can be drawn on.
func OpenScreen(quit func()) *Screen {
	if !capable(os.Stdout) || !enableColor(os.Stdout) {
		return nil
	}
	s := &Screen{}
	if keyboard, err := term.MakeRaw(int(os.Stdin.Fd())); err == nil { // or else Ctrl-C comes as a signal
		s.keyboard = keyboard
		go func() {
			defer quit()
			for keys := make([]byte, 64); ; {
				if n, err := os.Stdin.Read(keys); err != nil || bytes.ContainsAny(keys[:n], quitKeys) {
					return
				}
			}
		}()
	}
	fmt.Print(enterScreen)
	return s
}

// Draw shows as many of the text's lines as fit above a last line of status. It writes nothing if nothing has changed.
func (s *Screen) Draw(text, status string) error {
	columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || rows <= 0 {
		rows = usualRows
	}
	frame := home + eraseLine + strings.Join(fit(text, status, rows), "\r\n"+eraseLine)
	sized := fmt.Sprint(columns, frame) // a terminal may scramble what it shows when it is resized
	if sized == s.drawn {
		return nil
	}
	s.drawn = sized
	_, err = os.Stdout.WriteString(frame)
	return err
}

// fit returns exactly so many rows, and counts the lines that it leaves out.
func fit(text, status string, rows int) []string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	if rows == 1 {
		return lines[:1]
	}
	shown := make([]string, rows)
	if copy(shown[:rows-1], lines) < len(lines) && rows > 2 {
		shown[rows-2] = fmt.Sprintf("… and %d more lines", len(lines)-(rows-2))
	}
	shown[rows-1] = status
	return shown
}

// Close leaves the terminal as it was.
func (s *Screen) Close() {
	fmt.Print(leaveScreen)
	if s.keyboard != nil {
		_ = term.Restore(int(os.Stdin.Fd()), s.keyboard) // it fails only if the terminal has gone
	}
}
