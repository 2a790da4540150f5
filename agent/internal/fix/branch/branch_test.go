package branch

import (
	"io/fs"
	"net/mail"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
)

func open(t *testing.T, repository, token string) *Repo {
	r, err := Open(Options{Dir: filepath.Join(t.TempDir(), "clone"), Repository: repository, Token: token, Branch: "fix/all"})
	require.NoError(t, err)
	return r
}

// seeded returns the clone of an empty bare repository, and a commit with one entry of each mode.
func seeded(t *testing.T) (*Repo, string) {
	bare := t.TempDir()
	_, err := git.PlainInit(bare, true)
	require.NoError(t, err)
	r := open(t, bare, "")
	content, err := r.put(blob("run.sh"))
	require.NoError(t, err)
	tree, err := r.put(&object.Tree{Entries: []object.TreeEntry{
		{Name: "link", Mode: filemode.Symlink, Hash: content},
		{Name: "module", Mode: filemode.Submodule, Hash: plumbing.NewHash("1234")},
		{Name: "run.sh", Mode: filemode.Executable, Hash: content},
	}})
	require.NoError(t, err)
	root, err := r.put(&object.Commit{TreeHash: tree})
	require.NoError(t, err)
	return r, root.String()
}

func commitOn(t *testing.T, r *Repo, parent string, files map[string][]byte) Commit {
	tree, err := r.Tree(parent, files)
	require.NoError(t, err)
	c, err := r.Commit(Draft{
		Parent: parent, Tree: tree, Mark: Mark{Proposal: (tree + tree)[:64], Finding: "f1"}, Message: "Mend",
		Author: mail.Address{Name: "bot", Address: "bot@example.test"}, At: time.Now(),
	})
	require.NoError(t, err)
	return c
}

func TestFilesKeepModesAndFollowNoLink(t *testing.T) {
	r, root := seeded(t)
	c := commitOn(t, r, root, map[string][]byte{"run.sh": []byte("new"), "src/a/b.go": []byte("b"), "src/a.go": {}})
	files, err := r.Files(c.Hash)
	require.NoError(t, err)
	src, err := fs.Sub(files, "src")
	require.NoError(t, err)
	require.NoError(t, fstest.TestFS(src, "a/b.go", "a.go"))
	names, err := fs.Glob(files, "*")
	require.NoError(t, err)
	assert.Equal(t, []string{"link", "run.sh", "src"}, names)
	script, err := fs.Lstat(files, "run.sh")
	require.NoError(t, err)
	assert.Equal(t, []any{fs.FileMode(0o755), int64(3)}, []any{script.Mode(), script.Size()})
	target, err := fs.ReadLink(files, "link")
	require.NoError(t, err)
	assert.Equal(t, "run.sh", target)
	_, err = fs.ReadFile(files, "link")
	require.ErrorIs(t, err, fs.ErrInvalid)

	undone := commitOn(t, r, c.Hash, map[string][]byte{"run.sh": []byte("run.sh"), "src/a/b.go": nil, "src/a.go": nil})
	first, _ := r.Find(root)
	assert.Equal(t, first.Tree, undone.Tree, "an emptied folder goes")
	for _, path := range []string{"link", "link/x", "module/x", "module", "run.sh/x", "src", ".GIT/config", "../x", "a//b"} {
		_, err := r.Tree(c.Hash, map[string][]byte{path: {}})
		assert.ErrorIs(t, err, ErrInTheWay, path)
	}
}

func TestFilesTellWhereASubmoduleStands(t *testing.T) {
	r, root := seeded(t)
	all, err := r.Files(root)
	require.NoError(t, err)
	for folder, commit := range map[string]string{"module": plumbing.NewHash("1234").String(), "run.sh": "", "run.sh/a": "", "../module": "", "none": ""} {
		assert.Equal(t, commit, all.(*files).SubmoduleAt(folder), folder)
	}
	assert.Equal(t, r.options.Repository, all.(*files).Origin())
}

func TestAnyAmendmentBreaksTheSeal(t *testing.T) {
	r, root := seeded(t)
	sealed := commitOn(t, r, root, map[string][]byte{"a": {}})
	assert.True(t, sealed.Sealed)
	for name, amend := range map[string]func(*object.Commit){
		"content":   func(c *object.Commit) { c.TreeHash = emptyTree },
		"parent":    func(c *object.Commit) { c.ParentHashes[0] = c.Hash },
		"wording":   func(c *object.Commit) { c.Message = "Re" + c.Message },
		"trailer":   func(c *object.Commit) { c.Message += "Reviewed-by: owner\n" },
		"committer": func(c *object.Commit) { c.Committer.Email = "owner@example.test" },
	} {
		c, err := r.commit(sealed.Hash)
		require.NoError(t, err)
		amend(c)
		assert.False(t, describe(c).Sealed, name)
		assert.Equal(t, sealed.Mark, describe(c).Mark, name)
	}
}

func TestAPushNeedsItsLease(t *testing.T) {
	check := func(t *testing.T, r *Repo, base string) {
		first, second := commitOn(t, r, base, map[string][]byte{"a": {}}).Hash, commitOn(t, r, base, map[string][]byte{"b": {}}).Hash
		require.NoError(t, r.Push(t.Context(), "", first))
		for _, move := range [][2]string{{"", second}, {base, second}, {second, ""}} {
			require.ErrorIs(t, r.Push(t.Context(), move[0], move[1]), ErrMoved)
		}
		require.NoError(t, r.Push(t.Context(), first, second))
		require.NoError(t, r.Push(t.Context(), second, ""))
		require.ErrorIs(t, r.Push(t.Context(), second, first), ErrMoved)
	}
	t.Run("folder", func(t *testing.T) {
		r, root := seeded(t)
		check(t, r, root)
	})
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		f.Push(forgetest.Base, "Start", map[string]string{"start": "x"})
		r := open(t, f.CloneURL, f.Token)
		tips, err := r.Fetch(t.Context())
		require.NoError(t, err)
		check(t, r, tips.Base)
	})
}
