package change

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

// Diff returns what [Apply] made as a unified diff that `git apply` takes, in the order of the paths.
func Diff(base fs.FS, files map[string][]byte) string {
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		before, err := fs.ReadFile(base, name)
		after := string(files[name])
		if err == nil && string(before) == after {
			continue
		}
		// A tab ends a name that has a space in it.
		end := ""
		if strings.Contains(name, " ") {
			end = "\t"
		}
		from := "a/" + name + end
		fmt.Fprintf(&out, "diff --git a/%s b/%s\n", name, name)
		if err != nil {
			from = "/dev/null"
			out.WriteString("new file mode 100644\n")
		}
		out.WriteString(udiff.Unified(from, "b/"+name+end, string(before), after))
	}
	return out.String()
}

// changedLines returns the lines that a diff of two texts removes and adds, with their line ends.
func changedLines(before, after string) (removed, added []string) {
	for _, edit := range udiff.Lines(before, after) {
		removed = slices.AppendSeq(removed, strings.Lines(before[edit.Start:edit.End]))
		added = slices.AppendSeq(added, strings.Lines(edit.New))
	}
	return removed, added
}

// Between returns the edits that make after of before, with the least context that gives each one place in both.
func Between(path, before, after string) []proposal.Edit {
	for _, lines := range []int{1, 3, 10, 30} {
		diff, err := udiff.ToUnifiedDiff(path, path, before, udiff.Lines(before, after), lines)
		var edits []proposal.Edit
		for _, hunk := range diff.Hunks {
			var search, replace strings.Builder
			for _, line := range hunk.Lines {
				if line.Kind != udiff.Insert {
					search.WriteString(line.Content)
				}
				if line.Kind != udiff.Delete {
					replace.WriteString(line.Content)
				}
			}
			edits = append(edits, proposal.Edit{Path: path, Search: search.String(), Replace: replace.String()})
		}
		if err == nil && !slices.ContainsFunc(edits, func(e proposal.Edit) bool { return !OccursOnce(before, e.Search) || !OccursOnce(after, e.Replace) }) {
			return edits
		}
	}
	return []proposal.Edit{{Path: path, Search: before, Replace: after}}
}

// OccursOnce reports whether part has exactly one place in text.
func OccursOnce(text, part string) bool {
	at := strings.Index(text, part)
	return part != "" && at >= 0 && at == strings.LastIndex(text, part)
}
