package hooks

// Our hooks in the text of an agent's file. An absent file is nil.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/snagwatch/snagwatch/diagnostics"
)

// editor changes one kind of file.
type editor interface {
	// with returns the text with just these hooks of ours, and without returns it with none.
	with(text []byte, command Command) ([]byte, error)
	without(text []byte) ([]byte, error)
	// command returns the words that our hooks run, or nil if there are none.
	command(text []byte) ([]string, error)
}

func editorOf(setup diagnostics.HookSetup) editor {
	if setup.Plugin != "" {
		return plugin(setup.Plugin)
	}
	return settings(setup)
}

// plugin is the text of a file that is wholly ours. Its first line tells it from a person's.
type plugin string

const placeholder = "COMMAND"

func (p plugin) with(text []byte, command Command) ([]byte, error) {
	_, err := p.command(text)
	words, _ := json.Marshal(command) // they are strings
	return []byte(strings.Replace(string(p), placeholder, string(words), 1)), err
}

func (p plugin) without(text []byte) ([]byte, error) {
	_, err := p.command(text)
	return nil, err
}

func (p plugin) command(text []byte) ([]string, error) {
	if text == nil {
		return nil, nil
	}
	first, _, _ := strings.Cut(string(p), "\n")
	if !bytes.Contains(text, []byte(strings.TrimSpace(first))) {
		return nil, errors.New("snagwatch did not write it; move it away first")
	}
	words := []string{""}
	head, _, _ := strings.Cut(string(p), placeholder)
	if _, list, found := bytes.Cut(text, []byte(head[strings.LastIndexByte(head, '\n')+1:])); found {
		_ = json.NewDecoder(bytes.NewReader(list)).Decode(&words) // after an edit by hand, the program is unknown
	}
	return words, nil
}

// settings edits the object "hooks" of a JSON file, which holds a list for each event.
type settings diagnostics.HookSetup

const byteOrderMark = "\ufeff"

// parse takes a byte order mark, and a last comment with no line end, for white space.
func parse(text []byte) (document, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return document{}, errors.New("it is not UTF-8 text, which the agent needs too; save it as that")
	}
	plain := slices.Concat(text, []byte("\n"))
	if bytes.HasPrefix(plain, []byte(byteOrderMark)) {
		copy(plain, strings.Repeat(" ", len(byteOrderMark)))
	}
	root, err := hujson.Parse(plain)
	if err != nil {
		return document{}, fmt.Errorf("it is not valid JSON (%s); correct it first", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return document{}, errors.New("it holds no JSON object; correct it first")
	}
	return document{text, &root}, nil
}

func blank(text []byte) bool {
	return len(bytes.TrimSpace(bytes.TrimPrefix(text, []byte(byteOrderMark)))) == 0
}

// repeat applies an edit to a text until that returns nil.
func repeat(text []byte, edit func(document) ([]byte, error)) ([]byte, error) {
	for {
		d, err := parse(text)
		if err != nil {
			return nil, err
		}
		next, err := edit(d)
		if next == nil || err != nil {
			return text, err
		}
		text = next
	}
}

// step leads from a list or object to one of its items.
type step struct {
	container *hujson.Value
	index     int
}

// hook is one of ours in a file.
type hook struct {
	event string
	// command is its string, and path leads to it from the root.
	command *hujson.Value
	path    []step
}

func (h hook) line() string { return h.command.Value.(hujson.Literal).String() }

// ours finds our hooks, in an event's list or in a group in there.
func (d document) ours() (found []hook) {
	var search func(v *hujson.Value, event string, path []step)
	search = func(v *hujson.Value, event string, path []step) {
		for i, it := range items(v) {
			literal, isLiteral := it.value.Value.(hujson.Literal)
			switch here := append(slices.Clone(path), step{v, i}); {
			case len(path) == 0 && it.name != "hooks":
			case len(path) == 1:
				search(it.value, it.name, here)
			case !isLiteral:
				search(it.value, event, here)
			case len(path) > 2 && it.name != "" && literal.Kind() == '"' && strings.HasSuffix(literal.String(), lineEnd):
				found = append(found, hook{event, it.value, path})
				return
			}
		}
	}
	search(d.root, "", nil)
	return found
}

// drop removes a hook, with the group, list and object that it would leave empty. A comment keeps them.
func (d document) drop(h hook) []byte {
	path := h.path
	for len(path) > 1 {
		container := path[len(path)-1].container
		isGroup := len(path) > 2 && container.Value.Kind() == '{' // whose other members only say when its hooks run
		if len(items(container)) > 1 && !isGroup || hasComments(container) {
			break
		}
		path = path[:len(path)-1]
	}
	last := path[len(path)-1]
	return d.remove(last.container, last.index)
}

// with changes a hook that is there in its place, and adds a new one last. Codex trusts a hook by its position.
func (s settings) with(text []byte, command Command) ([]byte, error) {
	if blank(text) {
		text = []byte(cmp.Or(s.Empty, "{}\n"))
	}
	line := command.line(s.PowerShell)
	return repeat(text, func(d document) ([]byte, error) {
		missing := slices.Clone(s.Events)
		for _, h := range d.ours() {
			i := slices.Index(missing, h.event)
			switch {
			case i < 0:
				return d.drop(h), nil
			case h.line() != line:
				return d.splice(h.command.StartOffset, h.command.EndOffset, string(hujson.String(line))), nil
			}
			missing = slices.Delete(missing, i, i+1)
		}
		if len(missing) == 0 {
			return nil, nil
		}
		return d.addHook(missing[0], fmt.Sprintf(s.Entry, []byte(hujson.String(line))))
	})
}

// addHook adds an event's entry, or else the first thing that is missing on the way to it.
func (d document) addHook(event, entry string) ([]byte, error) {
	events := member(d.root, "hooks")
	if events == nil {
		return d.add(d.root, `"hooks": {}`), nil
	}
	if events.Value.Kind() != '{' {
		return nil, errors.New(`its "hooks" is not an object; correct it first`)
	}
	list := member(events, event)
	if list == nil {
		return d.add(events, fmt.Sprintf("%q: []", event)), nil
	}
	if list.Value.Kind() != '[' {
		return nil, fmt.Errorf(`its "hooks" has a %q that is not a list; correct it first`, event)
	}
	return d.add(list, entry), nil
}

// without returns nil if no more is left than a file that we had started.
func (s settings) without(text []byte) ([]byte, error) {
	if blank(text) {
		return text, nil
	}
	left, err := repeat(text, func(d document) ([]byte, error) {
		if ours := d.ours(); len(ours) > 0 {
			return d.drop(ours[0]), nil
		}
		return nil, nil
	})
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	if len(left) < len(text) && squeezed(string(left)) == squeezed(cmp.Or(s.Empty, "{}")) {
		return nil, err
	}
	return left, err
}

func (s settings) command(text []byte) ([]string, error) {
	if blank(text) {
		return nil, nil
	}
	d, err := parse(text)
	if err != nil {
		return nil, err
	}
	if ours := d.ours(); len(ours) > 0 {
		return wordsOf(ours[0].line()), nil
	}
	return nil, nil
}
