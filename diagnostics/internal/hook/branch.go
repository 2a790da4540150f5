package hook

import (
	"path/filepath"
	"strings"
)

// branchAt returns the git branch that is checked out in a folder, or "" if there is none or its name is not in HEAD.
// It reads the files itself, because a hook has no time to start git.
func branchAt(folder string) string {
	for ; filepath.IsAbs(folder); folder = filepath.Dir(folder) {
		gitDir := filepath.Join(folder, ".git")
		if link, linked := strings.CutPrefix(string(readSmall(gitDir)), "gitdir:"); linked { // a worktree or a submodule
			gitDir = strings.TrimSpace(link)
			if !filepath.IsAbs(gitDir) {
				gitDir = filepath.Join(folder, gitDir)
			}
		}
		if head := readSmall(filepath.Join(gitDir, "HEAD")); head != nil {
			name, attached := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
			if !attached || name == ".invalid" { // which stands in for the name where refs are kept as a reftable
				return ""
			}
			return name
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	return ""
}
