package branch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// maxCommits is how many commits the branch may have that the base lacks.
const maxCommits = 1000

var (
	errTooFar    = fmt.Errorf("the branch has over %d commits that the base lacks: check fix.base, or set another fix.branch", maxCommits)
	errUnrelated = errors.New("the branch shares no history with the base: delete it, or set another fix.branch")
)

// Divergence is how a branch differs from its base.
type Divergence struct {
	// Commits are the branch's own, parents first.
	Commits []Commit
	// Forks are the commits that those were built on or have merged, newest first. There is at least one.
	Forks []string
}

// Ahead returns the commits that head has and base lacks. It also leaves out the history of each former commit, and of
// the base that a sealed commit names: what the base once held is not the branch's own. It fetches more history if it
// needs to.
func (r *Repo) Ahead(ctx context.Context, head, base string, former ...string) (Divergence, error) {
	for {
		w := &walk{repo: r, nodes: map[plumbing.Hash]*node{}}
		err := w.run(ctx, head, base, former)
		if err != nil && !errors.Is(err, errTooFar) {
			return Divergence{}, err
		}
		if w.cutShort() {
			deeper, err := r.remote.deepen(ctx)
			if err != nil {
				return Divergence{}, err
			}
			if deeper {
				continue
			}
		}
		if err != nil {
			return Divergence{}, err
		}
		return w.divergence(plumbing.NewHash(head))
	}
}

// Contains reports whether commit is base or one of its ancestors.
func (r *Repo) Contains(ctx context.Context, base, commit string) (bool, error) {
	d, err := r.Ahead(ctx, commit, base)
	if errors.Is(err, errTooFar) || errors.Is(err, errUnrelated) {
		return false, nil
	}
	return len(d.Commits) == 0, err
}

// FirstParents returns tip and its ancestors along first parents, oldest first: at most limit, and only those at hand.
func (r *Repo) FirstParents(tip string, limit int) []Commit {
	var commits []Commit
	for c, ok := r.Find(tip); ok && len(commits) < limit; c, ok = r.Find(c.Parent) {
		commits = append(commits, c)
	}
	slices.Reverse(commits)
	return commits
}

// reach says from which tips a commit can be reached.
type reach uint8

const (
	fromHead reach = 1 << iota
	fromBase
	fromFormer
)

type node struct {
	*object.Commit
	reach reach
	// cut is set if a parent is not at hand.
	cut bool
}

func (n *node) own() bool { return n.reach == fromHead }

// walk visits commits newest first, as git does, so its work follows the distance between the tips and not the length
// of the history. A wrong date makes it longer: it never ends while a commit that only the head reaches has parents left.
type walk struct {
	repo  *Repo
	nodes map[plumbing.Hash]*node
	// queue holds the commits whose parents have yet to learn of their reach, oldest first.
	queue []*node
	// own holds the visited commits that only the head reached at the time.
	own []*node
}

func (w *walk) run(ctx context.Context, head, base string, former []string) error {
	if err := errors.Join(w.mark(plumbing.NewHash(head), fromHead), w.mark(plumbing.NewHash(base), fromBase)); err != nil {
		return err
	}
	for _, hash := range former {
		if err := w.markFormer(hash); err != nil {
			return err
		}
	}
	for len(w.queue) > 0 && ctx.Err() == nil {
		n := w.queue[len(w.queue)-1]
		if !slices.ContainsFunc(w.queue, (*node).own) && !w.mayDescendFromOwn(n) {
			break
		}
		w.queue = w.queue[:len(w.queue)-1]
		if err := w.visit(n); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *walk) visit(n *node) error {
	if n.own() {
		w.own = append(slices.DeleteFunc(w.own, func(n *node) bool { return !n.own() }), n)
		if len(w.own) > maxCommits {
			return errTooFar
		}
		if c := describe(n.Commit); c.Sealed {
			if err := w.markFormer(c.Base); err != nil {
				return err
			}
		}
	}
	for _, parent := range n.ParentHashes {
		err := w.mark(parent, n.reach)
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			n.cut = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) mark(hash plumbing.Hash, from reach) error {
	n := w.nodes[hash]
	if n == nil {
		c, err := w.repo.commit(hash.String())
		if err != nil {
			return err
		}
		n = &node{Commit: c}
		w.nodes[hash] = n
	}
	if n.reach&from == from {
		return nil
	}
	n.reach |= from
	if !slices.Contains(w.queue, n) {
		at, _ := slices.BinarySearchFunc(w.queue, n, byDate)
		w.queue = slices.Insert(w.queue, at, n)
	}
	return nil
}

// markFormer passes over a commit that is not at hand, as one that a rewritten base has dropped may not be.
func (w *walk) markFormer(hash string) error {
	if hash == "" {
		return nil
	}
	if err := w.mark(plumbing.NewHash(hash), fromFormer); !errors.Is(err, plumbing.ErrObjectNotFound) {
		return err
	}
	return nil
}

func byDate(a, b *node) int { return a.Committer.When.Compare(b.Committer.When) }

func (w *walk) mayDescendFromOwn(n *node) bool {
	return slices.ContainsFunc(w.own, func(own *node) bool { return own.own() && byDate(n, own) >= 0 })
}

// cutShort reports whether history that is not at hand could change the answer.
func (w *walk) cutShort() bool {
	for _, n := range w.nodes {
		if n.cut && (n.own() || n.reach&^fromFormer == fromBase && w.mayDescendFromOwn(n)) {
			return true
		}
	}
	return false
}

func (w *walk) divergence(head plumbing.Hash) (Divergence, error) {
	var d Divergence
	var forks []*node
	var list func(plumbing.Hash)
	list = func(hash plumbing.Hash) {
		n := w.nodes[hash]
		delete(w.nodes, hash)
		switch {
		case n == nil:
		case n.own():
			for _, parent := range n.ParentHashes {
				list(parent)
			}
			d.Commits = append(d.Commits, describe(n.Commit))
		default:
			forks = append(forks, n)
		}
	}
	list(head)
	if len(forks) == 0 {
		return Divergence{}, errUnrelated
	}
	// Of two with one date, the one that was merged in later comes first.
	slices.SortStableFunc(forks, byDate)
	for _, n := range slices.Backward(forks) {
		d.Forks = append(d.Forks, n.Hash.String())
	}
	return d, nil
}
