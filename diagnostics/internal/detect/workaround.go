package detect

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// searchCalls is how many calls after a failure may be its workaround.
	searchCalls = 6
	// longestStep is the most time that one call is charged. More than that is a wait for a person.
	longestStep = 2 * time.Minute
	// comparedBytes is how much of a call is compared with the one that failed.
	comparedBytes = 1000
)

// search follows the calls after a failure, for one that does the same job and succeeds.
type search struct {
	// Since is when the failure's result came. Calls and Tokens have been spent since, and are not in the cost yet.
	Since  time.Time `json:"since"`
	Calls  int64     `json:"calls,omitempty"`
	Tokens int64     `json:"tokens,omitempty"`
	// Read says that the request which read the failure has been charged.
	Read bool `json:"read,omitempty"`
	// Candidates holds, by call, the commands or paths in flight that are like the one that failed.
	Candidates map[string]redact.Text `json:"candidates,omitempty"`
}

// follow shows a step to the obstacle's search. It returns false if the obstacle has proved to be none, because the
// session made what was missing.
func (o *obstacle) follow(m *moment, failed bool) (stands bool) {
	s := o.Search
	switch {
	case m.Type == transcript.Usage && !s.Read:
		o.Tokens += m.Usage.Input + m.Usage.Output
		s.Read = true
	case m.Type == transcript.Usage:
		s.Tokens += m.Usage.Input + m.Usage.Output
	case m.Type == transcript.CallStart && s.Calls < searchCalls && len(s.Candidates) < searchCalls:
		if like := o.likeFailed(m); like != "" {
			if s.Candidates == nil {
				s.Candidates = map[string]redact.Text{}
			}
			s.Candidates[transcript.SafeID(m.ID)] = m.Env.Redactor.Text(like).Clip(160)
		}
	case m.Finished != nil && m.Finished.Class != transcript.Bookkeeping:
		candidate, ok := s.Candidates[m.Finished.ID]
		delete(s.Candidates, m.Finished.ID)
		if ok && !failed {
			return o.end(candidate, m.Finished.Start.Time)
		}
		s.Calls++
		if s.Calls >= searchCalls {
			o.Search = nil
		}
	}
	return true
}

// end charges the obstacle with all that came before the call that worked.
func (o *obstacle) end(worked redact.Text, started time.Time) (stands bool) {
	s := o.Search
	o.Search = nil
	if worked == o.Failed {
		return !o.rule().named && o.rule().obstacle != finding.MissingFile
	}
	o.Worked = worked
	o.Detours += s.Calls
	o.Tokens += s.Tokens
	o.Lost += min(max(started.Sub(s.Since), 0), time.Duration(s.Calls+1)*longestStep)
	return true
}

// likeFailed returns the command or path in a call that may do the job of the one that failed, or "".
func (o *obstacle) likeFailed(m *moment) string {
	failed := o.Failed.String()
	if o.rule().obstacle == finding.MissingFile {
		return likePath(m, failed)
	}
	if m.Tool.Class != transcript.Shell || failed == "" {
		return ""
	}
	line := m.Env.Redactor.Head([]byte(m.Tool.Target), comparedBytes).OneLine().String()
	for _, command := range commandsOf(line) {
		switch {
		case !o.doesSameJob(failed, command) || strings.Contains(line, "||"):
		case command == failed && strings.HasPrefix(line, "cd "): // it is the folder that differs
			return commandEnd.Split(line, 2)[0] + "&& " + command
		default:
			return command
		}
	}
	return ""
}

// synonyms are names for one job, or endings of one sort of file.
var synonyms = []string{
	" test tests check spec pytest jest vitest ", " lint vet eslint ruff clippy ", " typecheck types tsc mypy ", " fmt format prettier ",
	" build compile ", " doc docs ", " dev serve start ", " yml yaml json toml ", " js jsx mjs cjs ts tsx ", " md rst txt ",
}

func areSynonyms(a, b string) bool {
	return a == b || slices.ContainsFunc(synonyms, func(names string) bool {
		return strings.Contains(names, " "+a+" ") && strings.Contains(names, " "+b+" ")
	})
}

// areAlike holds for synonyms, and for words that differ by a slip of the hand.
func areAlike(a, b string) bool {
	swapped := slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
	return areSynonyms(a, b) || len(a) >= 4 && (swapped || levenshtein.ComputeDistance(a, b) == 1)
}

// doesSameJob holds for a command that keeps the failed one's flags, and has half of its other terms or their like.
func (o *obstacle) doesSameJob(failed, command string) bool {
	class := func(command string) transcript.Class {
		return transcript.Tool{Class: transcript.Shell, Target: command}.Plain().Class
	}
	was, is := termsOf(failed), termsOf(command)
	aside := func(term string) bool {
		return slices.Contains([]string{"install", "add", "help", "list", "version", "which", "echo", "chmod"}, term) && !slices.Contains(was, term)
	}
	if len(was) == 0 || class(command) != class(failed) || slices.ContainsFunc(is, aside) {
		return false
	}
	words, sort := strings.Fields(command), o.rule().obstacle
	_, refused, _ := strings.Cut(o.Subject.String(), " ")
	for _, word := range strings.Fields(failed)[1:] {
		mends := func(other string) bool {
			return areAlike(strings.Join(termsOf(word), ""), strings.Join(termsOf(other), ""))
		}
		switch {
		case word == refused && sort == finding.MissingFlag:
			// To leave it out is another job: it may have been --dry-run.
			if !slices.ContainsFunc(words[1:], mends) {
				return false
			}
			was = slices.DeleteFunc(was, func(term string) bool { return slices.Contains(termsOf(word), term) })
		case strings.HasPrefix(word, "--") && word != "--" && !slices.Contains(words, word):
			return false
		}
	}
	wanted := was[min(1, max(len(was)-1, 0)):] // the program's name counts only if it stands alone
	if sort == finding.MissingScript || sort == finding.MissingTarget {
		wanted = termsOf(o.Subject.String())
	}
	shared := 0
	for _, term := range wanted {
		if slices.ContainsFunc(is, func(other string) bool { return areAlike(term, other) }) {
			shared++
		}
	}
	return shared > 0 && 2*shared >= len(wanted)
}

// likePath returns a path in the call that has the missing file's name in another folder, or its stem in the same.
func likePath(m *moment, missing string) string {
	text := m.Tool.Target
	if m.Tool.Class == transcript.FindText {
		text = m.Tool.Arguments
	} else if m.Tool.Class == transcript.FindName || m.Tool.Plain().Class == transcript.FindName {
		return "" // a search succeeds without finding anything
	}
	words := strings.FieldsFunc(m.Env.Redactor.Head([]byte(text), comparedBytes).String(), func(r rune) bool { return strings.ContainsRune(" \n\"',;", r) })
	for _, word := range words {
		file := inProject(m, word)
		named := path.Base(file) == path.Base(missing) && (file == missing || strings.Contains(path.Base(file), "."))
		renamed := path.Dir(file) == path.Dir(missing) && stemOf(file) == stemOf(missing) && strings.ContainsAny(word, "./") &&
			areSynonyms(strings.TrimPrefix(path.Ext(file), "."), strings.TrimPrefix(path.Ext(missing), "."))
		if (named || renamed) && !strings.ContainsAny(file, "*?") && (file == missing || m.Tool.Class != transcript.Edit) {
			return file
		}
	}
	return ""
}

// stemOf returns a file's name without its extension, case and separators.
func stemOf(file string) string {
	name := strings.TrimPrefix(path.Base(file), ".")
	return strings.Join(termsOf(strings.TrimSuffix(name, path.Ext(name))), "")
}
