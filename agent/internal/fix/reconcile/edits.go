package reconcile

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

// isMisfit reports whether an error is the change's own, and not a failure to read or write.
func isMisfit(err error) bool {
	_, refused := errors.AsType[*change.Refusal](err)
	return refused || errors.Is(err, change.ErrDoesNotApply) || errors.Is(err, branch.ErrInTheWay)
}

// hasChange reports whether files read as they would after a change.
func hasChange(files fs.FS, c proposal.Change) (bool, error) {
	texts := map[string]string{}
	for i, edit := range slices.Backward(slices.Concat(c.Fix, c.Test)) {
		text, read := texts[edit.Path]
		if !read {
			var err error
			text, err = readFor(files, edit)
			if isMisfit(err) {
				return false, nil
			} else if err != nil {
				return false, err
			}
		}
		// Two fixes often add their tests at one place, so that neither's text stands whole any more.
		before, after, adds := strings.Cut(edit.Replace, edit.Search)
		if i >= len(c.Fix) && adds && !strings.Contains(text, edit.Replace) {
			if !strings.Contains(text, before) || !strings.Contains(text, after) {
				return false, nil
			}
			continue
		}
		if !hasEdit(text, edit) {
			return false, nil
		}
		texts[edit.Path] = strings.Replace(text, edit.Replace, edit.Search, 1)
	}
	return len(c.Fix) > 0, nil
}

// readFor returns the text of an edit's file. One of instructions goes with its last line, and then reads as empty.
func readFor(files fs.FS, edit proposal.Edit) (string, error) {
	if _, err := fs.Lstat(files, edit.Path); edit.Instruction && errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return change.Read(files, edit.Path)
}

// hasEdit reports whether text has an edit's replacement, and its search text nowhere but inside that.
func hasEdit(text string, edit proposal.Edit) bool {
	if !strings.Contains(text, edit.Replace) {
		return false
	}
	if strings.Contains(edit.Replace, edit.Search) {
		return true
	}
	return !strings.Contains(text, edit.Search)
}

// undo returns the files that take edits out again. A file that they created is nil.
func undo(files fs.FS, edits []proposal.Edit) (map[string][]byte, error) {
	undone := map[string][]byte{}
	for _, edit := range slices.Backward(edits) {
		data, read := undone[edit.Path]
		text := string(data)
		if !read {
			var err error
			text, err = readFor(files, edit)
			if err != nil {
				return nil, err
			}
		}
		switch {
		case edit.Instruction:
			text, err := change.UndoInstruction(text, edit)
			if err != nil {
				return nil, err
			}
			undone[edit.Path] = append([]byte(nil), text...) // nil if nothing is left
		case edit.Search == "" && text == edit.Replace:
			undone[edit.Path] = nil
		case change.OccursOnce(text, edit.Replace):
			undone[edit.Path] = []byte(strings.Replace(text, edit.Replace, edit.Search, 1))
		default:
			return nil, change.ErrDoesNotApply
		}
	}
	return undone, nil
}

// editsOf reads a commit as edits that can be undone.
func editsOf(repo *branch.Repo, c branch.Commit) (edits []proposal.Edit, err error) {
	paths, err := repo.Changed(c.Parent, c.Hash)
	if err != nil {
		return nil, err
	}
	parent, err := repo.Files(c.Parent)
	if err != nil {
		return nil, err
	}
	files, err := repo.Files(c.Hash)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		after, err := change.Read(files, path)
		if err != nil {
			return nil, err
		}
		var before string
		if _, err := fs.Lstat(parent, path); !errors.Is(err, fs.ErrNotExist) {
			before, err = change.Read(parent, path)
			if err != nil {
				return nil, err
			}
		}
		edits = append(edits, change.Between(path, before, after)...)
	}
	return edits, nil
}
