package branch

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage"
	"github.com/go-git/go-git/v5/storage/memory"
)

// batchBytes is about how much is copied into one pack, since go-git holds a pack's objects in memory.
const batchBytes = 16 << 20

// copier copies a commit from one repository to another. An object is written only after all that it needs, so a copy
// that is cut short leaves nothing that seems whole and is not.
type copier struct {
	// to is asked what it has, and packs is where its packs are written.
	from, to, packs storage.Storer
	// parents is set if the commit's ancestors are copied too.
	parents bool

	batch  *memory.Storage
	hashes []plumbing.Hash
	bytes  int64
}

func (c *copier) copy(ctx context.Context, commit plumbing.Hash) error {
	c.batch = memory.NewStorage()
	if err := c.add(ctx, commit); err != nil {
		return err
	}
	return c.flush()
}

func (c *copier) add(ctx context.Context, hash plumbing.Hash) error {
	if ctx.Err() != nil || c.batch.HasEncodedObject(hash) == nil || c.to.HasEncodedObject(hash) == nil {
		return ctx.Err()
	}
	found, err := c.from.EncodedObject(plumbing.AnyObject, hash)
	if err != nil {
		return fmt.Errorf("read object %s: %w", hash, err)
	}
	needs, err := c.needsOf(found)
	if err != nil {
		return fmt.Errorf("read object %s: %w", hash, err)
	}
	for _, needed := range needs {
		if err := c.add(ctx, needed); err != nil {
			return err
		}
	}
	if _, err := c.batch.SetEncodedObject(found); err != nil {
		return err
	}
	c.hashes = append(c.hashes, hash)
	c.bytes += found.Size()
	if c.bytes < batchBytes {
		return nil
	}
	return c.flush()
}

// needsOf leaves out submodules.
func (c *copier) needsOf(encoded plumbing.EncodedObject) (needs []plumbing.Hash, err error) {
	found, err := object.DecodeObject(c.from, encoded)
	switch found := found.(type) {
	case *object.Commit:
		needs = append(needs, found.TreeHash)
		if c.parents {
			needs = append(needs, found.ParentHashes...)
		}
	case *object.Tree:
		for _, entry := range found.Entries {
			if entry.Mode != filemode.Submodule {
				needs = append(needs, entry.Hash)
			}
		}
	}
	return needs, err
}

func (c *copier) flush() error {
	if len(c.hashes) == 0 {
		return nil
	}
	// A search for deltas would cost many times the copy itself, and one commit's files have little in common.
	_, err := writePack(c.batch, c.packs, c.hashes, 0)
	c.batch, c.hashes, c.bytes = memory.NewStorage(), nil, 0
	return err
}

// writePack returns the name of the new pack, which appears whole or not at all.
func writePack(from, to storage.Storer, objects []plumbing.Hash, deltaWindow uint) (plumbing.Hash, error) {
	packs, ok := to.(storer.PackfileWriter)
	if !ok {
		return plumbing.ZeroHash, errors.New("the repository takes no packs")
	}
	pack, err := packs.PackfileWriter()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	name, err := packfile.NewEncoder(pack, from, false).Encode(objects, deltaWindow)
	return name, errors.Join(err, pack.Close())
}
