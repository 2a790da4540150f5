package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
)

// Class is what a tool does, whatever an agent calls it.
type Class uint8

// The classes of tool. The numbers are stored, so add at the end.
const (
	// Other is any tool that is not known.
	Other Class = iota
	// Shell runs a command.
	Shell
	// Read reads a file.
	Read
	// FindName and FindText search by file name and by content.
	FindName
	FindText
	// Edit writes or changes files.
	Edit
	// Poll waits for, or looks in on, something that is already running.
	Poll
	// Delegate starts a sub-agent.
	Delegate
	// Ask puts a question to a person, so the session waits while it is open.
	Ask
	// Bookkeeping does no work, like a note of intent or a to-do list.
	Bookkeeping
)

// Tool describes a call.
type Tool struct {
	Name  string
	Class Class
	// Target is what a person would name the call by: its command, file or search pattern.
	Target string
	// Arguments is equal for two calls that ask for the same thing. It leaves out what only describes the call.
	Arguments string
	// Range is the part of the file that a Read asks for, in any spelling, or empty for all of it.
	Range string
	// Files are those that an Edit changes, if Target is not the only one.
	Files []string
}

// maxArguments bounds the arguments that are put in order. A call with more is compared as it is written.
const maxArguments = 1000

// Arguments returns a call's arguments without the named fields, for Tool.Arguments.
func Arguments(arguments jsonview.Value, without ...string) string {
	if !arguments.IsObject() {
		return arguments.Raw()
	}
	type argument struct{ key, value string }
	kept, size := make([]argument, 0, 8), 0
	arguments.ForEach(func(key string, value jsonview.Value) bool {
		if !slices.Contains(without, key) {
			kept, size = append(kept, argument{key, value.Peek()}), size+len(`"",`)+len(key)+len(value.Peek())
		}
		return len(kept) <= maxArguments
	})
	if len(kept) > maxArguments {
		return arguments.Raw()
	}
	slices.SortFunc(kept, func(a, b argument) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value, b.value)) })
	var joined strings.Builder
	joined.Grow(size)
	for _, a := range kept {
		for _, part := range [...]string{`"`, a.key, `"`, a.value, ","} {
			joined.WriteString(part)
		}
	}
	return strings.TrimSuffix(joined.String(), ",")
}

// Label names the call: by its command, or else by its tool and target.
func (t Tool) Label() string {
	if t.Class == Shell && t.Target != "" {
		return t.Target
	}
	return t.Name + " " + t.Target
}

// Edited returns the files that the call changes.
func (t Tool) Edited() []string {
	switch {
	case t.Class != Edit:
		return nil
	case len(t.Files) == 0 && t.Target != "":
		return []string{t.Target}
	}
	return t.Files
}

// Todos reads a to-do list whose items have their text under key. It leaves out those that were cancelled.
func Todos(list jsonview.Value, key string) (tasks []Task) {
	for todo := range list.Elements {
		if status := todo.Get("status").Str(); status != "cancelled" {
			tasks = append(tasks, Task{Text: todo.Get(key).Str(), Done: status == "completed"})
		}
	}
	return tasks
}
