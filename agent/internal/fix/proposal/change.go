// Package proposal defines a proposed fix: its change, its states, and the decisions that a person may make about it.
package proposal

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Edit replaces the one place where Search stands in a file. With an empty Search it creates the file.
//
// Edits are stored unredacted, since they are written back. The policy refuses one that holds a secret.
type Edit struct {
	// Path is from the repository's root, with forward slashes.
	Path    string `json:"path"`
	Search  string `json:"search"`
	Replace string `json:"replace"`
	// Instruction makes it an edit of snagwatch's section in a file of agents' instructions. Search is then a line to take
	// out, and Replace one to add.
	Instruction bool `json:"instruction,omitempty"`
}

// Change is a fix and its regression test. It is kept as edits, not as a diff, so it can be replayed on a base that has
// moved.
type Change struct {
	Fix  []Edit `json:"fix"`
	Test []Edit `json:"test"`
	// TestName is the new test's name, as the test runner prints it. It is empty for a submitted patch.
	TestName string `json:"test_name"`
	// Repository is the name of the one that it is for. It is empty for that of [fix].
	Repository string `json:"repository,omitempty"`
}

const (
	// IDLength is how many digits a hash has.
	IDLength = 2 * sha256.Size
	// BindingDigits is how much of its hash an approval must name, so that it cannot fit a change that nobody read.
	BindingDigits = 12
)

// Hash names the exact change. It is the proposal's id, and what an approval is bound to.
func (c Change) Hash() string {
	hash := sha256.New()
	if c.Repository != "" {
		_, _ = fmt.Fprintf(hash, "%q\n", c.Repository)
	}
	for _, edits := range [][]Edit{c.Fix, c.Test} {
		_, _ = fmt.Fprintf(hash, "%d\n", len(edits))
		for _, edit := range edits {
			_, _ = fmt.Fprintf(hash, "%q %q %q\n", edit.Path, edit.Search, edit.Replace)
			if edit.Instruction {
				_, _ = fmt.Fprintln(hash, "instruction")
			}
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// IsInstruction reports whether the change edits agents' instructions.
func (c Change) IsInstruction() bool {
	return slices.ContainsFunc(slices.Concat(c.Fix, c.Test), func(e Edit) bool { return e.Instruction })
}
