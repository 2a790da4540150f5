// Package probe asks whether a process or a port is still there. It changes nothing in what it asks.
package probe

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/shirou/gopsutil/v4/process"
)

// Life is what is known of a process.
type Life int

// The states of a process. Unknown proves nothing either way.
const (
	Unknown Life = iota
	Alive
	Gone
)

// Process reports whether pid is still one of the programs. A zombie is Gone, and so is a pid that another program
// has since been given. A process that cannot be inspected is Unknown.
func Process(pid int, programs ...string) Life {
	if pid <= 0 || pid > math.MaxInt32 {
		return Unknown
	}
	p, err := process.NewProcess(int32(pid))
	if errors.Is(err, process.ErrorProcessNotRunning) {
		return Gone
	}
	if err != nil {
		return Unknown
	}
	// Windows has no status, and no zombies.
	if status, err := p.Status(); err == nil && slices.Contains(status, process.Zombie) {
		return Gone
	}
	name, nameErr := p.Name()
	executable, _ := p.Exe() // Hidden for another user's process, whose command line still shows.
	arguments, argumentsErr := p.CmdlineSlice()
	for _, text := range append(arguments, name, filepath.Base(executable)) {
		if names(text, programs) {
			return Alive
		}
	}
	if nameErr != nil || argumentsErr != nil {
		return Unknown
	}
	return Gone
}

// names reports whether a word of a name or path is one of the programs, in any case and with any version number.
// A dot folder does not count: a pager that shows a file under ~/.copilot is not Copilot.
func names(text string, programs []string) bool {
	for element := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '/' || r == '\\' }) {
		if element[0] == '.' {
			continue
		}
		for _, program := range programs {
			if strings.Contains(words(element), words(program)) {
				return true
			}
		}
	}
	return false
}

// words returns the runs of letters in lower case, each between spaces.
func words(text string) string {
	runs := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return " " + strings.Join(runs, " ") + " "
}
