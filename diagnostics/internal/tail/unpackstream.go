package tail

import (
	"bufio"
	"errors"
	"io"
)

// Unpacked returns an input for [Stream], decompressed if need be. It has the same limit as a compressed file, with what
// has arrived so far for its size.
func Unpacked(in io.Reader) (io.Reader, error) {
	packed := &counter{Reader: in}
	buffered := bufio.NewReader(packed)
	magic, err := buffered.Peek(magicSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	start := decoderFor(magic)
	if start == nil {
		return buffered, nil
	}
	plain, err := start(buffered)
	if err != nil {
		return nil, err
	}
	return &unpackedStream{packed, counter{Reader: plain}}, nil
}

type counter struct {
	io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

type unpackedStream struct {
	packed *counter
	plain  counter
}

func (u *unpackedStream) Read(p []byte) (int, error) {
	if isBomb(u.packed.bytes, u.plain.bytes) {
		return 0, errBomb
	}
	return u.plain.Read(p)
}
