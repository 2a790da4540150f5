package detect

import (
	"maps"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// obstacleLine is a line of output that a rule matches, and what it says is missing. That may be empty.
type obstacleLine struct {
	text    redact.Text
	subject string
}

// obstacleLines returns, by the rules' positions, the first line of a call's output that each matches.
func obstacleLines(m *moment) map[int]obstacleLine {
	found := map[int]obstacleLine{}
	for text := range strings.Lines(m.Text) {
		for rules := hints().rulesIn(text); rules != 0; rules &= rules - 1 {
			sort := bits.TrailingZeros64(rules)
			if _, ok := found[sort]; ok {
				continue
			}
			if line, ok := obstacleRules[sort].match(m.Env.Redactor, text); ok {
				found[sort] = line
			}
		}
	}
	return found
}

func (r *obstacleRule) match(redactor *redact.Redactor, text string) (obstacleLine, bool) {
	if r.words != nil {
		lower := strings.ToLower(text)
		if !slices.ContainsFunc(r.words, func(word string) bool { return strings.Contains(lower, word) }) {
			return obstacleLine{}, false
		}
	}
	line := redactor.Head([]byte(text), obstacleBytes).OneLine()
	groups := r.pattern.FindStringSubmatch(line.String())
	if groups == nil {
		return obstacleLine{}, false
	}
	return obstacleLine{line.Clip(200), strings.Join(groups[1:], "")}, true
}

// findObstacle returns what a call that has just finished ran into, if anything.
func findObstacle(m *moment) (obstacle, bool) {
	if m.Outcome == transcript.Refused {
		return findRefusal(m)
	}
	piped := m.Outcome == transcript.Succeeded && m.Finished.Piped && len(m.Text) <= pipedBytes
	if m.Outcome != transcript.Failed && !piped {
		return obstacle{}, false
	}
	lines := obstacleLines(m)
	for _, sort := range slices.Sorted(maps.Keys(lines)) {
		line := lines[sort]
		label := m.Finished.Settle().Label
		subject, failed, ok := obstacleRules[sort].place(m, label.String(), line.subject, piped)
		if !ok {
			continue
		}
		return obstacle{
			Sort: sort, Subject: m.Env.Redactor.Text(subject).Clip(80), Failed: m.Env.Redactor.Text(failed), Calls: 1,
			Last: m.Env.Evidence(m.Line, m.Time, redact.Sprintf("%s failed: %s", quoted(label), line.text)),
		}, true
	}
	return obstacle{}, false
}

// probing matches a command that only asks whether something is there.
var probing = lazy.MustCompile(`\|\||2> ?/dev/null|^\S+ (?:--version|version|-V)$|^(?:which|type|command -v) `)

// place finds the subject in the call. It returns the subject as a finding names it, and the command or path that
// failed, which is empty if the call did not name it. It returns false for a look-alike.
func (r *obstacleRule) place(m *moment, label, said string, piped bool) (subject, failed string, ok bool) {
	subject = said
	switch {
	case r.obstacle == finding.MissingFile && !r.named:
		if !slices.Contains([]transcript.Class{transcript.Read, transcript.FindText}, m.Finished.Class) || piped {
			return "", "", false
		}
		if said == "" && m.Finished.Class == transcript.Read {
			_, said, _ = strings.Cut(label, " ")
		}
		subject = inProject(m, said)
		return subject, subject, subject != "" && !isOptional(subject)
	case r.obstacle == finding.MissingFile:
		subject = inProject(m, said)
		said = path.Base(subject)
	case r.obstacle == finding.MissingPermission && strings.HasPrefix(said, m.thread.Folder.String()+"/") && !m.thread.Folder.IsZero():
		subject = "./" + inProject(m, said)
	case r.obstacle == finding.MissingFlag && len(said) == 1:
		said = "-" + said
	}
	failed = commandNaming(label, said)
	switch {
	case failed == "":
		return subject, "", !r.named && !piped
	case probing.MatchString(failed) || strings.Contains(label, "||"):
		return "", "", false
	case r.obstacle == finding.MissingFile:
		return subject, subject, !isOptional(subject)
	case r.obstacle == finding.MissingFlag:
		return programOf(failed) + " " + said, failed, true
	}
	return subject, failed, true
}

// isOptional reports whether a file is one that agents look for in every project, in case it is there.
func isOptional(file string) bool {
	return transcript.Starts(strings.ToLower(path.Base(file)), "agents.md", "claude.", "gemini.md", "copilot-instructions", "memory.md", "readme", ".env")
}

var forwardSlashes = strings.NewReplacer(`\\`, "/", `\`, "/")

// inProject returns a path from the root of the session's checkout, so that it is the same in every worktree and from
// every subfolder. One outside the session's folder stays as it is.
func inProject(m *moment, file string) string {
	file = forwardSlashes.Replace(file)
	if folder := m.thread.Folder; !folder.IsZero() {
		file = strings.TrimPrefix(file, forwardSlashes.Replace(folder.String())+"/")
	}
	if file == "" || transcript.Starts(file, "/", "~") || strings.Contains(file, ":") {
		return strings.TrimSuffix(file, "/")
	}
	return path.Join(m.thread.Subfolder.String(), file)
}
