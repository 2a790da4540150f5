package forgetest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-git/go-billy/v5/memfs"
	"github.com/go-git/go-billy/v5/util"
	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/require"
)

// Push commits files on a branch, which starts from Base if it is new, and returns the commit. Empty content deletes a
// file.
func (f *Forge) Push(branch, message string, files map[string]string) string {
	f.t.Helper()
	c := f.clone()
	var parents []plumbing.Hash
	if tip := c.tip(branch); tip != nil {
		parents = append(parents, tip.Hash)
	} else if tip := c.tip(Base); tip != nil {
		parents = append(parents, tip.Hash)
	}
	commit := c.commit(branch, message, files, parents)
	if f.fake == nil {
		// Gitea learns of a first push in the background, and until then has no pull requests.
		require.NoError(f.t, patiently(func() error {
			return send("GET", f.URL+"repos/"+f.Project+"/pulls", f.tokens[Owner], nil, nil)
		}))
	}
	return commit
}

// Rewrite force-pushes a branch with its newest commits dropped, and one commit of these files in their place.
func (f *Forge) Rewrite(branch string, dropped int, message string, files map[string]string) string {
	f.t.Helper()
	return f.clone().commit(branch, message, files, []plumbing.Hash{f.Log(branch)[dropped].Hash})
}

// MergeInto merges Base into a branch, as the button that updates a pull request does. files are those that Base changed.
func (f *Forge) MergeInto(branch string, files map[string]string) string {
	f.t.Helper()
	c := f.clone()
	return c.commit(branch, "Merge "+Base, files, []plumbing.Hash{c.tip(branch).Hash, c.tip(Base).Hash})
}

// Lengthen pushes empty commits to a branch.
func (f *Forge) Lengthen(branch string, commits int) {
	f.t.Helper()
	c := f.clone()
	tip := c.tip(branch)
	for range commits {
		tip.ParentHashes = []plumbing.Hash{tip.Hash}
		tip.Committer.When = time.Now()
		encoded := c.repo.Storer.NewEncodedObject()
		require.NoError(f.t, tip.Encode(encoded))
		var err error
		tip.Hash, err = c.repo.Storer.SetEncodedObject(encoded)
		require.NoError(f.t, err)
	}
	c.push(branch, tip.Hash)
}

// DeleteBranch deletes a branch. The forge then closes its pull request.
func (f *Forge) DeleteBranch(branch string) {
	f.t.Helper()
	f.clone().send(":refs/heads/" + branch)
}

// Head returns a branch's commit, or "" if there is no such branch.
func (f *Forge) Head(branch string) string {
	f.t.Helper()
	if tip := f.clone().tip(branch); tip != nil {
		return tip.Hash.String()
	}
	return ""
}

// Branches returns the names of all branches, sorted.
func (f *Forge) Branches() []string {
	f.t.Helper()
	branches, err := f.clone().repo.Branches()
	require.NoError(f.t, err)
	var names []string
	require.NoError(f.t, branches.ForEach(func(ref *plumbing.Reference) error {
		names = append(names, ref.Name().Short())
		return nil
	}))
	slices.Sort(names)
	return names
}

// Files returns the content of every file on a branch.
func (f *Forge) Files(branch string) map[string]string {
	f.t.Helper()
	c := f.clone()
	return c.files(c.tip(branch))
}

// Log returns a branch's commits along first parents, newest first.
func (f *Forge) Log(branch string) []*object.Commit {
	f.t.Helper()
	var log []*object.Commit
	for commit := f.clone().tip(branch); commit != nil; {
		log = append(log, commit)
		if commit.NumParents() == 0 {
			break
		}
		parent, err := commit.Parent(0)
		require.NoError(f.t, err)
		commit = parent
	}
	return log
}

