package transcript

import (
	"os"
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxGitFile bounds the file that ties a worktree to its repository. It holds one path.
const maxGitFile = 4096

var (
	// worktreeFolder matches where tools keep worktrees: inside the repository, or in a folder that is named after it.
	worktreeFolder = lazy.MustCompile(`(?:[/\\]\.(?:(?:claude|gemini)[/\\])?|[._-]+)worktrees[/\\]`)
	gitFile        = lazy.MustCompile(`^gitdir: (.+?)(?:[/\\]\.git|[/\\]\.bare)?[/\\]worktrees[/\\][^/\\]+\s*$`)
)

// MainCheckout returns the repository's folder if this one is a worktree of it, and otherwise "".
func MainCheckout(folder string) string {
	if !filepath.IsAbs(folder) {
		return checkoutByName(folder)
	}
	path := filepath.Join(folder, ".git")
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() <= maxGitFile {
		text, _ := os.ReadFile(path)
		if link := gitFile.FindStringSubmatch(string(text)); link != nil && filepath.IsAbs(link[1]) {
			return link[1]
		} else if link != nil {
			return filepath.Join(folder, link[1])
		}
	}
	return checkoutByName(folder)
}

// checkoutByName also knows a worktree that has been removed.
func checkoutByName(folder string) string {
	if at := worktreeFolder.FindStringIndex(folder); at != nil {
		return folder[:at[0]]
	}
	return ""
}
