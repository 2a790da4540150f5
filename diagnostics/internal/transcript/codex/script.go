package codex

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// script is what can be told of a code-mode call without running it. Such a call is JavaScript that reaches the real
// tools as tools.NAME(...), so it is named after those.
type script struct {
	tools, commands, patches []string
	tasks                    []transcript.Task
	// target is the first path or question. Types says that it sends input to a process, and sleeps that it has a timer.
	target        string
	types, sleeps bool
}

func describeScript(source string) call {
	s := scanScript(source)
	c := call{Tool: transcript.Tool{Name: "exec", Arguments: source, Target: s.target}, tasks: s.tasks, commands: s.commands}
	shells := 0
	for i, name := range s.tools {
		class := classes[name]
		if name == "write_stdin" && s.types {
			class = transcript.Other
		}
		if class == transcript.Shell {
			shells++
		}
		if i == 0 || slices.Index(weight, class) > slices.Index(weight, c.Class) {
			c.Name, c.Class = name, class
		}
		c.computed = c.computed || class == transcript.Other || class == transcript.Edit || name == "write_stdin"
	}
	c.computed = c.computed || shells > len(s.commands)
	switch {
	case len(s.tools) == 0 && s.sleeps:
		c.Class = transcript.Poll
	case c.Class == transcript.Edit:
		c.edits(strings.Join(s.patches, "\n"))
	case c.Class == transcript.Shell:
		c.Target = strings.Join(s.commands, "; ")
	}
	if c.Target == "" && (c.Class == transcript.Shell || len(s.tools) == 0) {
		c.Target = source
	}
	return c
}

// weight orders the classes. A script that uses several tools counts as the last.
var weight = []transcript.Class{
	transcript.Bookkeeping, transcript.Poll, transcript.Other, transcript.FindName, transcript.FindText, transcript.Read,
	transcript.Shell, transcript.Delegate, transcript.Edit, transcript.Ask,
}

func scanScript(source string) (s script) {
	var second, first token // the two tokens before this one
	for t := range tokens(source) {
		switch {
		case first == token{text: "."} && second == token{text: "tools"}, t.quoted && first == token{text: "["} && second == token{text: "tools"}:
			s.tools = append(s.tools, strings.TrimPrefix(t.text, "multi_agent_v1__"))
		case t.quoted && strings.Contains(t.text, "*** ") && strings.Contains(t.text, " File: "):
			s.patches = append(s.patches, t.text)
			fallthrough
		case t.quoted:
			if first == (token{text: ":"}) {
				s.property(second.text, t.text)
			}
		case t.text == "setTimeout":
			s.sleeps = true
		}
		second, first = first, t
	}
	if !slices.Contains(s.tools, "update_plan") {
		s.tasks = nil
	}
	return s
}

func (s *script) property(name, value string) {
	switch name {
	case "cmd", "command":
		s.commands = append(s.commands, value)
	case "chars":
		s.types = s.types || value != ""
	case "step":
		s.tasks = append(s.tasks, transcript.Task{Text: value})
	case "status":
		if len(s.tasks) > 0 {
			s.tasks[len(s.tasks)-1].Done = value == "completed"
		}
	case "path", "file_path", "question", "message":
		if s.target == "" {
			s.target = value
		}
	}
}

// token is a word, one mark, or the value of a string.
type token struct {
	text   string
	quoted bool
}

// tokens splits JavaScript just well enough to keep code apart from strings and comments. It knows no regular
// expressions, so a quote within one hides the rest of its line.
func tokens(source string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for rest := source; ; {
			rest = strings.TrimLeft(rest, " \t\r\n")
			var t token
			switch {
			case rest == "":
				return
			case strings.HasPrefix(rest, "//"):
				_, rest, _ = strings.Cut(rest, "\n")
				continue
			case strings.HasPrefix(rest, "/*"):
				_, rest, _ = strings.Cut(rest, "*/")
				continue
			case rest[0] == '"' || rest[0] == '\'' || rest[0] == '`':
				t.quoted = true
				t.text, rest = cutString(rest)
			default:
				end := 1
				for isWordByte(rest[0]) && end < len(rest) && isWordByte(rest[end]) {
					end++
				}
				t.text, rest = rest[:end], rest[end:]
			}
			if !yield(t) {
				return
			}
		}
	}
}

func isWordByte(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '_' || c == '$'
}

// cutString returns the value of the string that opens source, and what follows it.
func cutString(source string) (value, rest string) {
	stops := source[:1] + "\\\n"
	if source[0] == '`' {
		stops = "`\\"
	}
	var text strings.Builder
	for rest = source[1:]; ; {
		i := strings.IndexAny(rest, stops)
		if i < 0 {
			return text.String() + rest, ""
		}
		text.WriteString(rest[:i])
		if rest[i] != '\\' {
			return text.String(), rest[i+1:]
		}
		if char, _, tail, err := strconv.UnquoteChar(rest[i:], 0); err == nil {
			text.WriteRune(char)
			rest = tail
		} else { // an escaped quote, or the like, stands for itself
			end := min(i+2, len(rest))
			text.WriteString(rest[i+1 : end])
			rest = rest[end:]
		}
	}
}
