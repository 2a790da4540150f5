package branch

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/go-git/go-billy/v5/util"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// shallowFile lists the commits whose parents the clone lacks, for git and for servers.
const shallowFile = "shallow"

// SetShallow replaces the list whole or not at all. A torn one would tell servers of history that the clone lacks.
func (s packStore) SetShallow(commits []plumbing.Hash) error {
	disk := s.Filesystem()
	if len(commits) == 0 {
		if err := disk.Remove(shallowFile); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	var text []byte
	for _, hash := range commits {
		text = fmt.Appendln(text, hash)
	}
	if err := util.WriteFile(disk, shallowFile+".new", text, 0o600); err != nil {
		return err
	}
	return disk.Rename(shallowFile+".new", shallowFile)
}

// addShallow lists a commit that is about to arrive without its parents.
func (s packStore) addShallow(commit plumbing.Hash) error {
	listed, err := s.Shallow()
	if err != nil || slices.Contains(listed, commit) {
		return err
	}
	return s.SetShallow(append(listed, commit))
}

// trimShallow drops from the list the commits that never arrived and those whose parents have. go-git only ever adds.
func (s packStore) trimShallow() error {
	listed, err := s.Shallow()
	if err != nil {
		return err
	}
	absent := func(hash plumbing.Hash) bool { return s.HasEncodedObject(hash) != nil }
	return s.SetShallow(slices.DeleteFunc(listed, func(hash plumbing.Hash) bool {
		c, err := object.GetCommit(s, hash)
		return errors.Is(err, plumbing.ErrObjectNotFound) || err == nil && !slices.ContainsFunc(c.ParentHashes, absent)
	}))
}
