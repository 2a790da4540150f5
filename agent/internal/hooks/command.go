package hooks

import (
	"runtime"
	"strings"

	"github.com/kballard/go-shellquote"
)

// lineEnd closes each of our hooks, and tells it from the person's own. To an agent, some exit codes are an order to
// refuse a prompt, so not even a program that is missing or has crashed may give one.
const lineEnd = "; exit 0 # snagwatch"

// Command is the words that a hook runs: a program's absolute path, and its arguments.
type Command []string

// line returns the command for a shell. On Windows that is PowerShell, if the agent uses it.
func (c Command) line(powerShell bool) string {
	if !powerShell || runtime.GOOS != "windows" {
		return shellquote.Join(c...) + lineEnd
	}
	words := []string{"&"}
	for _, word := range c {
		words = append(words, "'"+strings.ReplaceAll(word, "'", "''")+"'")
	}
	return strings.Join(words, " ") + lineEnd
}

// wordsOf is the reverse of line. After an edit by hand that it cannot follow, the program is "".
func wordsOf(line string) []string {
	line = strings.TrimSuffix(line, lineEnd)
	if quoted, isPowerShell := strings.CutPrefix(line, "& "); isPowerShell {
		line = strings.ReplaceAll(quoted, "''", `'\''`)
	}
	words, err := shellquote.Split(line)
	if err != nil || len(words) == 0 {
		return []string{""}
	}
	return words
}
