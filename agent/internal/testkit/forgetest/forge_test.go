package forgetest

import (
	"strings"
	"testing"

	"github.com/google/go-github/v62/github"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Gitea is the reference for what the fake does with branches.
func TestBothForgesMergeAlike(t *testing.T) {
	Each(t, func(t *testing.T, f *Forge) {
		f.Push(Base, "seed", map[string]string{"a/a.txt": "1\n", "gone.txt": "x\n"})
		f.Push("topic", "change", map[string]string{"a/a.txt": "2\n", "gone.txt": ""})
		number := f.OpenPull(Writer, "topic", "")
		f.Push(Base, "move on", map[string]string{"b.txt": "3\n"})
		f.Merge(number)
		assert.Equal(t, map[string]string{"a/a.txt": "2\n", "b.txt": "3\n"}, f.Files(Base))
		assert.Equal(t, f.Head("topic"), f.Log(Base)[0].ParentHashes[1].String())
		assert.Equal(t, "merged", f.Pulls()[0].State)
		f.DeleteBranch("topic")
		assert.Equal(t, []string{Base}, f.Branches())
	})
}

func TestFakeIsStrict(t *testing.T) {
	f := Fake(t)
	f.Push(Base, "seed", map[string]string{"a": "1"})
	f.Push("topic", "change", map[string]string{"a": "2"})
	pulls := f.URL + "repos/" + f.Project + "/pulls"
	open := func(head, body string) error {
		return send("POST", pulls, f.Token, github.NewPullRequest{Title: &head, Head: &head, Base: new(Base), Body: &body}, nil)
	}
	require.ErrorContains(t, open(Base, ""), "No commits between")
	require.ErrorContains(t, open("missing", ""), "422")
	require.ErrorContains(t, open("topic", strings.Repeat("é", maxBody+1)), "too long")
	require.NoError(t, open("topic", strings.Repeat("é", maxBody)))
	require.ErrorContains(t, open("topic", ""), "already exists")
	require.NoError(t, open("fork:topic", ""))

	for query, want := range map[string]int{"topic": 2, Owner + ":topic": 1} {
		var found []github.PullRequest
		require.NoError(t, send("GET", pulls+"?head="+query, f.Token, nil, &found))
		assert.Len(t, found, want, query)
	}
	f.DeleteBranch("topic")
	assert.Equal(t, "closed", f.Pulls()[1].State)
}
