package reconcile

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// checkout makes someone's working copy of the project, without the git program.
func checkout(t *testing.T) string {
	dir := t.TempDir()
	repo, err := git.PlainInit(dir, false)
	require.NoError(t, err)
	for name, text := range project {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	tree, err := repo.Worktree()
	require.NoError(t, err)
	require.NoError(t, tree.AddGlob("*.py"))
	_, err = tree.Commit("Start", &git.CommitOptions{Author: &object.Signature{Name: "owner", Email: "owner@example.test", When: time.Now()}})
	require.NoError(t, err)
	return dir
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	testenv.Program(t, "git")
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=owner", "-c", "user.email=owner@example.test"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func contentsOf(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		all[path] = string(data)
		return err
	}))
	return all
}

func TestACheckoutIsOnlyReadAndNeedsNoGit(t *testing.T) {
	t.Setenv("PATH", "")
	dir := checkout(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.py"), []byte("unsaved work\n"), 0o600))
	before := contentsOf(t, dir)
	for _, repository := range []string{dir, filepath.Join(dir, ".git")} {
		w := newWorld(t, repository)
		w.crashes = true
		status := w.ship("a")
		w.states("a=pushed")
		assert.Contains(t, status.Fetch.String(), cloneFolder)
		assert.FileExists(t, filepath.Join(w.dir(), patchFile))
		w.decide("a", proposal.Withdrawing)
		assert.Zero(t, w.sync().Patch)
		assert.NoFileExists(t, filepath.Join(w.dir(), patchFile))
	}
	assert.Equal(t, before, contentsOf(t, dir))
}

func TestGitTakesThePatchAndTheBranch(t *testing.T) {
	t.Parallel()
	dir := checkout(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.py"), []byte(strings.ReplaceAll(buggy, "\n", "\r\n")), 0o600))
	runGit(t, dir, "commit", "-am", "End lines with CRLF")
	w := newWorld(t, dir)
	p := w.fixOf("a")
	p.Title, p.Why = redact.Const("Mend the café"), redact.Const("--- a/b.py")
	p.Change.Test[0].Replace = "def test_f():\n    assert f()"
	w.offer("a", p)
	w.ship("a", "b")
	require.Zero(t, w.proposal("a").Reason)
	runGit(t, dir, "fetch", filepath.Join(w.dir(), cloneFolder), ourBranch)
	runGit(t, dir, "am", "--keep-cr", filepath.Join(w.dir(), patchFile))
	assert.Equal(t, runGit(t, dir, "log", "--format=%T %an %B", "FETCH_HEAD"), runGit(t, dir, "log", "--format=%T %an %B"))
	assert.Zero(t, w.sync().Patch)
	w.states("a=merged b=merged")
}

func TestABareRepositoryGetsTheBranch(t *testing.T) {
	t.Parallel()
	bare := t.TempDir()
	runGit(t, bare, "clone", "--bare", checkout(t), ".")
	subjects := func() string { return runGit(t, bare, "log", "--format=%s", "HEAD.."+ourBranch) }
	w := newWorld(t, bare)
	w.crashes = true
	w.ship("a", "b")
	runGit(t, bare, "gc")
	w.decide("a", proposal.Withdrawing)
	w.sync()
	assert.Equal(t, "Mend b", subjects())
	runGit(t, bare, "branch", "-D", ourBranch)
	w.sync()
	assert.Equal(t, "Mend b", subjects(), "with no pull request to say why it went, the branch is put back")
	runGit(t, bare, "gc")
	w.decide("b", proposal.Withdrawing)
	w.sync()
	assert.Empty(t, runGit(t, bare, "branch", "--list", ourBranch))
	runGit(t, bare, "fsck", "--strict")
}

func TestAShallowCloneWillDo(t *testing.T) {
	t.Parallel()
	dir, shallow := checkout(t), t.TempDir()
	runGit(t, dir, "commit", "--allow-empty", "-m", "Second")
	runGit(t, shallow, "clone", "--depth=1", "--no-local", dir, ".")
	w := newWorld(t, shallow)
	w.ship("a")
	w.ship("b")
	w.states("a=pushed b=pushed")
}

func TestTheCloneIsCompactedOnceNobodyReadsIt(t *testing.T) {
	t.Parallel()
	dir := checkout(t)
	w := newWorld(t, dir)
	w.ship("a")
	base, err := w.reconciler().FetchBase(t.Context(), false)
	require.NoError(t, err)
	clone := filepath.Join(w.dir(), cloneFolder)
	packs := func() []string {
		found, _ := filepath.Glob(filepath.Join(clone, "objects", "pack", "*.pack"))
		return found
	}
	for range 45 {
		runGit(t, dir, "commit", "--allow-empty", "-m", "More")
		w.sync()
	}
	assert.Len(t, packs(), 46)
	require.NoError(t, base.Close())
	w.ship("b")
	assert.Len(t, packs(), 9)
	w.states("a=pushed b=pushed")
	runGit(t, clone, "fsck", "--strict")
}

func TestTryingAFixOnAnotherBranchIsNoMerge(t *testing.T) {
	t.Parallel()
	plain, origin, cloned := checkout(t), checkout(t), t.TempDir()
	runGit(t, origin, "branch", "-m", "trunk")
	runGit(t, cloned, "clone", origin, ".")
	for dir, base := range map[string]string{plain: "master", cloned: "trunk"} {
		w := newWorld(t, dir)
		w.ship("a")
		runGit(t, dir, "checkout", "-b", "try")
		runGit(t, dir, "am", filepath.Join(w.dir(), patchFile))
		w.sync()
		w.states("a=pushed")
		runGit(t, dir, "branch", "-f", base, "try")
		w.sync()
		w.states("a=merged")
	}
}

func TestAnyCheckoutThatGitAcceptsWillDo(t *testing.T) {
	t.Parallel()
	origin := checkout(t)
	require.NoError(t, os.WriteFile(filepath.Join(origin, "d.py"), []byte(mended), 0o600))
	runGit(t, origin, "commit", "-am", "Second")
	runGit(t, origin, "config", "uploadpack.allowFilter", "true")
	clone := func(options string) string { return "clone " + options + " " + origin + " ." }
	for name, commands := range map[string][]string{
		"sparse":           {clone(""), "sparse-checkout set src"},
		"a pull request's": {clone(""), "config branch.try.merge refs/pull/7/head"},
		"rebasing merges":  {clone(""), "config branch.master.rebase merges"},
		"negative refspec": {clone(""), "config --add remote.origin.fetch ^refs/heads/wip"},
		"maintained":       {clone(""), "maintenance run --task=loose-objects", "prune-packed"},
		"without blobs":    {clone("--no-local --filter=blob:none")},
		"shared":           {clone("--shared")},
		"separate git dir": {clone("--separate-git-dir=" + filepath.Join(t.TempDir(), "git"))},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			for _, command := range commands {
				runGit(t, dir, strings.Fields(command)...)
			}
			before := contentsOf(t, dir)
			w := newWorld(t, dir)
			w.ship("a")
			w.states("a=pushed")
			assert.Equal(t, before, contentsOf(t, dir))
			runGit(t, filepath.Join(w.dir(), cloneFolder), "fsck", "--strict")
		})
	}
	t.Run("linked worktree", func(t *testing.T) {
		dir := filepath.Join(t.TempDir(), "linked")
		runGit(t, origin, "worktree", "add", dir)
		w := newWorld(t, dir)
		w.ship("a")
		w.states("a=pushed")
	})
	for want, command := range map[string]string{
		"as a partial clone does": clone("--no-local --filter=blob:none --no-checkout"),
		"names objects by sha256": "init --object-format=sha256",
		"the top folder":          "version",
	} {
		dir := t.TempDir()
		runGit(t, dir, strings.Fields(command)...)
		err := newWorld(t, dir).reconciler().Sync(t.Context())
		assert.ErrorContains(t, err, want)
	}
}

