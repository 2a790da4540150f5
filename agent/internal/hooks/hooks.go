// Package hooks puts snagwatch's hooks into the agents' own settings, takes them out again, and says whether they fire.
//
// The settings are someone else's. A [Change] is worked out first, so that it can be shown, and touches only our own
// entries. What the file was without them is kept beside it: it may hold secrets, which the state folder must not.
package hooks

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/renameio/v2/maybe"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics"
)

const (
	// copySuffix ends the name of a saved copy, so that no agent loads it.
	copySuffix = ".before-snagwatch"
	// maxFileBytes is far more than any settings.
	maxFileBytes = 4 << 20
)

// Folder returns the folder of events in a state folder. Without the one there is not the other.
func Folder(stateDir string) diagnostics.HookFolder {
	if stateDir == "" {
		return ""
	}
	return diagnostics.HookFolder(filepath.Join(stateDir, "hooks"))
}

// HomeOnly returns an environment without the variables that move snagwatch's files. An agent need not have them.
func HomeOnly(getenv func(string) string) func(string) string {
	return func(name string) string {
		if strings.HasPrefix(name, "XDG_") {
			return ""
		}
		return getenv(name)
	}
}

// UsualStateDir returns the state folder that a hook finds without being told, or "".
func UsualStateDir(getenv func(string) string) string {
	dir, _ := config.StateDir(HomeOnly(getenv))
	return dir
}

// Agent is one agent's settings.
type Agent struct {
	Name string
	// File holds its hooks, and need not exist.
	File string
	// Present says that the folder of its settings exists.
	Present bool
	// Advice says what the person must do before new hooks run.
	Advice string

	editor editor
}

// Agents returns those that have hooks, in alphabetical order. If home is empty, it is the environment's, and the
// agents' own location variables count.
func Agents(home string, getenv func(string) string) (all []Agent) {
	locations := func(string) string { return "" }
	if home == "" {
		home, locations = config.Home(getenv), getenv
	}
	if home == "" {
		return nil
	}
	for _, name := range diagnostics.Agents() {
		setup, ok := diagnostics.HookSetupOf(name)
		if !ok {
			continue
		}
		folder, _ := config.AbsPath(setup.Folder(home, locations), getenv) // it is not empty
		_, missing := os.Stat(folder)
		all = append(all, Agent{name, filepath.Join(folder, setup.File), missing == nil, setup.Advice, editorOf(setup)})
	}
	return all
}

// Change is an edit of an agent's file that has not been made yet.
type Change struct {
	Agent
	// before and after are nil for no file. saved is what the copy is to hold, or nil for no copy.
	before, after, saved []byte
}

// Install returns the change after which the agent runs the command, and no other hook of ours.
func (a Agent) Install(command Command) (Change, error) {
	if i := slices.IndexFunc(command, func(word string) bool {
		return !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl)
	}); i >= 0 {
		return Change{}, fmt.Errorf("%q holds a control character or is not UTF-8, so no hook can be given it; change it", command[i])
	}
	c, err := a.Remove()
	if err != nil {
		return c, err
	}
	c.saved = c.after
	c.after, err = a.editor.with(c.before, command)
	return c, a.explain(err)
}

// Remove returns the change after which the agent has no hook of ours. If nothing else in the file has changed since
// the copy was saved, that comes back byte for byte.
func (a Agent) Remove() (c Change, err error) {
	c.Agent = a
	if c.before, err = readFile(a.File); err != nil {
		return c, err
	}
	if c.after, err = a.editor.without(c.before); err != nil || c.IsEmpty() {
		return c, a.explain(err)
	}
	if saved, _ := readFile(a.Copy()); saved != nil {
		installed, _ := a.editor.with(saved, Command{""})
		if again, err := a.editor.without(installed); err == nil && installed != nil && same(again, c.after) {
			c.after = saved
		} else {
			c.saved = saved
		}
	}
	return c, nil
}

func (a Agent) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s is left as it is: %w", a.File, err)
}

// Copy returns the path of the saved copy, which need not exist.
func (a Agent) Copy() string { return a.File + copySuffix }

func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// readFile returns nil only for a file that does not exist.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is not a file of at most %d MiB, so it is left as it is", path, maxFileBytes>>20)
	}
	return os.ReadFile(path)
}

// IsEmpty reports whether the file is already as it should be.
func (c Change) IsEmpty() bool { return same(c.before, c.after) }

// HasCopy reports whether there is a saved copy once the change is made.
func (c Change) HasCopy() bool { return c.saved != nil }

// Diff returns the change as a unified diff, which is not redacted.
func (c Change) Diff() string {
	name := func(text []byte) string {
		if text == nil {
			return "/dev/null"
		}
		return c.File
	}
	return udiff.Unified(name(c.before), name(c.after), string(c.before), string(c.after))
}

// Apply makes the change at one stroke, through any link and with the file's own mode. It refuses a file that is
// read-only, or that has changed since it was read.
func (c Change) Apply() error {
	if c.IsEmpty() {
		return nil
	}
	now, err := readFile(c.File)
	if err != nil {
		return err
	}
	if !same(now, c.before) {
		return c.explain(errors.New("it has changed since it was read; run the command again"))
	}
	target, err := filepath.EvalSymlinks(c.File)
	if _, missing := os.Lstat(c.File); missing != nil {
		target, err = c.File, os.MkdirAll(filepath.Dir(c.File), 0o700)
	} else if err != nil {
		err = errors.New("it is a link that leads nowhere; mend or delete that first")
	}
	if info, missing := os.Stat(target); missing == nil && info.Mode().Perm()&0o200 == 0 {
		err = errors.New("it is read-only; make it writable, or make the change that is shown where it comes from")
	}
	if err == nil && c.saved != nil {
		err = maybe.WriteFile(c.Copy(), c.saved, 0o600)
	}
	if err == nil {
		err = c.write(target)
	}
	if err == nil && c.saved == nil {
		_ = os.Remove(c.Copy()) // there may be none
	}
	return c.explain(err)
}

func (c Change) write(target string) error {
	if c.after == nil {
		return errors.Join(os.Remove(target), os.RemoveAll(c.File)) // which may be a link to it
	}
	return maybe.WriteFile(target, c.after, 0o600) // a file that exists keeps its mode
}
