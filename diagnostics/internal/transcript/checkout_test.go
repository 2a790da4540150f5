package transcript

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderBelongsToItsRepository(t *testing.T) {
	root := t.TempDir()
	t.Setenv("HOME", root)
	t.Setenv("USERPROFILE", root)
	const origin = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = "
	for name, text := range map[string]string{
		".git/config": "", "notes/a": "",
		"shop/.git/config": origin + "git@host:Acme/shop.git\n", "shop/web/a": "", "shop/lib/.git": "gitdir: ../.git/modules/lib\n",
		"feature/.git": "gitdir: " + filepath.Join(root, "shop", ".git", "worktrees", "feature") + "\n", "feature/web/a": "",
		"relative/.git":          "gitdir: ../shop/.git/worktrees/relative\n",
		"again/shop/.git/config": origin + "https://host/acme/shop\r\n", "other/shop/.git/config": origin + "https://host/other/shop\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	at := func(folder string) Info { return Info{Folder: filepath.Join(root, folder)}.Located() }
	shop := at("shop")
	for folder, subfolder := range map[string]string{"shop": "", "shop/web": "web", "feature/web": "web", "relative": ""} {
		assert.Equal(t, Info{Folder: filepath.Join(root, folder), Repository: shop.Folder, Subfolder: subfolder, Remote: shop.Remote}, at(folder))
	}
	assert.Equal(t, shop.Remote, at("again/shop").Remote)
	assert.NotEqual(t, shop.Remote, at("other/shop").Remote)
	assert.Equal(t, at("shop/lib").Folder, at("shop/lib").Repository, "a submodule is a repository of its own")
	for _, gone := range []string{"shop/.claude/worktrees/a", "shop/.worktrees/a/b", "shop__worktrees/a"} {
		assert.Equal(t, shop.Folder, at(gone).Repository)
	}
	assert.Empty(t, at("notes").Repository+at("worktrees/a").Repository)

	link := filepath.Join(t.TempDir(), "home")
	require.NoError(t, os.Symlink(root, link))
	t.Setenv("HOME", link)
	assert.Empty(t, at("notes").Repository, "the home folder is known behind a link too")
}
