// Package tail reads what is new in a file, each line once, in bounded memory.
//
// A source is a family: a live file and the files that it was rotated into. A [Cursor] holds one mark for each of
// them, and a mark names its file by hashes of content. Names, sizes and inodes cannot do that job: rotation shifts
// names, a truncated file grows back, and inodes are reused at once. docs/reference/reading.md says where data can be lost.
package tail

import (
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxLine is the longest line that is read, in stored bytes. A longer one is skipped and counted.
const maxLine = 16 << 20

// FirstSightAge is the age beyond which a source is not read on first sight, without All.
const FirstSightAge = 7 * 24 * time.Hour

const (
	firstSightBytes = 64 << 20         // without All, only this much of a file's end is read on first sight
	settleTime      = 10 * time.Minute // a last line with no newline counts once its file is this old
	maxRotated      = 256              // rotated files followed for one source
	sampleSize      = 64 << 10
)

// Skip is content that was not read. Reason is a constant sentence.
type Skip struct {
	Bytes int64 `json:"bytes"`
	// Reason is the same for every source that it applies to, and names the flag or setting that changes it, if any.
	Reason redact.Text `json:"reason"`
}

// Recurs reports whether the skip is of a whole file, which every read tells again for as long as that is so.
// Any other is told once, as its bytes go by.
func (s Skip) Recurs() bool {
	return s.Reason == reasonBinary || s.Reason == reasonOld || s.Reason == reasonTooMany || s.Reason == reasonNoAccess ||
		s.Reason == reasonArchive
}

// NoLog reports whether the skip is of something that is no log, such as a program or a socket.
func (s Skip) NoLog() bool {
	return slices.Contains([]redact.Text{reasonBinary, reasonPipe, reasonSocket, reasonDevice, reasonLoop, reasonDangling, reasonVendored}, s.Reason)
}

// NoMatch reports whether the skip is of a glob that matches nothing.
func (s Skip) NoMatch() bool { return s.Reason == reasonNoMatch }

// ErrRotated is the error of a log that has been rotated away, with no new file in its place yet.
var ErrRotated = fmt.Errorf("rotated away: %w", fs.ErrNotExist)

var (
	reasonLongLine = redact.Const("lines longer than 16 MiB are not read")
	reasonHead     = redact.Const("only the last 64 MiB of a new file is read; --all goes back for the rest")
	reasonOld      = redact.Const("not changed in the last 7 days; --all reads it")
	reasonBinary   = redact.Const("binary file")
	reasonArchive  = redact.Const("an archive that holds no text, several files, or a kind of compression that is not read; unpack it")
	reasonInvalid  = redact.Const("records of a JSON list that are not valid JSON are read only as plain text")
	reasonLost     = redact.Const("the file was replaced and no rotated copy was found; anything added since the last read is lost")
	reasonDamaged  = redact.Const("the compressed file is damaged or cut short")
	reasonBomb     = redact.Const("the compressed file expands to over 256 MiB and 250 times its size; unpack it to have it read")
	reasonTooMany  = redact.Const("only the newest 256 rotated files of a log are read")
	reasonNoAccess = redact.Const("a rotated file could not be opened; check its permissions")
	reasonPipe     = redact.Const("named pipe; send it to standard input to have it read")
	reasonSocket   = redact.Const("socket")
	reasonDevice   = redact.Const("device or other special file")
	reasonLoop     = redact.Const("link loop")
	reasonDangling = redact.Const("link to nothing")
	reasonVendored = redact.Const(".git and node_modules folders are not searched; name one to have it read")
	reasonNoMatch  = redact.Const("the pattern matches no file")
)

// Source is a live file and its rotated files.
type Source struct {
	Path string
	// Older holds the rotated files that the user's patterns also took in, oldest first.
	Older []string
	// Info is nil if only rotated files are there.
	Info fs.FileInfo
	// Named is true if the user named this very file.
	Named bool
	// Asked is for the caller, to note that the user's own paths took it in.
	Asked bool
	// Link is what Path points to, if it is a link.
	Link string

	folder *folder // shared by the sources that Find saw in one folder; may be nil
	// folderStamp is its folder's stamp from before that was listed, or zero.
	folderStamp uint64
}

// Options says how a source is read. Any of its functions may be nil.
type Options struct {
	Now time.Time
	// All lifts the limits on age and size that apply on first sight, and goes back for a head that was skipped.
	All bool
	// AnyAge lifts only the limit on age.
	AnyAge bool
	// Whole says whether a last line with no newline may count now. Otherwise it waits until the file has been
	// unchanged for 10 minutes before Now.
	Whole func(last []byte) bool
	// Longest raises the limit on a line from 16 MiB to so many bytes.
	Longest int
	// ToEnd makes the last line always count.
	ToEnd bool
	// Rewrites is for a transcript: rotated files are never looked for, NUL runs are kept, and reading starts again
	// if the content before the cursor has changed.
	Rewrites bool
	// Watched says whether another file is taken in by some source in this cycle.
	Watched func(path string) bool
	// Excluded says whether a file or folder is left out of the search for a rotated file.
	Excluded func(path string) bool
	// Known, which may be nil, holds the cursors of other sources, under which a file's content may have been read.
	// Related says which of them may be used.
	Known   *Known
	Related func(source string) bool
	// Dated says whether any line in a sample of a file carries a date. If it is nil, a file that is written again with
	// the same content is never read again.
	Dated func(sample []byte) bool
	// Split says whether a JSON file that starts so may be split into records. If it is nil, none is.
	Split func(sample []byte) bool
}

func (o Options) tooOld(info fs.FileInfo) bool {
	return !o.All && !o.AnyAge && o.Now.Sub(info.ModTime()) > FirstSightAge
}

func (o Options) settled(info fs.FileInfo) bool { return o.Now.Sub(info.ModTime()) >= settleTime }

func (o Options) watched(path string) bool { return o.Watched != nil && o.Watched(path) }

func (o Options) excluded(path string) bool { return o.Excluded != nil && o.Excluded(path) }

func (o Options) dated(f *file) bool {
	l, _ := sniffFile(f, false)
	return o.Dated != nil && o.Dated(f.sample(nil, f.withRecords(l, o.Split)))
}
