// Package branch is the fix lane's own bare clone, and the one branch that it may push.
//
// Trees and commits are built from objects. There is never a worktree, so no path that a model named reaches the disk.
// A Repo is for one goroutine, and only one process at a time may fetch or push.
package branch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

var (
	// ErrMoved means that the branch is no longer where the push expected it. Nothing was changed.
	ErrMoved = errors.New("the branch moved during the sync")
	// ErrRefused means that the server did not accept the credentials, or wanted some.
	ErrRefused = errors.New("the git server refused access")
)

// Throttled is a git server's rate limit.
type Throttled struct{ For time.Duration }

func (t *Throttled) Error() string {
	return fmt.Sprintf("the git server asks for a pause of %s", t.For)
}

// Options name the repository and the two branches.
type Options struct {
	// Dir holds the clone.
	Dir string
	// Repository is a URL or a folder. Token goes with every request to it, so the caller must have checked the host.
	Repository, Token string
	// Base is empty for the repository's default branch.
	Base, Branch string
}

// Check says what is wrong with the options, without touching the disk or the network.
func (o Options) Check() error {
	if err := plumbing.NewBranchReferenceName(o.Branch).Validate(); err != nil || strings.HasPrefix(o.Branch, "refs/") {
		return fmt.Errorf("fix.branch %q is not a branch name: use one like fix/findings", o.Branch)
	}
	if strings.EqualFold(o.Branch, o.Base) {
		return fmt.Errorf("fix.branch may not be the base or default branch, %s: give fixes a branch of their own", o.Base)
	}
	return checkAddress(o.Repository)
}

// remote is where commits come from and go to.
type remote interface {
	// list returns its refs, HEAD among them.
	list(ctx context.Context) (map[plumbing.ReferenceName]*plumbing.Reference, error)
	// fetch brings the commits of these refs into the clone with little or no history, and sets each one's tracking ref.
	fetch(ctx context.Context, refs []*plumbing.Reference) error
	// deepen brings more history of the refs that were last fetched. It returns false if there is no more to be had.
	deepen(ctx context.Context) (bool, error)
	// swap moves a ref if it is still at from. The zero hash stands for no ref.
	swap(ctx context.Context, name plumbing.ReferenceName, from, to plumbing.Hash) error
}

func tracking(name plumbing.ReferenceName) plumbing.ReferenceName {
	return "refs/fetched/" + name[len("refs/"):]
}

// Repo is an open clone. It sees the objects that were there when it was opened, and those that it adds.
type Repo struct {
	options Options
	store   storage.Storer
	remote  remote
	// private is set if the repository is someone's checkout, which is only read: the branch then stays in the clone.
	private bool
}

// Open opens the clone, creating an empty one if need be.
func Open(o Options) (*Repo, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if err := create(o.Dir); err != nil {
		return nil, fmt.Errorf("create the clone: %w", err)
	}
	if _, err := git.PlainOpen(o.Dir); err != nil {
		return nil, fmt.Errorf("open the clone %s: %w; move it aside, and it is made again", o.Dir, err)
	}
	return attach(o, osfs.New(o.Dir))
}

// attach joins a clone's files to the repository that it is a clone of.
func attach(o Options, files billy.Filesystem) (*Repo, error) {
	clone := packStore{filesystem.NewStorage(files, cache.NewObjectLRU(cacheBytes))}
	path, local := folderOf(o.Repository)
	if !local {
		return &Repo{options: o, store: clone, remote: newServer(o.Repository, o.Token, clone)}, nil
	}
	source, err := openFolder(path, clone)
	if err != nil {
		return nil, err
	}
	return &Repo{options: o, store: source.withHistory(), remote: source, private: !source.store.bare}, nil
}

// create makes the clone appear whole or not at all.
func create(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	draft := dir + ".new"
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(filepath.Dir(dir), 0o700)); err != nil {
		return err
	}
	if _, err := git.PlainInit(draft, true); err != nil {
		return err
	}
	return os.Rename(draft, dir)
}

// Private reports whether the branch stays in the clone, because the repository is a checkout.
func (r *Repo) Private() bool { return r.private }

// Tips is what a fetch found.
type Tips struct {
	// BaseName is the base branch, and Base is its commit. Head is our branch's, or empty if there is none.
	BaseName, Base, Head string
	// LastBase is where the base was at the fetch before, or empty.
	LastBase string
	// Pulls holds the last commit of each pull request asked for, where the forge keeps one.
	Pulls map[int]string
}

// HasBranch reports whether our branch exists. It fetches nothing.
func (r *Repo) HasBranch(ctx context.Context) (bool, error) {
	refs, err := r.remote.list(ctx)
	if err != nil {
		return false, err
	}
	if _, err := r.baseAmong(refs); err != nil || !r.private {
		return refs[r.ref()] != nil, err
	}
	head, err := r.tip(r.ref())
	return head != "", err
}

