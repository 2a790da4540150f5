package patch

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
)

// FuzzPatch holds that a patch is refused, or else becomes edits that apply inside the tree.
func FuzzPatch(f *testing.F) {
	f.Add(plainDiff)
	f.Add("From: A <a@example.com>\nSubject: [PATCH] Halve\n\n---\ndiff --git a/lib.rs b/lib.rs\n--- a/lib.rs\n+++ b/lib.rs\n@@ -2 +2 @@\n-    n / 3\n+    n / 2\n")
	f.Add(plainDiff + "--- /dev/null\n+++ b/../test_cart.py\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n")
	f.Fuzz(func(t *testing.T, diff string) {
		c, err := changeOf(t, diff)
		if err != nil {
			return
		}
		files, err := change.Apply(base, c.Fix, c.Test)
		require.NoError(t, err)
		for name := range files {
			require.True(t, fs.ValidPath(name), name)
		}
	})
}

// FuzzADiffGivesBackItsFile holds that the edits made of a true diff, if it is accepted, change exactly what it does.
func FuzzADiffGivesBackItsFile(f *testing.F) {
	f.Add("x = 0\n")
	f.Add("# moved\r\n--- a/cart.py\n@@ -1 +1 @@\ny = 2")
	f.Fuzz(func(t *testing.T, after string) {
		c, err := changeOf(t, change.Diff(base, map[string][]byte{"cart.py": []byte(after)}))
		if err != nil {
			return
		}
		files, err := change.Apply(base, c.Fix, c.Test)
		require.NoError(t, err)
		require.Equal(t, after, string(files["cart.py"]))
	})
}