func TestAFoldersHistoryIsNotCopied(t *testing.T) {
	t.Parallel()
	dir := checkout(t)
	first := runGit(t, dir, "rev-parse", "HEAD")
	runGit(t, dir, "commit", "--allow-empty", "-m", "Second")
	w := newWorld(t, dir)
	w.ship("a")
	clone := filepath.Join(w.dir(), cloneFolder)
	assert.NotContains(t, runGit(t, clone, "cat-file", "--batch-all-objects", "--batch-check"), first)
	tip, err := branch.FetchedBase(w.reconciler().clone)
	require.NoError(t, err)
	parent, err := tip.Parent(0)
	require.NoError(t, err, "a prompt can still name recent commits")
	assert.Equal(t, first, parent.Hash.String())

	runGit(t, dir, "commit", "--amend", "--allow-empty", "-m", "Second, reworded")
	w.sync()
	assert.Equal(t, "Mend a\nSecond, reworded", runGit(t, clone, "log", "--format=%s", ourBranch))
}

func TestALostStateFolderFindsTheFixesThatGitApplied(t *testing.T) {
	t.Parallel()
	dir := checkout(t)
	w := newWorld(t, dir)
	w.ship("a")
	runGit(t, dir, "am", filepath.Join(w.dir(), patchFile))
	w.loseState()
	w.sync()
	w.states("a=merged")
}
