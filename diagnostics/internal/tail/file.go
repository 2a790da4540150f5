package tail

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
)

// fileID tells files apart at one moment. It is zero where the system does not say.
type fileID struct{ device, inode uint64 }

// file is the content of an open file, after any decompression, up to the size that it had when it was opened.
type file struct {
	path     string
	info     fs.FileInfo
	id       fileID
	born     int64 // as in mark
	fresh    bool  // it had only just changed when it was opened
	handle   *os.File
	unpacker *unpacker // nil for a plain file
	head     []byte    // the first window
	headSums map[int]uint64
}

func openFile(path string) (*file, error) {
	handle, err := openShared(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, handle: handle}
	if err := f.identify(); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) identify() (err error) {
	if f.info, err = f.handle.Stat(); err != nil {
		return err
	}
	if !f.info.Mode().IsRegular() {
		return fmt.Errorf("open %s: it is no longer a regular file", f.path)
	}
	f.id, f.fresh = openID(f.handle, f.info), justChanged(f.info)
	f.born = bornAt(f.handle)
	head := make([]byte, min(window, f.info.Size()))
	n, err := f.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	f.unpacker = unpackerFor(f.handle, f.info.Size(), head[:n])
	if f.unpacker != nil {
		head = make([]byte, window)
		n, _ = f.ReadAt(head, 0) // damage is met again, and counted, when the file is read
		f.rest()
	}
	f.head = head[:n]
	return nil
}

// ReadAt implements io.ReaderAt. In a compressed file it is cheap only going forward.
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if f.unpacker != nil {
		return f.unpacker.readAt(p, offset)
	}
	left := max(f.info.Size()-offset, 0)
	if left >= int64(len(p)) {
		return f.handle.ReadAt(p, offset)
	}
	n, err := f.handle.ReadAt(p[:left], offset)
	if err == nil {
		err = io.EOF
	}
	return n, err
}

func (f *file) from(offset int64) io.Reader {
	return io.NewSectionReader(f, offset, math.MaxInt64-offset)
}

// length is the size of the content. It costs a pass over a compressed file.
func (f *file) length() int64 {
	if f.unpacker == nil {
		return f.info.Size()
	}
	defer f.rest()
	n, _ := io.Copy(io.Discard, f.from(0)) // damage ends the content
	return n
}

// before returns the window that ends at offset, or nil if the content is shorter.
func (f *file) before(offset int64) []byte {
	if offset <= int64(len(f.head)) {
		return f.head[:offset]
	}
	b := make([]byte, min(offset, window))
	if n, _ := f.ReadAt(b, offset-int64(len(b))); n < len(b) {
		return nil
	}
	return b
}

// is reports whether the mark was made in this very file, and not in one whose inode it was given.
func (f *file) is(m *mark) bool {
	return m.Inode != 0 && m.Inode == f.id.inode && (m.Born == 0 || f.born == 0 || m.Born == f.born)
}

// sample appends up to 64 KiB of text from the file's start to room. An error is met again when the file is read.
func (f *file) sample(room []byte, l layout) []byte {
	buf := takeBuffer()
	defer buffers.Put(buf)
	defer f.rest()
	n, _ := f.ReadAt(buf[:sampleSize*l.unit()], l.Start)
	return append(room, l.sample(buf[:n])...)
}

// withRecords is the layout's method for this file. It reads more than the first window only if that looks like JSON.
func (f *file) withRecords(l layout, split func(sample []byte) bool) layout {
	if split == nil || !l.mayHoldRecords(f.head[min(l.Start, int64(len(f.head))):]) {
		return l
	}
	buf := takeBuffer()
	defer buffers.Put(buf)
	defer f.rest()
	n, _ := f.ReadAt(buf[:sampleSize*l.unit()], l.Start)
	return l.withRecords(buf[:n], split)
}

// holds reports whether the file has the content that the mark was made in.
func (f *file) holds(m *mark) bool {
	n := int(min(m.Offset, window))
	if n <= 0 || n > len(f.head) || f.headSum(n) != m.Head {
		return false
	}
	defer f.rest()
	b := f.before(m.Offset)
	return m.TailLen >= 0 && len(b) >= m.TailLen && m.endsWith(b)
}

func (f *file) headSum(n int) uint64 {
	sum, ok := f.headSums[n]
	if !ok {
		if f.headSums == nil {
			f.headSums = map[int]uint64{}
		}
		sum = xxhash.Sum64(f.head[:n])
		f.headSums[n] = sum
	}
	return sum
}

// startsLike reports whether f could be a copy, perhaps unfinished, of the other file.
func (f *file) startsLike(other *file) bool { return bytes.HasPrefix(other.head, f.head) }

// place returns m as a mark in this file, given the bytes before its offset.
func (f *file) place(m mark, before []byte) mark {
	m.Head = xxhash.Sum64(f.head[:min(m.Offset, int64(len(f.head)))])
	m.fingerprint(before)
	m.noteTimed(before)
	m.Born, m.Modified = f.born, f.info.ModTime().UnixNano()
	m.Inode, m.Name = f.id.inode, nameSum(filepath.Base(f.path))
	m.Stamp, m.Missed, m.Unread = 0, 0, 0
	if f.unpacker == nil {
		m.Unread = max(f.info.Size()-m.Offset, 0)
	}
	return m
}

func (f *file) markAt(role role, offset int64) mark {
	defer f.rest()
	return f.place(mark{Role: role, Offset: offset}, f.before(offset))
}

// stamp is zero if a change to the file might not change it.
func (f *file) stamp() uint64 {
	if f.fresh {
		return 0
	}
	return stamp(f.info)
}

// rest frees the decoder, so that only the file being read has one.
func (f *file) rest() {
	if f.unpacker != nil {
		f.unpacker.stop()
	}
}

func (f *file) close() {
	f.rest()
	_ = f.handle.Close() // nothing was written
}

func nameSum(name string) uint64 { return xxhash.Sum64String(name) }
