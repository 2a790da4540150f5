package patch

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	rustCode  = "fn half(n: u8) -> u8 {\n    n / 3\n}\n"
	rustTests = "\n#[cfg(test)]\nmod tests {\n    const S: &str = r#\"\n}\n\"#;\n    #[test]\n    fn halves() {\n        assert_eq!(half(6), 2);\n    }\n}\n"
)

var base = fstest.MapFS{
	"cart.py":  {Data: []byte("# moved\n# down\nx = 1\ny = 2\n")},
	"keyed.py": {Data: []byte("password = 'tr0ub4dor-and-3'\nx = 1\ny = 2\n")},
	"lib.rs":   {Data: []byte(rustCode + rustTests)},
	"bare.rs":  {Data: []byte(rustCode)},
}

func changeOf(t *testing.T, diff string) (proposal.Change, error) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	p, err := Parse([]byte(diff))
	if err != nil {
		return proposal.Change{}, err
	}
	c, err := p.Change(base, r)
	if err != nil {
		return c, err
	}
	return c, change.Check(base, c, config.Default().Fix.Policy, r)
}

func TestAFixIsPartedFromItsTests(t *testing.T) {
	fixed := strings.Replace(rustCode, "3", "2", 1)
	corrected := strings.Replace(rustTests, "2);", "3);", 1)
	for name, c := range map[string]struct{ path, after, fixOnly, testsOnly string }{
		"a test in the same file": {"lib.rs", fixed + corrected, fixed + rustTests, rustCode + corrected},
		"a file's first test":     {"bare.rs", fixed + corrected, fixed + "\n", rustCode + corrected[1:]},
		"beside a secret":         {"keyed.py", "password = 'tr0ub4dor-and-3'\nx = 0\ny = 2\n", "", string(base["keyed.py"].Data)},
	} {
		got, err := changeOf(t, change.Diff(base, map[string][]byte{c.path: []byte(c.after)}))
		require.NoError(t, err, name)
		all, err := change.Apply(base, got.Fix, got.Test)
		require.NoError(t, err)
		assert.Equal(t, c.after, string(all[c.path]), name)
		assert.Equal(t, c.testsOnly, change.TestsOnly(c.path, string(base[c.path].Data), c.after), name)
		if c.fixOnly != "" {
			fix, err := change.Apply(base, got.Fix)
			require.NoError(t, err)
			assert.Equal(t, c.fixOnly, string(fix[c.path]), name)
		}
	}
}

const plainDiff = "--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n-x = 1\n+x = 0\n y = 2\n"

func TestAPlainDiffAppliesWhereItsLinesHaveMoved(t *testing.T) {
	c, err := changeOf(t, plainDiff+"--- /dev/null\n+++ b/test_cart.py\n@@ -0,0 +1 @@\n+login('test@example.com', password='test_password')\n")
	require.NoError(t, err)
	assert.Equal(t, []proposal.Edit{{Path: "cart.py", Search: "# down\nx = 1\ny = 2\n", Replace: "# down\nx = 0\ny = 2\n"}}, c.Fix)
	require.Len(t, c.Test, 1)
	assert.Equal(t, "test_cart.py", c.Test[0].Path)
}

func TestACommitGivesItsMessage(t *testing.T) {
	p, err := Parse([]byte("From: A <a@example.com>\nSubject: [PATCH] Start at zero\n\nOne was wrong.\n---\n" + plainDiff))
	require.NoError(t, err)
	assert.Equal(t, []string{"Start at zero", "One was wrong."}, []string{p.Title, p.Body})
}

func TestWhatCannotBeAFixIsNamed(t *testing.T) {
	const header = "diff --git a/cart.py b/cart.py\n"
	for want, diff := range map[string]string{
		"no unified diff":   "hello\n",
		"larger than":       strings.Repeat("x", MaxBytes+1),
		"malformed":         strings.Replace(plainDiff, "-1,2", "-1,9", 1),
		"does not match":    strings.Replace(plainDiff, "y = 2", "y = 3", 1),
		"no such file":      strings.ReplaceAll(plainDiff, "cart", "none"),
		"repository's root": strings.ReplaceAll(plainDiff, "cart", "../cart"),
		"exists already":    "--- /dev/null\n+++ b/cart.py\n@@ -0,0 +1 @@\n+x\n",
		"nothing but tests": "--- /dev/null\n+++ b/test_cart.py\n@@ -0,0 +1 @@\n+x\n",
		"deletes it":        header + "deleted file mode 100644\n",
		"changes its mode":  header + "old mode 100644\nnew mode 100755\n",
		"renames":           "diff --git a/cart.py b/bag.py\nrename from cart.py\nrename to bag.py\n",
		"or a link":         "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+x\n",
	} {
		_, err := changeOf(t, diff)
		assert.ErrorContains(t, err, want)
	}
}
