package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// maxCommits is how many commits the branch may have that the base lacks.
const maxCommits = 1000

// History is a set of commits with all their ancestors.
type History map[plumbing.Hash]bool

// historyFile, in the clone, holds the last base that was walked and its ancestors, as raw hashes, and then their
// checksum. Commit dates cannot be trusted to say when a walk may stop, but this can.
const historyFile = "snagwatch-history"

// HistoryOf returns the base's history. It reads only the commits since the last call, unless the base was rewritten.
func (r *Repo) HistoryOf(ctx context.Context, base string) (History, error) {
	path, tip := filepath.Join(r.options.Dir, historyFile), plumbing.NewHash(base)
	last, h := loadHistory(path)
	if last == tip {
		return h, nil
	}
	met, err := r.walk(ctx, h, tip)
	if err == nil && !last.IsZero() && !met[last] {
		h = History{}
		_, err = r.walk(ctx, h, tip)
	}
	if err != nil {
		return nil, err
	}
	data := slices.Clone(tip[:])
	for hash := range h {
		data = append(data, hash[:]...)
	}
	sum := plumbing.ComputeHash(plumbing.BlobObject, data)
	if err := os.WriteFile(path, append(data, sum[:]...), 0o600); err != nil {
		return nil, fmt.Errorf("keep the base's history: %w", err)
	}
	return h, nil
}

// loadHistory returns an empty history for a file that is missing or torn.
func loadHistory(path string) (tip plumbing.Hash, h History) {
	data, _ := os.ReadFile(path)
	end := len(data) - len(tip)
	if end < len(tip) || end%len(tip) != 0 || plumbing.ComputeHash(plumbing.BlobObject, data[:end]) != plumbing.Hash(data[end:]) {
		return tip, History{}
	}
	h = make(History, end/len(tip))
	for hash := range slices.Chunk(data[:end], len(tip)) {
		h[plumbing.Hash(hash)] = true
	}
	return plumbing.Hash(data), h
}

// Extend adds a commit and its ancestors to a history.
func (r *Repo) Extend(ctx context.Context, h History, commit string) error {
	_, err := r.walk(ctx, h, plumbing.NewHash(commit))
	return err
}

// walk extends a history, and returns the commits of it that it stopped at.
func (r *Repo) walk(ctx context.Context, h History, from plumbing.Hash) (met map[plumbing.Hash]bool, err error) {
	met = map[plumbing.Hash]bool{}
	for queue := []plumbing.Hash{from}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		if h[queue[0]] {
			met[queue[0]] = true
			continue
		}
		h[queue[0]] = true
		c, err := object.GetCommit(r.store, queue[0])
		if err == nil {
			queue = append(queue, c.ParentHashes...)
		} else if !errors.Is(err, plumbing.ErrObjectNotFound) { // the edge of a shallow clone
			return nil, fmt.Errorf("read commit %s: %w", queue[0], err)
		}
	}
	return met, ctx.Err()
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
		case len(seen)-len(shared) > maxCommits:
			return fmt.Errorf("the branch has over %d commits that the base lacks: check fix.base, or set another fix.branch", maxCommits)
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
