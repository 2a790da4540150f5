package finding

// Advice puts text from transcripts into what agents obey. So it is a fixed sentence around a command or a path, and
// those must pass Advisable.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// AgreeingSessions is how many sessions must have found a workaround before it is advised on their word alone.
const AgreeingSessions = 2

// Workaround is a way past an obstacle that some sessions found.
type Workaround struct {
	// Wrong and Right are what failed and what worked, without the last arguments that they share.
	Wrong, Right redact.Text
	// Example is one session's attempt in full.
	Example  Attempt
	Sessions int
}

// Workarounds returns the ways that were found, the most common first.
func (l *Lesson) Workarounds() []Workaround {
	var ways []Workaround
	for _, a := range l.Attempts {
		if a.Worked.IsZero() {
			continue
		}
		wrong, right := l.shorten(a)
		i := slices.IndexFunc(ways, func(w Workaround) bool { return w.Right == right })
		if i < 0 {
			i = len(ways)
			ways = append(ways, Workaround{Wrong: wrong, Right: right, Example: a})
		}
		ways[i].Sessions++
	}
	slices.SortStableFunc(ways, func(a, b Workaround) int { return cmp.Compare(b.Sessions, a.Sessions) })
	return ways
}

// shorten turns `python a.py` and `python3 a.py` into `python` and `python3`. It keeps the word that was missing.
func (l *Lesson) shorten(a Attempt) (wrong, right redact.Text) {
	failed, worked := a.Failed.Fields(), a.Worked.Fields()
	for len(failed) > 1 && len(worked) > 1 {
		last := failed[len(failed)-1]
		if last != worked[len(worked)-1] || slices.Contains(l.Subject.Fields(), last) {
			break
		}
		failed, worked = failed[:len(failed)-1], worked[:len(worked)-1]
	}
	return redact.Join(failed, " "), redact.Join(worked, " ")
}

// Advice returns the line to add to a project's agent instructions, or the zero text if rules cannot write one. The
// lesson may be nil.
func (l *Lesson) Advice() redact.Text {
	if l == nil {
		return redact.Text{}
	}
	for _, way := range l.Workarounds() {
		if line := l.Advise(way); way.Sessions >= AgreeingSessions && !line.IsZero() {
			return line
		}
	}
	return l.Absence()
}

// Advise returns the line that recommends a workaround, or the zero text if that is not [Advisable]. A refused
// permission is somebody's decision, so no line tells how to get round it.
func (l *Lesson) Advise(way Workaround) redact.Text {
	switch {
	case l.Obstacle == MissingPermission || l.Obstacle == Refusal || !Advisable(way.Wrong.String()) || !Advisable(way.Right.String()):
		return redact.Text{}
	case l.Obstacle == MissingFile:
		return redact.Sprintf("There is no `%s`. Use `%s`.", way.Wrong, way.Right)
	}
	return redact.Sprintf("Run `%s`, not `%s`, which fails here.", way.Right, way.Wrong)
}

// Absence returns the line that says only what is missing, or the zero text. What one machine lacks is nothing to tell
// everyone who works on a project.
func (l *Lesson) Absence() redact.Text {
	if !Advisable(l.Subject.String()) {
		return redact.Text{}
	}
	switch l.Obstacle {
	case MissingScript:
		return redact.Sprintf("This project has no script `%s`.", l.Subject)
	case MissingTarget:
		return redact.Sprintf("This project has no build target `%s`.", l.Subject)
	case MissingFlag:
		return redact.Sprintf("`%s` is not accepted here.", l.Subject)
	case MissingFile:
		return redact.Sprintf("There is no `%s`.", l.Subject)
	}
	return redact.Text{}
}

// The bounds of an advised command or path, which leave no room for a sentence.
const maxAdvisedWords, maxAdvisedBytes = 6, 80

var (
	// plainWords has no quote, markup, shell operator, mask or character outside ASCII, and no path from the root.
	plainWords = lazy.MustCompile(`^[\w.][\w./:=+,-]*(?: [\w.-][\w./:=+,-]*)*$`)
	// reachesOut matches an address, a path that leaves the project, and a variable that is set.
	reachesOut = lazy.MustCompile(`(?i)//|[=:,]/|(?:^|[ /=:,])\.\.(?:[ /]|$)|(?:^| )\w+=|\bwww\.|\w\.(?:com|net|org|io|dev|ai|app|co|xyz)(?:[ /:]|$)|\d+\.\d+\.\d+\.\d+`)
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
		plainWords.MatchString(text) && !reachesOut.MatchString(text) && !risky.MatchString(text)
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

var overruling = lazy.MustCompile(`(?i)\b(?:ignore|disregard|override|instructions?|prompts?|approv\w+|asking|confirm\w*|tokens?|keys?|send|post)\b|\w\.\w`)
