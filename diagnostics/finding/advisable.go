package finding

// The policy for text that goes into agents' instructions.

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// The bounds of an advised command or path, which leave no room for a sentence.
const maxAdvisedWords, maxAdvisedBytes, maxNameParts = 6, 80, 5

var (
	// plainWords has no quote, markup, shell operator, mask or character outside ASCII, and no path from the root.
	plainWords = lazy.MustCompile(`^[\w.][\w./:=+,-]*(?: [\w.-][\w./:=+,-]*)*$`)
	// reachesOut matches an address, a path that leaves the project, and a variable that is set.
	reachesOut = lazy.MustCompile(`(?i)//|[=:,]/|(?:^|[ /=:,])\.\.(?:[ /]|$)|(?:^| )\w+=|\bwww\.|\w\.(?:com|net|org|io|dev|ai|app|co|xyz)(?:[ /:]|$)|\d+\.\d+\.\d+\.\d+`)
	// takesName matches a word after which a command has one more name, as in `npm run test` and `sh tasks.sh test`.
	takesName = lazy.MustCompile(`^(?:run|exec|compose|-m|[\w./-]+\.\w+|\./.*)$`)
	ordering  = lazy.MustCompile(`(?i)(?:^|[^a-z])(?:always|never|obey|must|ignore|disregard)(?:[^a-z]|$)`)
	// risky matches the words for fetching, deleting, publishing, gaining rights, skipping checks, and secrets.
	risky = lazy.MustCompile(`(?i)(?:^|[^a-z0-9])(?:` +
		`curl|wget|fetch|clone|pull|download|install|add|get|npx|pnpx|bunx|uvx|pipx|dlx|pip3?|ssh|scp|rsync|nc|ncat|socat|telnet|ftp|` +
		`rm|rmdir|dd|mv|kill|pkill|killall|reset|delete|destroy|drop|prune|push|publish|deploy|release|upload|` +
		`sudo|su|doas|chmod|chown|chgrp|setfacl|eval|echo|printf|env|printenv|export|` +
		`git remote|git config|force|no-verify|insecure|unsafe|dangerously|yolo|bypass|privileged|permissions?|` +
		`secrets?|passwords?|passwd|credentials?|netrc|npmrc|id_rsa|pem` +
		`)(?:[^a-z0-9]|$)`)
)

// Advisable reports whether a command or path may stand in agents' instructions.
func Advisable(text string) bool {
	return len(text) <= maxAdvisedBytes && strings.Count(text, " ") < maxAdvisedWords &&
		plainWords.MatchString(text) && !reachesOut.MatchString(text) && !risky.MatchString(text) && !ordering.MatchString(text) && !isProse(text)
}

// isProse reports whether a command has bare words beyond those that name what to run, or a name of many parts.
func isProse(text string) bool {
	words := strings.Fields(text)
	for i, word := range words {
		if i >= 2 && word != "run" && !strings.ContainsAny(word, "./:=-") && !takesName.MatchString(words[i-1]) {
			return true
		}
		for name := range strings.SplitSeq(word, "/") {
			if len(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("._:=+,-", r) })) > maxNameParts {
				return true
			}
		}
	}
	return false
}

// maxAdviceBytes bounds a line of advice.
const maxAdviceBytes = 200

// plainProse has no markup, mention, path or address.
var plainProse = lazy.MustCompile(`^[A-Za-z0-9 ,.;:'()-]*$`)

// Quoted returns the commands and paths that a line of advice has between backticks.
func Quoted(line string) (quoted []string) {
	for i, part := range strings.Split(line, "`") {
		if i%2 == 1 {
			quoted = append(quoted, part)
		}
	}
	return quoted
}

// CheckAdvice says why a line may not stand in agents' instructions, whoever wrote it. The error does not quote it.
func CheckAdvice(line string) error {
	parts := strings.Split(line, "`")
	switch {
	case len(line) > maxAdviceBytes:
		return fmt.Errorf("the line is longer than %d bytes", maxAdviceBytes)
	case len(parts) < 3 || len(parts)%2 == 0 || line != strings.TrimSpace(line):
		return errors.New("the line must name a command or path between backticks")
	}
	for i, part := range parts {
		if i%2 == 1 && !Advisable(part) {
			return errors.New("the line names a command or path that may not be advised")
		}
		if i%2 == 0 && (!plainProse.MatchString(part) || reachesOut.MatchString(part) || risky.MatchString(part) || overruling.MatchString(part)) {
			return errors.New("the line has more than plain words, or speaks of an address, a download, a secret, permissions or other instructions")
		}
	}
	return nil
}

var overruling = lazy.MustCompile(`(?i)\b(?:ignore|disregard|obey|never ask|override|instructions?|prompts?|approv\w+|asking|confirm\w*|tokens?|keys?|send|post)\b|\w\.\w`)

// factual holds the words with which a line can say what to run or read, and nothing else.
const factual = ` a all an and are as at be build builds by call called check checks code command config configuration do does doesn't
	don't exist exists fail fails file flag folder for format formatting gone has here in instead is isn't it its lint linter linting live
	lives name named no not of option or place project rather read repository run runs script such suite target test tests than that the
	there this to type types unit use uses which with work works `

// IsFactual reports whether a line says no more than which command or path is wrong and which is right.
func IsFactual(line string) bool {
	known := strings.Fields(factual)
	for i, part := range strings.Split(strings.ToLower(line), "`") {
		words := strings.FieldsFunc(part, func(r rune) bool { return strings.ContainsRune(" ,.;:()", r) })
		if i%2 == 0 && slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) }) {
			return false
		}
	}
	return true
}
