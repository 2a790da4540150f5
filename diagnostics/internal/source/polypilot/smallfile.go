package polypilot

import (
	"bytes"
	"fmt"
	"io"
	"os"
)

var byteOrderMark = []byte("\xef\xbb\xbf")

// readSmall reads a regular file of at most limit bytes. A byte-order mark becomes spaces, so offsets stay true.
func readSmall(path string, limit int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("read %s: not a regular file; exclude it from the sources", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("read %s: over the limit of %d bytes; check that PolyPilot wrote it", path, limit)
	}
	if bytes.HasPrefix(data, byteOrderMark) {
		copy(data, "   ")
	}
	return data, nil
}
