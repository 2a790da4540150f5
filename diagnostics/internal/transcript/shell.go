package transcript

import (
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxSeenThrough bounds the commands that are looked into. A longer one is a script.
const maxSeenThrough = 1000

var shellClasses = map[string]Class{
	"cat": Read, "head": Read, "tail": Read, "nl": Read, "bat": Read, "sed": Read, "get-content": Read,
	"find": FindName, "fd": FindName, "ls": FindName, "tree": FindName, "get-childitem": FindName,
	"rg": FindText, "grep": FindText, "egrep": FindText, "ag": FindText, "git grep": FindText, "select-string": FindText,
	// Commands that ask how something else is getting on.
	"ps": Poll, "pgrep": Poll, "jobs": Poll, "wait": Poll, "squeue": Poll, "git status": Poll, "gh run": Poll,
	"docker ps": Poll, "docker logs": Poll, "kubectl get": Poll, "kubectl logs": Poll, "kubectl rollout": Poll,
	"systemctl status": Poll, "systemctl is-active": Poll, "tmux capture-pane": Poll,
	"docker compose ps": Poll, "docker compose logs": Poll, "docker-compose ps": Poll, "docker-compose logs": Poll,
	"docker inspect": Poll, "kubectl describe": Poll, "journalctl": Poll, "nvidia-smi": Poll, "get-process": Poll,
}

// waitHints spare the pattern for waits nearly all commands.
var waitHints = []string{"leep", "gh pr", "timeout /"}

var (
	leadingChdir = lazy.MustCompile(`^cd\s+\S+\s*(?:&&|;)\s*`)
	waits        = lazy.MustCompile(`(?i)(?:^|[;&|\s("'/])(?:(?:start-)?sleep\s+[-\d$]|time\.sleep\(|timeout /t |gh pr (?:checks|status|view))`)
)

// Plain returns the tool as what it really does: agents read, search and wait through the shell too. The Target of a
// command that reads or edits becomes its file.
func (t Tool) Plain() Tool {
	if t.Class != Shell || len(t.Target) > maxSeenThrough {
		return t
	}
	command := strings.TrimSpace(t.Target)
	if strings.HasPrefix(command, "cd ") {
		command = command[len(leadingChdir.FindString(command)):]
	}
	if slices.ContainsFunc(waitHints, func(hint string) bool { return strings.Contains(command, hint) }) && waits.MatchString(command) {
		t.Class = Poll
		return t
	}
	first, _, _ := strings.Cut(command, " | ")
	if strings.Contains(first, "\n") || strings.Contains(first, ";") || strings.Contains(first, "&&") {
		return t
	}
	words := slices.AppendSeq(make([]string, 0, 16), strings.FieldsSeq(first))
	if len(words) == 0 {
		return t
	}
	program := strings.ToLower(path.Base(words[0]))
	class := classOf(program, words[1:])
	file := strings.Trim(words[len(words)-1], `'"`)
	switch {
	case program == "sed" && slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-i") }):
		t.Class, t.Target = Edit, file
	case class == Other || class == Read && (len(words) < 2 || strings.Contains(first, ">")):
	case program == "tail" && (strings.HasSuffix(file, ".log") || strings.HasSuffix(file, ".output")):
		t.Class = Poll
	case class == Read:
		t.Class, t.Target, t.Range = Read, file, strings.Replace(command, file, "", 1)
	case program == "rg" && slices.Contains(words, "--files"):
		t.Class = FindName
	default:
		t.Class = class
	}
	return t
}

// classOf looks up a program with none, one or two of its subcommands.
func classOf(program string, arguments []string) Class {
	if program == "git" && len(arguments) > 2 && arguments[0] == "-C" {
		arguments = arguments[2:]
	}
	for _, word := range arguments[:min(len(arguments), 2)] {
		if shellClasses[program] != Other {
			break
		}
		program += " " + word
	}
	return shellClasses[program]
}
