package transcript

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxGitFile bounds what is read of a repository's config, and of the file that ties a worktree to it.
const maxGitFile = 1 << 20

var (
	// worktreeFolder matches where tools keep worktrees: inside the repository, or in a folder that is named after it.
	worktreeFolder = lazy.MustCompile(`(?:[/\\]\.(?:(?:claude|gemini)[/\\])?|[._-]+)worktrees[/\\]`)
	worktreeLink   = lazy.MustCompile(`^gitdir: (.+?)(?:[/\\]\.git|[/\\]\.bare)?[/\\]worktrees[/\\][^/\\]+\s*$`)
	// originName takes the owner and name from a config, which are the same by whatever protocol it was cloned.
	originName = lazy.MustCompile(`(?m)^\[remote "origin"\][^\[]*?^\s*url *= *\S*?([\w.-]+/[\w.-]+?)(?:\.git)?/?\s*$`)
)

// Located returns the info with what the git checkout round its Folder adds. A Repository that the agent gave stays.
func (i Info) Located() Info {
	root := checkoutRoot(i.Folder)
	if root == "" {
		if at := worktreeFolder.FindStringIndex(i.Folder); at != nil { // one that has been removed
			i.Repository = cmp.Or(i.Repository, i.Folder[:at[0]])
		}
		return i
	}
	main := root
	if link := worktreeLink.FindStringSubmatch(readGitFile(root, ".git")); link != nil && filepath.IsAbs(link[1]) {
		main = link[1]
	} else if link != nil {
		main = filepath.Join(root, link[1])
	}
	i.Repository = cmp.Or(i.Repository, main)
	i.Subfolder = strings.Trim(filepath.ToSlash(strings.TrimPrefix(filepath.Clean(i.Folder), root)), "/")
	i.Remote = xxhash.Sum64String(main)
	if origin := originName.FindStringSubmatch(readGitFile(main, ".git", "config")); origin != nil {
		i.Remote = xxhash.Sum64String(strings.ToLower(origin[1]))
	}
	return i
}

// checkoutRoot returns the nearest folder at or above one that has a .git, or "". A home folder that is kept in git is
// nobody's project.
func checkoutRoot(folder string) string {
	if _, err := os.Stat(folder); err != nil || !filepath.IsAbs(folder) {
		return ""
	}
	path, _ := os.UserHomeDir()
	home, _ := os.Stat(path) // if there is none, no folder is the same
	for folder = filepath.Clean(folder); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if info, _ := os.Stat(folder); os.SameFile(info, home) {
			break
		}
		if _, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			return folder
		}
	}
	return ""
}

// readGitFile returns "" for anything but a small regular file.
func readGitFile(names ...string) string {
	path := filepath.Join(names...)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxGitFile {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
