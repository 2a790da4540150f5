// Package patch makes a change of a unified diff: it applies the diff to a base, separates the fix from its tests, and
// turns both into edits. It does not hold the change to the policy.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// MaxBytes is the size of the largest patch that is read.
const MaxBytes = 1 << 20

// Patch is a parsed unified diff.
type Patch struct {
	// Title and Body are the commit's message, if the diff came from git format-patch or git show.
	Title, Body string
	files       []*gitdiff.File
}

// Parse reads what git diff, git show, git format-patch or diff -u printed.
func Parse(data []byte) (Patch, error) {
	if len(data) > MaxBytes {
		return Patch{}, fmt.Errorf("the patch is larger than %d bytes", MaxBytes)
	}
	files, preamble, err := gitdiff.Parse(bytes.NewReader(data))
	if err != nil {
		return Patch{}, fmt.Errorf("the patch is malformed: %w", err)
	}
	if len(files) == 0 {
		return Patch{}, errors.New("the patch holds no unified diff; make one with `git diff --no-color`")
	}
	p := Patch{files: files}
	if header, err := gitdiff.ParsePatchHeader(preamble); err == nil { // any other preamble is ignored, as git does
		p.Title, p.Body = header.Title, header.Body
	}
	return p, nil
}

// Change returns the patch as edits of base. A fault of the patch is a [*change.Refusal].
func (p Patch) Change(base fs.FS, r *redact.Redactor) (c proposal.Change, err error) {
	before, after := map[string]string{}, map[string]string{}
	for _, file := range p.files {
		name := pathOf(base, file)
		if what := unsupported(file); what != "" {
			return c, &change.Refusal{Path: name, Reason: "the patch " + what + ", and a fix can only edit and add text files"}
		}
		if _, seen := after[name]; !seen && !file.IsNew {
			before[name], err = change.Read(base, name)
			if err != nil {
				return c, err
			}
			after[name] = before[name]
		}
		after[name], err = apply(name, after[name], file.TextFragments)
		if err != nil {
			return c, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, exists := before[name]
		switch created := (proposal.Edit{Path: name, Replace: after[name]}); {
		case !exists && change.IsTest(name):
			c.Test = append(c.Test, created)
		case !exists:
			c.Fix = append(c.Fix, created)
		default:
			fixed := change.FixOnly(name, old, after[name])
			c.Fix = append(c.Fix, edits(name, old, fixed, r)...)
			c.Test = append(c.Test, edits(name, fixed, after[name], r)...)
		}
	}
	if len(c.Fix) == 0 {
		return c, &change.Refusal{Reason: "the patch changes nothing but tests, and a fix must be in the program itself"}
	}
	return c, nil
}

// pathOf takes the a/ or b/ off a name in a diff that has no git header.
func pathOf(base fs.FS, file *gitdiff.File) string {
	name := file.NewName
	if file.IsDelete {
		name = file.OldName
	}
	name = strings.TrimPrefix(name, "./")
	first, rest, nested := strings.Cut(name, "/")
	if _, err := fs.Stat(base, first); err != nil && nested && (first == "a" || first == "b") {
		return rest
	}
	return name
}

func unsupported(file *gitdiff.File) string {
	const plainFile = 0o100644
	switch {
	case file.IsBinary:
		return "holds binary data"
	case file.IsDelete:
		return "deletes it"
	case file.IsRename || file.IsCopy:
		return "renames or copies it"
	case file.IsNew && file.NewMode != 0 && file.NewMode != plainFile:
		return "adds it as an executable or a link"
	case !file.IsNew && file.NewMode != 0 && file.NewMode != file.OldMode:
		return "changes its mode"
	}
	return ""
}

// apply puts each hunk where its old lines stand, nearest to where it says that they do.
func apply(name, text string, hunks []*gitdiff.TextFragment) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	var out []string
	done, drift := 0, 0
	for _, hunk := range hunks {
		var old, replacement []string
		for _, line := range hunk.Lines {
			if line.Old() {
				old = append(old, line.Line)
			}
			if line.New() {
				replacement = append(replacement, line.Line)
			}
		}
		stated := int(hunk.OldPosition) - min(len(old), 1)
		at, found := nearest(lines[done:], old, stated+drift-done)
		if !found {
			return "", &change.Refusal{Path: name, Reason: fmt.Sprintf(
				"the hunk at line %d does not match the base branch; make the patch against its newest commit", hunk.OldPosition)}
		}
		at += done
		out = append(append(out, lines[done:at]...), replacement...)
		done, drift = at+len(old), at-stated
	}
	return strings.Join(append(out, lines[done:]...), ""), nil
}

func nearest(lines, wanted []string, near int) (best int, found bool) {
	distance := func(at int) int { return max(at-near, near-at) }
	for at := 0; at+len(wanted) <= len(lines); at++ {
		if slices.Equal(lines[at:at+len(wanted)], wanted) && (!found || distance(at) < distance(best)) {
			best, found = at, true
		}
	}
	return best, found
}

// edits leaves out a line of context that is masked as secret where an edit can do without it, since edits are stored.
func edits(name, before, after string, r *redact.Redactor) []proposal.Edit {
	all := change.Between(name, before, after)
	for i := range all {
		for _, end := range []func([]string) string{
			func(lines []string) string { return lines[0] },
			func(lines []string) string { return lines[len(lines)-1] },
		} {
			search, replace := slices.Collect(strings.Lines(all[i].Search)), slices.Collect(strings.Lines(all[i].Replace))
			if len(search) < 2 || len(replace) < 2 || end(search) != end(replace) || !change.Masked(end(search), r.ForFile(name)) {
				continue
			}
			less := func(text string) string { return strings.Replace(text, end(search), "", 1) }
			if change.OccursOnce(before, less(all[i].Search)) && change.OccursOnce(after, less(all[i].Replace)) {
				all[i].Search, all[i].Replace = less(all[i].Search), less(all[i].Replace)
			}
		}
	}
	return all
}
