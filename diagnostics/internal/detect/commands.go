package detect

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

var (
	commandEnd = lazy.MustCompile(`&&|\|\||;`)
	// outputHandling matches a command's pipes and the joining of its streams.
	outputHandling = lazy.MustCompile(` ?(?:\|.*| 2>&1)`)
)

// commandsOf splits a line into its commands, without what only handles their output. It does not read quotes.
func commandsOf(line string) (commands []string) {
	for _, command := range commandEnd.Split(line, -1) {
		command = strings.TrimSpace(outputHandling.ReplaceAllString(command, ""))
		if command != "" && !strings.HasPrefix(command, "cd ") {
			commands = append(commands, command)
		}
	}
	return commands
}

// commandNaming returns the first of a line's commands that has this word, alone or at the end of a path, or else "".
func commandNaming(line, word string) string {
	for _, command := range commandsOf(line) {
		for field := range strings.FieldsSeq(command) {
			field, _, _ = strings.Cut(strings.Trim(field, `'"`), "=")
			if field == word || strings.HasSuffix(field, "/"+word) || strings.HasSuffix(field, `\`+word) {
				return command
			}
		}
	}
	return ""
}

// programOf returns the name of the program that a command runs.
func programOf(command string) string {
	for field := range strings.FieldsSeq(command) {
		if !strings.Contains(field, "=") {
			return path.Base(field)
		}
	}
	return ""
}

// termsOf returns the words and numbers in a command that tell what it is for.
func termsOf(command string) []string {
	terms := strings.FieldsFunc(strings.ToLower(command), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.DeleteFunc(terms, func(term string) bool { return term == "run" || term == "exec" })
}
