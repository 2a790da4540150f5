package branch

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
)

// graph is a repository of empty commits in memory.
type graph struct {
	*Repo
	// ancestors holds those of each commit, and the commit itself.
	ancestors map[string]map[string]bool
}

func newGraph() graph {
	return graph{&Repo{store: memory.NewStorage(), remote: &folder{}}, map[string]map[string]bool{}}
}

func (g graph) add(t require.TestingT, second int, parents ...string) string {
	c := &object.Commit{Message: fmt.Sprint(len(g.ancestors)), Committer: object.Signature{When: time.Unix(int64(second), 0)}}
	ancestors := map[string]bool{}
	for _, parent := range parents {
		c.ParentHashes = append(c.ParentHashes, plumbing.NewHash(parent))
		maps.Copy(ancestors, g.ancestors[parent])
	}
	hash, err := g.put(c)
	require.NoError(t, err)
	ancestors[hash.String()], g.ancestors[hash.String()] = true, ancestors
	return hash.String()
}

func TestAheadIsTheDifferenceOfTwoHistories(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(t *rapid.T) {
		g, now := newGraph(), 0
		all := []string{g.add(t, now)}
		for range rapid.IntRange(1, 25).Draw(t, "commits") {
			now += rapid.IntRange(0, 1).Draw(t, "seconds")
			all = append(all, g.add(t, now, rapid.SliceOfNDistinct(rapid.SampledFrom(all), 1, min(2, len(all)), rapid.ID).Draw(t, "parents")...))
		}
		head, base := rapid.SampledFrom(all).Draw(t, "head"), rapid.SampledFrom(all).Draw(t, "base")
		d, err := g.Ahead(ctx, head, base)
		require.NoError(t, err)
		var got []string
		for _, c := range d.Commits {
			got = append(got, c.Hash)
		}
		require.ElementsMatch(t, slices.DeleteFunc(all, func(c string) bool { return !g.ancestors[head][c] || g.ancestors[base][c] }), got)
	})
}

func TestAWrongDateDropsNothingAndOldHistoryIsNotRead(t *testing.T) {
	g := newGraph()
	fork := g.add(t, 0)
	for second := range 200 {
		fork = g.add(t, second, fork)
	}
	head, base, backdated := g.add(t, 300, fork), g.add(t, 301, fork), g.add(t, 5, fork)
	contains, err := g.Contains(t.Context(), backdated, fork)
	require.NoError(t, err)
	assert.True(t, contains)

	store := &countingStore{Storer: g.store}
	g.store = store
	d, err := g.Ahead(t.Context(), head, base)
	require.NoError(t, err)
	assert.Equal(t, []string{fork}, d.Forks)
	assert.Equal(t, 3, store.reads)
}

func TestAServersHistoryIsFetchedOnlyAsFarAsNeeded(t *testing.T) {
	t.Parallel()
	forgetest.Each(t, func(t *testing.T, f *forgetest.Forge) {
		root := f.Push(forgetest.Base, "Start", map[string]string{"start": "x"})
		f.Lengthen(forgetest.Base, 250)
		fork := f.Head(forgetest.Base)
		f.Push("fix/all", "Mend", map[string]string{"a": "x"})
		time.Sleep(time.Second) // so that dates tell the fork's history from the branch
		f.Lengthen(forgetest.Base, 120)
		r := open(t, f.CloneURL, f.Token)
		tips, err := r.Fetch(t.Context())
		require.NoError(t, err)
		assert.Len(t, r.FirstParents(tips.Base, 1000), depths[0])
		d, err := r.Ahead(t.Context(), tips.Head, tips.Base)
		require.NoError(t, err)
		assert.Equal(t, []string{fork}, d.Forks)
		assert.Len(t, d.Commits, 1)
		_, held := r.Find(root)
		assert.False(t, held)
		require.NoError(t, r.Push(t.Context(), tips.Head, commitOn(t, r, tips.Head, map[string][]byte{"b": {}}).Hash))
	})
}

type countingStore struct {
	storage.Storer
	reads int
}

func (s *countingStore) EncodedObject(kind plumbing.ObjectType, hash plumbing.Hash) (plumbing.EncodedObject, error) {
	s.reads++
	return s.Storer.EncodedObject(kind, hash)
}
