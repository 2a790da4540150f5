package branch

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// MaxCommits is how many commits the branch may have that the base lacks.
const MaxCommits = 1000

// History is a set of commits with all their ancestors.
type History map[plumbing.Hash]bool

// Extend adds a commit and its ancestors to a history. It reads them all, since commit dates cannot be trusted to say
// when to stop.
func (r *Repo) Extend(ctx context.Context, h History, commit string) error {
	for queue := []plumbing.Hash{plumbing.NewHash(commit)}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		if h[queue[0]] {
			continue
		}
		h[queue[0]] = true
		c, err := object.GetCommit(r.store, queue[0])
		if err == nil {
			queue = append(queue, c.ParentHashes...)
		} else if !errors.Is(err, plumbing.ErrObjectNotFound) { // the edge of a shallow clone
			return fmt.Errorf("read commit %s: %w", queue[0], err)
		}
	}
	return ctx.Err()
}

// Ahead returns the commits that head has and a history lacks, parents first, and the newest commit that both have.
func (r *Repo) Ahead(head string, h History) (commits []Commit, fork string, err error) {
	var shared []*object.Commit
	seen := map[plumbing.Hash]bool{}
	var visit func(plumbing.Hash) error
	visit = func(hash plumbing.Hash) error {
		if seen[hash] {
			return nil
		}
		seen[hash] = true
		c, err := r.commit(hash.String())
		switch {
		case err != nil:
			return err
		case h[hash]:
			shared = append(shared, c)
			return nil
		case len(seen)-len(shared) > MaxCommits:
			return fmt.Errorf("the branch has over %d commits that the base lacks: check fix.base, or set another fix.branch", MaxCommits)
		}
		for _, parent := range c.ParentHashes {
			if err := visit(parent); err != nil {
				return err
			}
		}
		commits = append(commits, describe(c))
		return nil
	}
	if err := visit(plumbing.NewHash(head)); err != nil {
		return nil, "", err
	}
	if len(shared) == 0 {
		return nil, "", errors.New("the branch shares no history with the base: delete it, or set another fix.branch")
	}
	if shared, err = object.Independents(shared); err != nil {
		return nil, "", fmt.Errorf("find where the branch left the base: %w", err)
	}
	return commits, shared[0].Hash.String(), nil
}