// Fetch brings in the base, the branch and the heads of these pull requests, and nothing else.
func (r *Repo) Fetch(ctx context.Context, pulls ...int) (Tips, error) {
	refs, err := r.remote.list(ctx)
	if err != nil {
		return Tips{}, err
	}
	base, err := r.baseAmong(refs)
	if err != nil {
		return Tips{}, err
	}
	wanted := []*plumbing.Reference{base}
	if ours := refs[r.ref()]; ours != nil && !r.private {
		wanted = append(wanted, ours)
	}
	for _, number := range pulls {
		if ref := refs[pullRef(number)]; ref != nil {
			wanted = append(wanted, ref)
		}
	}
	lastBase, err := r.tip(tracking(base.Name()))
	if err != nil {
		return Tips{}, err
	}
	if err := r.remote.fetch(ctx, wanted); err != nil {
		return Tips{}, err
	}
	// The tracking refs are read, not the listing, since a ref may have moved between the two.
	fetched := map[plumbing.ReferenceName]string{}
	for _, ref := range wanted {
		fetched[ref.Name()], err = r.tip(tracking(ref.Name()))
		if err != nil {
			return Tips{}, err
		}
	}
	tips := Tips{
		BaseName: strings.TrimPrefix(base.Name().String(), "refs/heads/"), Base: fetched[base.Name()], LastBase: lastBase,
		Head: fetched[r.ref()], Pulls: map[int]string{},
	}
	for _, number := range pulls {
		tips.Pulls[number] = fetched[pullRef(number)]
	}
	if r.private {
		tips.Head, err = r.tip(r.ref())
	}
	return tips, err
}

func pullRef(number int) plumbing.ReferenceName {
	return plumbing.ReferenceName(fmt.Sprintf("refs/pull/%d/head", number))
}

func (r *Repo) ref() plumbing.ReferenceName { return plumbing.NewBranchReferenceName(r.options.Branch) }

// tip returns "" for a ref that the clone lacks.
func (r *Repo) tip(name plumbing.ReferenceName) (string, error) {
	ref, err := r.store.Reference(name)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("read %s in the clone: %w", name, err)
	}
	return ref.Hash().String(), nil
}

func (r *Repo) baseAmong(refs map[plumbing.ReferenceName]*plumbing.Reference) (*plumbing.Reference, error) {
	var usual plumbing.ReferenceName
	if head := refs[plumbing.HEAD]; head != nil {
		usual = head.Target()
	}
	name := usual
	if r.options.Base != "" {
		name = plumbing.NewBranchReferenceName(r.options.Base)
	} else if r.private {
		name = cmp.Or(trunkAmong(refs), usual)
	}
	if strings.EqualFold(name.String(), r.ref().String()) || !r.private && strings.EqualFold(usual.String(), r.ref().String()) {
		return nil, fmt.Errorf("fix.branch may not be the base or default branch, %s: give fixes a branch of their own, or set fix.base", r.options.Branch)
	}
	if base := refs[name]; base != nil && name.IsBranch() {
		return base, nil
	}
	return nil, fmt.Errorf("the repository has no branch %q to build on: set fix.base to one that has a commit", name.Short())
}

// trunkAmong returns a checkout's default branch, or "". Its HEAD is only what its user is looking at: to follow that
// would take a fix that is being tried out for merged.
func trunkAmong(refs map[plumbing.ReferenceName]*plumbing.Reference) plumbing.ReferenceName {
	names := []plumbing.ReferenceName{plumbing.Main, plumbing.Master}
	if head := refs[plumbing.NewRemoteHEADReferenceName(git.DefaultRemoteName)]; head != nil {
		names = slices.Insert(names, 0, plumbing.NewBranchReferenceName(strings.TrimPrefix(head.Target().Short(), git.DefaultRemoteName+"/")))
	}
	for _, name := range names {
		if refs[name] != nil {
			return name
		}
	}
	return ""
}

// Push moves the branch from one commit to another, and fails with ErrMoved if it is anywhere else. An empty from
// creates it, and an empty to deletes it. No other ref can be pushed.
func (r *Repo) Push(ctx context.Context, from, to string) error {
	var err error
	if to == "" {
		err = r.store.RemoveReference(r.ref())
	} else {
		err = r.store.SetReference(plumbing.NewHashReference(r.ref(), plumbing.NewHash(to)))
	}
	if err != nil || r.private {
		return err
	}
	return r.remote.swap(ctx, r.ref(), plumbing.NewHash(from), plumbing.NewHash(to))
}