// mergeByHand merges whole files: one that both sides changed differently fails the test.
func (f *Forge) mergeByHand(number int, squash bool) {
	f.t.Helper()
	var pull github.PullRequest
	f.call(Owner, "GET", fmt.Sprintf("pulls/%d", number), nil, &pull)
	require.Equal(f.t, "open", pull.GetState())
	c := f.clone()
	base, head := c.tip(pull.GetBase().GetRef()), c.tip(pull.GetHead().GetRef())
	forks, err := base.MergeBase(head)
	require.NoError(f.t, err)
	before, ours, theirs := c.files(forks[0]), c.files(base), c.files(head)
	changed := map[string]string{}
	for _, side := range []map[string]string{before, theirs} {
		for path := range side {
			if theirs[path] != before[path] && theirs[path] != ours[path] {
				require.Equal(f.t, before[path], ours[path], "both sides changed %s", path)
				changed[path] = theirs[path]
			}
		}
	}
	parents := []plumbing.Hash{base.Hash, head.Hash}
	if squash {
		parents = parents[:1]
	}
	f.fake.markMerged(number)
	c.commit(pull.GetBase().GetRef(), fmt.Sprintf("%s (#%d)", pull.GetTitle(), number), changed, parents)
}

// clone is a fresh copy of every branch, in memory.
type clone struct {
	*Forge
	repo *git.Repository
	auth transport.AuthMethod
}

func (f *Forge) clone() clone {
	f.t.Helper()
	repo, err := git.Init(memory.NewStorage(), memfs.New())
	require.NoError(f.t, err)
	_, err = repo.CreateRemote(&gitconfig.RemoteConfig{
		Name: git.DefaultRemoteName, URLs: []string{f.CloneURL}, Fetch: []gitconfig.RefSpec{"+refs/heads/*:refs/heads/*"},
	})
	require.NoError(f.t, err)
	auth := &githttp.BasicAuth{Username: byHand, Password: f.tokens[Owner]}
	if err := repo.Fetch(&git.FetchOptions{Auth: auth}); !errors.Is(err, transport.ErrEmptyRemoteRepository) {
		require.NoError(f.t, err)
	}
	return clone{f, repo, auth}
}

func (c clone) tip(branch string) *object.Commit {
	ref, err := c.repo.Reference(plumbing.NewBranchReferenceName(branch), true)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return nil
	}
	require.NoError(c.t, err)
	commit, err := c.repo.CommitObject(ref.Hash())
	require.NoError(c.t, err)
	return commit
}

func (c clone) files(commit *object.Commit) map[string]string {
	require.NotNil(c.t, commit, "no such branch")
	files, err := commit.Files()
	require.NoError(c.t, err)
	content := map[string]string{}
	require.NoError(c.t, files.ForEach(func(file *object.File) (err error) {
		content[file.Name], err = file.Contents()
		return err
	}))
	return content
}

func (c clone) commit(branch, message string, files map[string]string, parents []plumbing.Hash) string {
	tree, err := c.repo.Worktree()
	require.NoError(c.t, err)
	if len(parents) > 0 {
		require.NoError(c.t, tree.Checkout(&git.CheckoutOptions{Hash: parents[0], Force: true}))
	}
	for path, content := range files {
		if content == "" {
			_, err = tree.Remove(path)
		} else if err = util.WriteFile(tree.Filesystem, path, []byte(content), 0o644); err == nil {
			_, err = tree.Add(path)
		}
		require.NoError(c.t, err)
	}
	author := &object.Signature{Name: Owner, Email: Owner + "@example.invalid", When: time.Now()}
	hash, err := tree.Commit(message, &git.CommitOptions{Author: author, Parents: parents, AllowEmptyCommits: true})
	require.NoError(c.t, err)
	c.push(branch, hash)
	return hash.String()
}

func (c clone) push(branch string, tip plumbing.Hash) {
	name := plumbing.NewBranchReferenceName(branch)
	require.NoError(c.t, c.repo.Storer.SetReference(plumbing.NewHashReference(name, tip)))
	c.send("+" + name.String() + ":" + name.String())
}

func (c clone) send(spec string) {
	require.NoError(c.t, c.repo.Push(&git.PushOptions{Auth: c.auth, RefSpecs: []gitconfig.RefSpec{gitconfig.RefSpec(spec)}}))
}
