package tail

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Known holds the cursors that a cycle's logs had when it began, so that content which turns up under another path is
// not read again. It is safe for concurrent use, and a nil Known is empty.
type Known struct {
	heads  iter.Seq2[string, Heads]
	cursor func(source string) Cursor
	index  func() headIndex

	mu      sync.Mutex
	folders map[string]*folder
}

// knownMark is a mark with the path of its source.
type knownMark struct {
	*mark
	source string
}

type headIndex struct {
	sources map[headKey][]string
	lengths []int // those of the keys, in rising order
}

// NewKnown takes the heads of each source, and a function that returns its cursor, which is zero for any other path. It
// uses the first only if a file with unknown content turns up, and the second only for sources that start as that does.
func NewKnown(heads iter.Seq2[string, Heads], cursor func(source string) Cursor) *Known {
	k := &Known{heads: heads, cursor: cursor, folders: map[string]*folder{}}
	k.index = sync.OnceValue(k.buildIndex)
	return k
}

func (k *Known) buildIndex() headIndex {
	index := headIndex{sources: map[headKey][]string{}}
	lengths := map[int]bool{}
	for source, heads := range k.heads {
		for key := range heads.all {
			index.sources[key] = append(index.sources[key], source)
			lengths[key.length] = true
		}
	}
	for key, sources := range index.sources {
		slices.Sort(sources)
		index.sources[key] = slices.Compact(sources)
	}
	index.lengths = slices.Sorted(maps.Keys(lengths))
	return index
}

// startingLike returns the marks that were made in files which start as f does.
func (k *Known) startingLike(f *file) (found []knownMark) {
	if k == nil {
		return nil
	}
	index := k.index()
	for _, length := range index.lengths {
		if length > len(f.head) {
			break
		}
		start := headKey{length, f.headSum(length)}
		for _, source := range index.sources[start] {
			marks := k.cursor(source).Marks
			for i := range marks {
				if key, ok := marks[i].headKey(); ok && key == start {
					found = append(found, knownMark{&marks[i], source})
				}
			}
		}
	}
	return found
}

// hasOriginalOf reports whether a path is that of a known log with the ending of a compressed file added.
func (k *Known) hasOriginalOf(path string) bool {
	plain := unpackedName(path)
	return k != nil && plain != path && k.cursor(plain).Seen
}

// folder returns the cycle's one listing of a folder.
func (k *Known) folder(path string) *folder {
	if k == nil {
		return &folder{path: path}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.folders[path] == nil {
		k.folders[path] = &folder{path: path}
	}
	return k.folders[path]
}

// inherit gives m the mark of another source, if m's content was read there before it was moved. A rotated file may have
// been read further as a source of its own, while there was no live file beside it.
func (o *opener) inherit(m *member) {
	if m.role == roleLive && m.mark != nil && m.mark.Missed == 0 {
		return
	}
	for _, k := range o.opt.Known.startingLike(m.file) {
		further := m.mark == nil || k.Offset > m.mark.Offset
		related := k.source != o.src.Path && (o.opt.Related == nil || o.opt.Related(k.source))
		if further && related && m.holds(k.mark) && o.movedHere(m.file, k) {
			m.mark = k.mark
		}
	}
}

// movedHere tells a file that was moved from a twin, whose lines count too. The file holds the mark. It was moved if it
// is the same file, or has a rotated name below the log's folder or in an archive. Otherwise the first file must have
// lost that content, and this one must have a rotated name, dated lines, or a whole window of it outside a numbered series.
func (o *opener) movedHere(f *file, k knownMark) bool {
	derived := isDerived(filepath.Base(f.path), filepath.Base(k.source))
	near := strings.HasPrefix(f.path, withSeparator(filepath.Dir(k.source))) || namesArchive(filepath.Dir(f.path))
	switch {
	case f.is(k.mark), derived && near:
		return true
	case o.stillInPlace(k):
		return false
	}
	return derived || o.opt.dated(f) || k.Offset >= window && !inSeries(f.path, k.source)
}

// stillInPlace reports whether the file in which a mark was made still holds it.
func (o *opener) stillInPlace(k knownMark) bool {
	path := k.source
	if IsStuck(path) {
		return true
	}
	if k.Name != nameSum(filepath.Base(path)) {
		home, _ := Source{Path: path}.home(o.opt.Known)
		path = o.opt.Known.folder(filepath.Join(home.path, k.Folder)).list(true).bySum[k.Name]
	}
	origin, err := openFile(path)
	if err != nil {
		return false
	}
	defer origin.close()
	return origin.holds(k.mark)
}
