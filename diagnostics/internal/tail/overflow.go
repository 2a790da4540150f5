package tail

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// MaxSources is how many files one search takes in. Beyond it the newest are kept, and the others counted.
const MaxSources = 25_000

// overflow counts the files beyond the limit.
type overflow struct {
	limit        int
	files, bytes int64
	// folder is the lowest that holds them all, with a separator after it.
	folder string
}

func (s *overflow) add(file Source) {
	if s.files++; s.files == 1 {
		s.folder = withSeparator(filepath.Dir(file.Path))
	}
	for !strings.HasPrefix(file.Path, s.folder) && withSeparator(filepath.Dir(filepath.Clean(s.folder))) != s.folder {
		s.folder = withSeparator(filepath.Dir(filepath.Clean(s.folder)))
	}
	s.bytes += file.Info.Size()
}

func (s *overflow) left() []Left {
	if s.files == 0 {
		return nil
	}
	reason := redact.Sprintf("%d files beyond the newest %d are not read; exclude some, or name fewer folders", s.files, s.limit)
	return []Left{{Path: filepath.Clean(s.folder), Skip: Skip{Bytes: s.bytes, Reason: reason}}}
}

// keepNewest cuts the files down to the limit. Those that the user named come first.
func (f *finder) keepNewest() {
	if len(f.files) <= f.overflow.limit {
		return
	}
	slices.SortFunc(f.files, func(a, b Source) int {
		if a.Named != b.Named && a.Named {
			return -1
		} else if a.Named != b.Named {
			return 1
		}
		return cmp.Or(b.Info.ModTime().Compare(a.Info.ModTime()), cmp.Compare(a.Path, b.Path))
	})
	for _, file := range f.files[f.overflow.limit:] {
		f.overflow.add(file)
	}
	f.files = slices.Delete(f.files, f.overflow.limit, len(f.files))
	clear(f.byID)
	for i, file := range f.files {
		f.byID[file.id()] = i
	}
}
