package tail

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/require"
)

func TestRotationWithCompression(t *testing.T) {
	for _, ending := range []string{".gz", ".zst"} {
		s := newSite(t, t.TempDir(), "app.log")
		s.gives(s.log("app.log", 40))
		rest := s.log("app.log", 2)
		s.pack("app.log", "app.log.2"+ending)
		s.remove("app.log")
		s.gives(rest, s.log("app.log.1", 30), s.log("app.log", 1))
		s.pack("app.log.1", "app.log.1"+ending)
		s.gives()
		s.remove("app.log.1")
		s.gives(s.log("app.log", 1))
	}
}

func TestANamedCompressedFile(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log.3.gz")
	lines := s.log("plain", 9000)
	s.pack("plain", "app.log.3.gz")
	require.Equal(t, lines[:5000], s.readUpTo(5000))
	s.gives(lines[5000:])
}

func TestADamagedArchiveIsCountedAndRepeatsNothing(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	lines := s.log("app.log", 9000)
	s.gives(lines)
	s.pack("app.log", "whole.gz")
	packed := s.content("whole.gz")
	s.remove("whole.gz")
	s.write("app.log.1.gz", packed[:len(packed)/2])
	s.write("app.log", "")
	s.gives()

	s = newSite(t, s.dir, "app.log.1.gz")
	got := s.read()
	require.NotEmpty(t, got)
	require.Equal(t, lines[:len(got)], got)
	require.Equal(t, []Skip{{int64(len(packed) / 2), reasonDamaged}}, s.skips)
}

func TestABombIsCutOff(t *testing.T) {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, err := w.Write(append(bytes.Repeat([]byte("a"), 1<<20-1), '\n'))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	s := newSite(t, t.TempDir(), "app.log.gz")
	s.opt.All = true
	s.write("app.log.gz", string(bytes.Repeat(member.Bytes(), 400)))
	r := s.open("app.log.gz")
	defer r.Close()
	for r.Next() {
		require.Less(t, r.BytesRead(), int64(399<<20))
	}
	require.Equal(t, []Skip{{int64(member.Len() * 400), reasonBomb}}, r.Skipped())
}
