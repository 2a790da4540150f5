package branch

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	// maxPackObjects bounds one fetch. go-git sets memory aside for as many objects as a pack's header claims.
	maxPackObjects = 5_000_000
	// A pack starts with three words: its mark, its version and its count of objects.
	countOffset, packHeaderBytes = 8, 12

	packFolder, draftPrefix = "objects/pack", "tmp_pack_"
)

// packStore is the clone on disk.
type packStore struct{ *filesystem.Storage }

// PackfileWriter implements storer.PackfileWriter.
func (s packStore) PackfileWriter() (io.WriteCloser, error) {
	w, err := s.Storage.PackfileWriter()
	return &packWriter{WriteCloser: w, store: s}, err
}

// sweep removes the drafts of packs that failed or were interrupted, which go-git leaves for good.
func (s packStore) sweep() error {
	disk := s.Filesystem()
	entries, err := disk.ReadDir(packFolder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			err = errors.Join(err, disk.Remove(disk.Join(packFolder, entry.Name())))
		}
	}
	return err
}

type packWriter struct {
	io.WriteCloser
	store  packStore
	header []byte
}

func (w *packWriter) Write(p []byte) (int, error) {
	w.header = append(w.header, p[:min(len(p), packHeaderBytes-len(w.header))]...)
	if len(w.header) == packHeaderBytes && binary.BigEndian.Uint32(w.header[countOffset:]) > maxPackObjects {
		return 0, fmt.Errorf("the git server's pack has over %d objects; check fix.repository (or repository.url), or name a local clone there", maxPackObjects)
	}
	return w.WriteCloser.Write(p)
}

func (w *packWriter) Close() error {
	err := w.WriteCloser.Close()
	_ = w.store.sweep() // the next fetch tries again
	return err
}
