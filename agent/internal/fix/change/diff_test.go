package change

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

func TestApplyMakesEditsInOrder(t *testing.T) {
	base := fstest.MapFS{"a.go": {Data: []byte("one\ntwo\n")}, "b.go": {Data: []byte("untouched\n")}}
	files, err := Apply(base, []proposal.Edit{edit("a.go", "one", "three")}, []proposal.Edit{edit("a.go", "three\ntwo", "four"), edit("new/c.go", "", "c\n")})
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{"a.go": []byte("four\n"), "new/c.go": []byte("c\n")}, files)
	assert.Equal(t, "diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -1,2 +1 @@\n-one\n-two\n+four\n"+
		"diff --git a/new/c.go b/new/c.go\nnew file mode 100644\n--- /dev/null\n+++ b/new/c.go\n@@ -0,0 +1 @@\n+c\n", Diff(base, files))
}

func TestApplyRefusesAnEditWithNoOnePlace(t *testing.T) {
	base := fstest.MapFS{
		"a.go": {Data: []byte("aaa\n")}, "big.go": {Data: make([]byte, maxFileBytes+1)},
		"moved.go": {Data: []byte("a.go"), Mode: fs.ModeSymlink},
	}
	for want, edits := range map[string][]proposal.Edit{
		"not in it":      {edit("a.go", "b", "c")},
		"more than once": {edit("a.go", "aa", "c")},
		"exists already": {edit("a.go", "", "c")},
		"no such file":   {edit("b.go", "a", "c")},
		"larger than":    {edit("big.go", "a", "c")},
		"is a link":      {edit("moved.go", "aaa", "c")},
		`with "n"`:       {edit("n", "", "c"), edit("n/m", "", "c")},
		`with "n.go"`:    {edit("n.go", "", "c"), edit("N.go", "", "c")},
	} {
		_, err := Apply(base, edits)
		require.ErrorIs(t, err, ErrDoesNotApply, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestDiffRoundTripsThroughGitApply(t *testing.T) {
	testenv.Program(t, "git")
	line := rapid.SampledFrom([]string{"a\n", "a\n", "b\n", "}\n", "\n", "c\r\n", "-- a/x\n", "++ b/x\n", "@@ -1 +1 @@\n", "\\ x\n", " é\t \n"})
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(scratch, "")
		require.NoError(t, err)
		base, files := fstest.MapFS{}, map[string][]byte{}
		for _, name := range []string{"a.go", "sub/b c.py", "app/[id].tsx"} {
			lines := rapid.SliceOfN(line, rapid.SampledFrom([]int{0, 40}).Draw(t, "least"), 60).Draw(t, "before")
			ending := rapid.SampledFrom([]string{"", "end"})
			if rapid.Bool().Draw(t, "exists") {
				base[name] = &fstest.MapFile{Data: []byte(strings.Join(lines, "") + ending.Draw(t, "end"))}
			}
			lines = append(lines, "")
			for _, at := range rapid.SliceOfN(rapid.IntRange(0, len(lines)-1), 0, 6).Draw(t, "places") {
				lines[at] = strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, "new"), "")
			}
			files[name] = []byte(strings.Join(lines, "") + ending.Draw(t, "end"))
		}
		require.NoError(t, os.CopyFS(dir, base))
		git := exec.Command("git", "apply", "--allow-empty", "--whitespace=nowarn")
		git.Dir, git.Stdin = dir, strings.NewReader(Diff(base, files))
		git.Env = []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + scratch}
		out, err := git.CombinedOutput()
		require.NoError(t, err, "%s", out)
		for name, want := range files {
			got, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			require.Equal(t, string(want), string(got), name)
		}
	})
}
