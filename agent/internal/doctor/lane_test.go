package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/stretchr/testify/require"
)

func TestWhatTheSandboxWouldLackIsNamed(t *testing.T) {
	dir := t.TempDir()
	repo, err := git.PlainInit(dir, false)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".gitattributes"), []byte("*.bin filter=lfs\n"), 0o600))
	tree, err := repo.Worktree()
	require.NoError(t, err)
	_, err = tree.Add(".gitattributes")
	require.NoError(t, err)
	_, err = tree.Commit("Start", &git.CommitOptions{Author: &object.Signature{Name: "owner", When: time.Now()}})
	require.NoError(t, err)
	config := fmt.Sprintf("[fix]\nrepository = %q\nsandbox.mechanism = 'builtin'", dir)
	examine(t, Exam{}, config, nil).require(t, Repository, Warning, "the LFS files *.bin")
}
