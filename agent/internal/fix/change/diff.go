package change

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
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
