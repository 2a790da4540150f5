package branch

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
)

// Each fetch that brings something adds a pack, and every pack slows each read. Above maxPacks, all but the keptPacks
// largest are merged, so the first fetch is not written again.
const (
	maxPacks  = 40
	keptPacks = 8
	// deltaWindow is git's own default.
	deltaWindow = 10
)

// Compact merges the small packs of the clone in dir, if there are too many. It drops no object, and can be cut short
// at any point. No Repo that is open on the clone may be used afterwards.
func Compact(dir string) error {
	folder := filepath.Join(dir, "objects", "pack")
	entries, _ := os.ReadDir(folder) // there may be no clone yet
	var packs []string
	sizes := map[string]int64{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "pack-") && filepath.Ext(entry.Name()) == ".pack" {
			stem := filepath.Join(folder, strings.TrimSuffix(entry.Name(), ".pack"))
			packs, sizes[stem] = append(packs, stem), info.Size()
		}
	}
	if len(packs) <= maxPacks {
		return nil
	}
	slices.SortFunc(packs, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	if err := mergePacks(dir, packs[keptPacks:]); err != nil {
		return fmt.Errorf("compact the clone: %w", err)
	}
	return nil
}

// mergePacks takes the packs' paths without their extension.
func mergePacks(dir string, packs []string) error {
	clone, err := git.PlainOpen(dir)
	if err != nil {
		return err
	}
	var objects []plumbing.Hash
	for _, pack := range packs {
		listed, err := indexed(pack + ".idx")
		if err != nil {
			return err
		}
		objects = append(objects, listed...)
	}
	plumbing.HashesSort(objects)
	merged, err := writePack(clone.Storer, clone.Storer, slices.Compact(objects), deltaWindow)
	if err != nil {
		return err
	}
	for _, pack := range packs {
		if filepath.Base(pack) == "pack-"+merged.String() { // an earlier try got as far as writing it
			continue
		}
		if err := os.Remove(pack + ".pack"); err != nil {
			return err
		}
		_, _ = os.Remove(pack+".idx"), os.Remove(pack+".rev") // without their pack they are never read
	}
	return nil
}

func indexed(path string) (objects []plumbing.Hash, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(file).Decode(index); err != nil {
		return nil, err
	}
	entries, err := index.Entries()
	if err != nil {
		return nil, err
	}
	defer entries.Close()
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		objects = append(objects, entry.Hash)
	}
}
