package tail

import (
	"math/bits"
	"path/filepath"
)

// Stamp changes when the file does, or the way in which it was found. With withFolder it also changes when a file
// comes or goes beside it. It is zero if it would prove nothing.
func (s *Source) Stamp(withFolder bool) uint64 {
	if s.Info == nil || len(s.Older) > 0 {
		return 0
	}
	sum := stamp(s.Info)
	if s.Named {
		sum++
	}
	if !withFolder {
		return sum
	}
	folder := s.folderStamp
	if s.Named {
		if info, err := Stat(filepath.Dir(s.Path)); err == nil && !justChanged(info) {
			folder = stamp(info)
		}
	}
	if folder == 0 {
		return 0
	}
	return sum ^ bits.RotateLeft64(folder, 1)
}

// TooOld is the skip of a file that was older than FirstSightAge on first sight.
func TooOld(bytes int64) Skip { return Skip{Bytes: bytes, Reason: reasonOld} }
