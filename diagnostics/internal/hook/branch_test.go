package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
)

func TestARecordNamesTheBranch(t *testing.T) {
	root := t.TempDir()
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"shop/.git/HEAD":                "ref: refs/heads/fix/cart\n",
		"shop/.git/worktrees/next/HEAD": "ref: refs/heads/next\r\n",
		"shop/vendored/.git/HEAD":       strings.Repeat("a", 40) + "\n",
		"relative/.git":                 "gitdir: ../shop/.git/worktrees/next\n",
		"absolute/.git":                 "gitdir: " + filepath.Join(root, "shop", ".git", "worktrees", "next") + "\n",
		"reftable/.git/HEAD":            "ref: refs/heads/.invalid\n",
		"client/.git/HEAD":              "ref: refs/heads/merger\n",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	require.NoError(t, os.CopyFS(root, files))
	for folder, want := range map[string]string{
		"shop": "fix/cart", "shop/src/deep": "fix/cart", "relative": "next", "absolute": "next",
		"shop/vendored": "", "reftable": "", "client": "",
	} {
		settings := source.Settings{Hooks: t.TempDir(), Redactor: newRedactor(t), Now: time.Now(), Private: []string{"client"}}
		payload := fmt.Sprintf(`{"session_id":"s","hook_event_name":"BeforeAgent","cwd":%q}`, filepath.Join(root, folder))
		require.NoError(t, Receive(settings, "gemini", strings.NewReader(payload)))
		record, found := Folder(settings.Hooks).Read(settings.Redactor, "gemini", "s")
		require.True(t, found)
		assert.Equal(t, want, record.Branch.String(), folder)
	}
}
