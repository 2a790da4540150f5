package tail

import (
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const (
	// A compressed file is read until it passes both of these. The ratio is to the bytes that have been unpacked, not to
	// the whole file, so that a larger bomb costs no more than a small one.
	bombBytes = 256 << 20
	bombRatio = 250

	maxZstdWindow   = 32 << 20
	maxXZDictionary = 64 << 20 // what `xz -9` uses

	// magicSize is how many of its first bytes tell a compressed file.
	magicSize = 10
)

var (
	errDamaged = errors.New("damaged compressed data")
	errBomb    = errors.New("compressed data expands too far")
)

func isBomb(packed, plain int64) bool { return plain > max(bombBytes, bombRatio*packed) }

type decoder func(io.Reader) (io.ReadCloser, error)

// decoderFor knows a compressed file by its first bytes. It returns nil for any other.
func decoderFor(head []byte) decoder {
	switch {
	case bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }
	case bytes.HasPrefix(head, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		}
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		return func(r io.Reader) (io.ReadCloser, error) {
			d, err := xz.NewReader(r, maxXZDictionary)
			return io.NopCloser(d), err
		}
	case isBzip2(head):
		return func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }
	}
	return nil
}

// isBzip2 also wants the mark of a block or of the end, since text may start with "BZh".
func isBzip2(head []byte) bool {
	if len(head) < magicSize || !bytes.HasPrefix(head, []byte("BZh")) {
		return false
	}
	next := string(head[4:magicSize])
	return next == "1AY&SY" || next == "\x17\x72\x45\x38\x50\x90"
}

// unpackerFor returns nil unless the file is compressed, or is a zip archive of one file, as log4j and Logback make.
func unpackerFor(packed io.ReaderAt, size int64, head []byte) *unpacker {
	if start := decoderFor(head); start != nil {
		return &unpacker{packed: packed, size: size, start: start}
	}
	if !bytes.HasPrefix(head, []byte("PK\x03\x04")) || !listsOneFile(packed, size) {
		return nil
	}
	archive, err := zip.NewReader(packed, size)
	if err != nil || len(archive.File) != 1 || archive.File[0].Method != zip.Deflate {
		return nil
	}
	offset, err := archive.File[0].DataOffset()
	if err != nil {
		return nil
	}
	inflate := func(r io.Reader) (io.ReadCloser, error) { return flate.NewReader(r), nil }
	return &unpacker{packed: io.NewSectionReader(packed, offset, size-offset), size: size - offset, start: inflate}
}

// listsOneFile reads the count at the end of a zip archive, which spares loading the directory of a large one.
func listsOneFile(packed io.ReaderAt, size int64) bool {
	var end [22]byte
	_, err := packed.ReadAt(end[:], size-int64(len(end)))
	return err == nil && string(end[:4]) == "PK\x05\x06" && string(end[10:12]) == "\x01\x00"
}

// unpacker gives random access to a compressed file, by starting again when it is asked to go back.
type unpacker struct {
	packed io.ReaderAt
	size   int64
	start  decoder

	stream io.ReadCloser
	taken  *counter
	offset int64
	err    error
}

func (u *unpacker) readAt(p []byte, offset int64) (n int, err error) {
	if u.stream == nil || offset < u.offset {
		u.stop()
		u.taken = &counter{Reader: io.NewSectionReader(u.packed, 0, u.size)}
		stream, err := u.start(u.taken)
		if err != nil {
			return 0, errDamaged
		}
		u.stream, u.offset, u.err = stream, 0, nil
	}
	if _, err := io.CopyN(io.Discard, u, offset-u.offset); err != nil {
		return 0, err
	}
	for n < len(p) && err == nil {
		var more int
		more, err = u.Read(p[n:])
		n += more
	}
	return n, err
}

func (u *unpacker) Read(p []byte) (n int, err error) {
	if u.err != nil {
		return 0, u.err
	}
	if isBomb(u.taken.bytes, u.offset) {
		return 0, errBomb
	}
	n, err = u.stream.Read(p)
	u.offset += int64(n)
	if _, disk := errors.AsType[*fs.PathError](err); err != nil && !disk && !errors.Is(err, io.EOF) {
		err = errDamaged
	}
	u.err = err
	return n, err
}

func (u *unpacker) stop() {
	if u.stream != nil {
		_ = u.stream.Close() // it only repeats a read error
		u.stream = nil
	}
}
