package change

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxEdits and maxChangeBytes bound the edits of one change, and all their text.
	maxEdits       = 32
	maxChangeBytes = 64 << 10
)

// testName keeps a name harmless as an argument of the test command.
var testName = lazy.MustCompile(`^\w[\w .,:/-]{0,199}$`)

// Check is the policy. It returns a [*Refusal] for the first rule that the change breaks on this base. A change with no
// test can pass, though it cannot be verified.
func Check(base fs.FS, c proposal.Change, policy config.Policy, r *redact.Redactor) error {
	if c.IsInstruction() {
		return checkInstruction(base, c, policy, r)
	}
	if err := checkEdits(c, policy, r); err != nil {
		return err
	}
	files, err := Apply(base, c.Fix)
	if err != nil {
		return err
	}
	if Diff(base, files) == "" {
		return refuse("", "the fix changes nothing")
	}
	fixed := maps.Clone(files)
	if err := applyTests(base, files, c.Test); err != nil {
		return err
	}
	if len(files) > policy.MaxFiles {
		return refuse("", fmt.Sprintf("the change touches %d files, and the limit is %d", len(files), policy.MaxFiles))
	}
	lines := 0
	for _, name := range slices.Sorted(maps.Keys(files)) {
		before, _, err := current(base, nil, name)
		if err != nil {
			return err
		}
		between, after := before, string(files[name])
		if text, ok := fixed[name]; ok {
			between = string(text)
		}
		if reason := fileFault(name, before, between, after, r); reason != "" {
			return refuse(name, reason)
		}
		removed, added := changedLines(before, after)
		lines += len(removed) + len(added)
	}
	if lines > policy.MaxLines {
		return refuse("", fmt.Sprintf("the change adds and removes %d lines, and the limit is %d", lines, policy.MaxLines))
	}
	return checkShown(Diff(base, files), r)
}

// fileFault says why the fix may not make fixed of a file, or the tests after of that, or "".
func fileFault(name, before, fixed, after string, r *redact.Redactor) string {
	switch {
	case before != "" && !slices.Equal(part(name, before, testMark), part(name, fixed, testMark)):
		return "the fix alters a test inside this file; leave existing tests as they are"
	case !slices.Equal(part(name, fixed, codeMark), part(name, after, codeMark)):
		return "the test alters code outside this file's tests"
	}
	return textFault(before, after, r.ForFile(name))
}

// checkEdits holds the rules that need no base.
func checkEdits(c proposal.Change, policy config.Policy, r *redact.Redactor) error {
	edits, size := slices.Concat(c.Fix, c.Test), 0
	for _, edit := range edits {
		size += len(edit.Search) + len(edit.Replace)
	}
	if len(edits) > maxEdits || size > maxChangeBytes {
		return refuse("", fmt.Sprintf("the change has %d edits of %d bytes, and the limits are %d and %d", len(edits), size, maxEdits, maxChangeBytes))
	}
	for i, edit := range edits {
		if err := CheckPath(edit.Path, policy); err != nil {
			return err
		}
		forFile := r.ForFile(edit.Path)
		switch inFix := i < len(c.Fix); {
		case inFix && IsTest(edit.Path):
			return refuse(edit.Path, "it is a test file, and the fix must be in the program itself")
		case !inFix && !MayHoldTests(edit.Path):
			return refuse(edit.Path, "it is not named like a test file")
		case Masked(edit.Search, forFile):
			return refuse(edit.Path, "the search text holds a value that is masked as secret; choose lines without one")
		case Masked(edit.Replace, forFile):
			// An edit is stored as it is, so this counts even if a later edit takes the text out again.
			return refuse(edit.Path, alteredReason(edit.Replace, forFile))
		}
	}
	if c.TestName != "" && (!testName.MatchString(c.TestName) || Masked(c.TestName, r)) {
		return refuse("", "the test needs a short name of letters, digits, spaces and _ . , : / -")
	}
	return nil
}

// CheckPath holds the policy's rules on a path alone.
func CheckPath(name string, policy config.Policy) error {
	if err := checkSpelling(name); err != nil {
		return err
	}
	if isSecret(name) {
		return refuse(name, "it may hold secrets, and may never be changed")
	}
	for _, glob := range policy.Deny {
		// A glob that cannot be read denies everything, rather than nothing.
		if !doublestar.ValidatePattern(glob) || covers(strings.ToLower(glob), strings.ToLower(name)) {
			return refuse(name, fmt.Sprintf("the policy denies %q", glob))
		}
	}
	allowed := slices.ContainsFunc(policy.Allow, func(glob string) bool { return covers(glob, name) })
	if what := guardedAs(name); what != "" && !allowed {
		return refuse(name, fmt.Sprintf("it is %s, which the policy does not let a fix change", what))
	}
	return nil
}

// covers reports whether a glob, read from the repository's root, matches a path or a folder above it.
func covers(glob, name string) bool {
	glob = strings.Trim(strings.TrimPrefix(glob, "./"), "/")
	return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
}
