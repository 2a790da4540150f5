package tail

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	window      = 1024 // bytes hashed at a file's start, and before a mark
	windowLines = 32   // the window before a mark is cut to this many lines
	maxMissed   = 3    // reads for which a mark outlives its file, which may only be in the middle of a rename
)

// Cursor is how far a source has been read. It holds hashes, never content. The zero Cursor has seen nothing.
// Its fields are exported only for encoding/json.
type Cursor struct {
	Seen  bool   `json:"seen,omitempty"`
	Marks []mark `json:"marks,omitempty"`
	// Idle is the source's stamp, if there is nothing to do until that changes.
	Idle uint64 `json:"idle,omitempty"`
	// Held is true if a last line with no newline is waiting.
	Held bool `json:"held,omitempty"`
	// HeldRecord is true if that is an unfinished record of a JSON list, which may be many lines.
	HeldRecord bool `json:"held_record,omitempty"`
	// Live says what had become of the live file.
	Live fate `json:"live,omitempty"`
}

// fate says where a source's live file is.
type fate uint8

const (
	fateUnknown fate = iota // it has never been seen, or the cursor is older than this field
	fatePresent
	fateRotated // it is missing, and its content is in a rotated file
	fateDeleted
)

// Deleted reports whether the live file is missing, and not because of a rotation.
func (c Cursor) Deleted() bool { return c.Live == fateDeleted }

// Started reports whether any of the source's content counts as read.
func (c Cursor) Started() bool { return slices.ContainsFunc(c.Marks, mark.wasRead) }

// Modified returns when the content that was read last changed, or the zero time if that is not known.
func (c Cursor) Modified() time.Time {
	var latest int64
	for _, m := range c.Marks {
		latest = max(latest, m.Modified)
	}
	if latest == 0 {
		return time.Time{}
	}
	return time.Unix(0, latest)
}

// role says what a mark's file is to its source.
type role uint8

const (
	roleLive    role = iota
	roleRotated      // read up to the mark
	roleStray        // likewise, but in another folder, or under a name that parseRotation does not know
	rolePassed       // not read: it was there before first sight, or too old
	roleCopy         // not read: the live file had the same content, and that was read
)

// mark is a place in one file, and what identifies that file.
type mark struct {
	Role   role  `json:"role,omitempty"`
	Offset int64 `json:"offset"`
	// Lines counts the line ends before Offset, or is -1 if reading began in the middle.
	Lines int64 `json:"lines,omitempty"`
	// Head hashes the first min(Offset, window) bytes, and Tail the TailLen bytes before Offset.
	Head    uint64 `json:"head"`
	Tail    uint64 `json:"tail"`
	TailLen int    `json:"tail_len"`
	// Ends holds, for the live file, a 4-byte hash from each line start in the tail to Offset.
	Ends   []byte `json:"ends,omitempty"`
	Inode  uint64 `json:"inode,omitempty"`
	Name   uint64 `json:"name,omitempty"`
	Layout layout `json:"layout,omitzero"`
	// Stamp is the file's stamp, if it need not be opened until that changes.
	Stamp uint64 `json:"stamp,omitempty"`
	// Unread is how many bytes were seen beyond Offset.
	Unread int64 `json:"unread,omitempty"`
	// Skipping is true inside an over-long line.
	Skipping bool `json:"skipping,omitempty"`
	Missed   int  `json:"missed,omitempty"`
	// Born and Modified are the file's times in Unix nanoseconds, or 0 if they are not known.
	Born     int64 `json:"born,omitempty"`
	Modified int64 `json:"modified,omitempty"`
	// Timed hashes the last line before Offset that has a time of day, or is 0 if none is near.
	Timed uint64 `json:"timed,omitempty"`
	// Folder leads from the source's folder to a stray file's.
	Folder string `json:"folder,omitempty"`
	Gap    gap    `json:"gap,omitzero"`
}

// wasRead reports whether the content before the mark has been counted.
func (m mark) wasRead() bool { return m.Role < rolePassed }

// wasLive reports whether the mark is in what was the live file at the last read.
func (m mark) wasLive() bool { return m.Role == roleLive && m.Missed == 0 }

// Unchanged reports whether there is surely nothing to do. It opens nothing.
func (c Cursor) Unchanged(src Source, opt Options) bool {
	if c.Idle == 0 || src.Info == nil || c.Idle != sourceStamp(src.Info, src.Older) {
		return false
	}
	if opt.All && c.SkippedHead().Bytes > 0 {
		return false
	}
	return !c.Held || !opt.ToEnd && !opt.settled(src.Info)
}

// HeldBytes returns the size of a last line that is waiting for its end, or 0. Size is the live file's.
func (c Cursor) HeldBytes(size int64) int64 {
	if !c.Held {
		return 0
	}
	for _, m := range c.Marks {
		if m.Role == roleLive {
			return m.Unread
		}
	}
	return size
}

// stamp hashes what stat says of a file.
func stamp(info fs.FileInfo) uint64 {
	var b [24]byte
	binary.LittleEndian.PutUint64(b[0:], uint64(info.Size()))
	binary.LittleEndian.PutUint64(b[8:], uint64(info.ModTime().UnixNano()))
	binary.LittleEndian.PutUint64(b[16:], statID(info).inode)
	return xxhash.Sum64(b[:])
}

func sourceStamp(info fs.FileInfo, older []string) uint64 {
	return stamp(info) ^ xxhash.Sum64String(strings.Join(older, "\x00"))
}

// clockTick is the coarsest step of a file system's clock, unless it counts whole seconds.
const clockTick = 20 * time.Millisecond

// justChanged reports whether another write could still get the same modification time, which then proves nothing.
func justChanged(info fs.FileInfo) bool {
	tick := clockTick
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return time.Since(info.ModTime()).Abs() < tick
}

// fingerprint sets the mark's tail from the bytes just before its offset.
func (m *mark) fingerprint(before []byte) {
	before = before[max(len(before)-window, 0):]
	m.Ends = nil
	for end, lines := len(before)-1, 0; end > 0; lines++ {
		if end = bytes.LastIndexByte(before[:end], '\n'); end < 0 {
			break
		}
		if lines == windowLines-1 {
			before = before[end+1:]
			break
		}
		if m.Role == roleLive {
			m.Ends = binary.LittleEndian.AppendUint32(m.Ends, uint32(xxhash.Sum64(before[end+1:])))
		}
	}
	m.Tail, m.TailLen = xxhash.Sum64(before), len(before)
}

// endsWith reports whether text, the start of a file, is what lay just before the mark.
func (m *mark) endsWith(text []byte) bool {
	if len(text) >= m.TailLen {
		return xxhash.Sum64(text[len(text)-m.TailLen:]) == m.Tail
	}
	sum := uint32(xxhash.Sum64(text))
	for ends := m.Ends; len(ends) >= 4; ends = ends[4:] {
		if binary.LittleEndian.Uint32(ends) == sum {
			return true
		}
	}
	return false
}
