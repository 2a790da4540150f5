package transcript

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWorktreeBelongsToItsRepository(t *testing.T) {
	root := t.TempDir()
	shop, feature := filepath.Join(root, "shop"), filepath.Join(root, "feature")
	require.NoError(t, os.Mkdir(feature, 0o700))
	for link, want := range map[string]string{
		filepath.Join(shop, ".git", "worktrees", "feature"): shop,
		"../shop/.git/worktrees/feature":                    shop,
		"../.git/modules/feature":                           "", // a submodule
	} {
		require.NoError(t, os.WriteFile(filepath.Join(feature, ".git"), []byte("gitdir: "+link+"\n"), 0o600))
		assert.Equal(t, want, MainCheckout(feature), link)
	}
	for _, gone := range []string{"/.claude/worktrees/a", "/.worktrees/a/b", "__worktrees/a"} {
		assert.Equal(t, shop, MainCheckout(shop+gone))
	}
	assert.Empty(t, MainCheckout(filepath.Join(root, "worktrees", "a")))
}
