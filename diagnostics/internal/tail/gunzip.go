package tail

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

// Gunzipped returns an input for [Stream], unpacked if it is gzip. It has the same limit as a compressed file, with what
// has arrived so far for its size.
func Gunzipped(in io.Reader) (io.Reader, error) {
	packed := &counter{Reader: in}
	buffered := bufio.NewReader(packed)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) != "\x1f\x8b" {
		return buffered, nil
	}
	plain, err := gzip.NewReader(buffered)
	if err != nil {
		return nil, err
	}
	return &gunzipper{packed, counter{Reader: plain}}, nil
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

type gunzipper struct {
	packed *counter
	plain  counter
}

func (g *gunzipper) Read(p []byte) (int, error) {
	if isBomb(g.packed.bytes, g.plain.bytes) {
		return 0, errBomb
	}
	return g.plain.Read(p)
}
