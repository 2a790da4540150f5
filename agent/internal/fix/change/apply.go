// Package change turns edits into files and diffs, and holds the policy that a change must meet. It writes nothing: a
// base is one commit's tracked files, and a result is the new text of the files that differ.
//
// An error is worded so that a model can act on it. It may quote a path that the model wrote, so redact it.
package change

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

// maxFileBytes is the size of the largest file that is read or edited.
const maxFileBytes = 1 << 20

// ErrDoesNotApply means that an edit has no one safe place in the base.
var ErrDoesNotApply = errors.New("the change does not apply")

// Apply makes the edits in order, and returns the whole of each file that they touch. Matching is exact. It checks
// each path's spelling and place again, since a base that has moved may hold a link where there was none.
func Apply(base fs.FS, edits ...[]proposal.Edit) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, list := range edits {
		for _, edit := range list {
			if _, _, err := applyOne(base, files, edit); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

// applyOne records the edited file in files, and returns its text before and after.
func applyOne(base fs.FS, files map[string][]byte, edit proposal.Edit) (before, after string, err error) {
	before, exists, err := current(base, files, edit.Path)
	if err != nil {
		return "", "", err
	}
	if edit.Instruction {
		after, err = editSection(before, edit)
		files[edit.Path] = append([]byte(nil), after...) // nil removes a file that has nothing left
		return before, after, err
	}
	at := strings.Index(before, edit.Search)
	switch {
	case edit.Search == "" && exists:
		return "", "", misfit(edit.Path, "it exists already, so the search text may not be empty")
	case edit.Search != "" && !exists:
		return "", "", misfit(edit.Path, "there is no such file")
	case at < 0:
		return "", "", misfit(edit.Path, "the search text is not in it")
	case at != strings.LastIndex(before, edit.Search):
		return "", "", misfit(edit.Path, "the search text is in it more than once")
	}
	after = before[:at] + edit.Replace + before[at+len(edit.Search):]
	files[edit.Path] = []byte(after)
	return before, after, nil
}

// current returns a file's text after the edits so far.
func current(base fs.FS, files map[string][]byte, name string) (text string, exists bool, err error) {
	if data, edited := files[name]; edited {
		return string(data), true, nil
	}
	for other := range files {
		if clash(name, other) {
			return "", false, misfit(name, fmt.Sprintf("it clashes with %q", other))
		}
	}
	info, err := locate(base, name)
	if err != nil || info == nil {
		return "", false, err
	}
	if info.Size() > maxFileBytes {
		return "", false, misfit(name, fmt.Sprintf("it is larger than %d bytes", maxFileBytes))
	}
	data, err := fs.ReadFile(base, name)
	if err != nil {
		return "", false, fmt.Errorf("read %s: %w", name, err)
	}
	return string(data), true, nil
}

// Read returns a tracked file that may be shown to a model: a text file, neither secret nor behind a link.
func Read(base fs.FS, name string) (string, error) {
	if isSecret(name) {
		return "", refuse(name, "it may hold secrets")
	}
	text, exists, err := current(base, nil, name)
	switch {
	case err != nil:
		return "", err
	case !exists:
		return "", misfit(name, "there is no such file")
	case isBinary(text):
		return "", refuse(name, "it is not UTF-8 text")
	}
	return text, nil
}

// Refusal is a fault of the change itself, as opposed to a failure to read the base.
type Refusal struct {
	// Path is empty if the reason concerns the whole change.
	Path, Reason string
	misfit       bool
}

func (r *Refusal) Error() string {
	if r.Path == "" {
		return r.Reason
	}
	return fmt.Sprintf("%q: %s", r.Path, r.Reason)
}

// Is matches [ErrDoesNotApply] where the edit could not be made, whatever the policy.
func (r *Refusal) Is(target error) bool { return r.misfit && target == ErrDoesNotApply }

func refuse(name, reason string) error { return &Refusal{Path: name, Reason: reason} }
func misfit(name, reason string) error { return &Refusal{Path: name, Reason: reason, misfit: true} }
