package tail

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryKindOfBombIsCutOffInLittleMemory(t *testing.T) {
	const members = 4000 // of 1 MiB each
	for name, content := range map[string]string{
		"lines.gz": strings.Repeat("a", 1<<20-1) + "\n", "lines.zst": strings.Repeat("a", 1<<20-1) + "\n",
		"one line.gz": strings.Repeat("a", 1<<20), "one line.zst": strings.Repeat("a", 1<<20),
		"zeros.gz": strings.Repeat("\x00", 1<<20), "zeros.zst": strings.Repeat("\x00", 1<<20),
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, t.TempDir(), name)
			s.write("plain", content)
			s.pack("plain", name)
			s.remove("plain")
			s.write(name, strings.Repeat(s.content(name), members))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			r := s.open(name)
			defer r.Close()
			for r.Next() {
				continue
			}
			runtime.ReadMemStats(&after)
			require.NoError(t, r.Err())
			require.Contains(t, r.Skipped(), Skip{int64(len(s.content(name))), reasonBomb})
			require.LessOrEqual(t, r.BytesRead(), int64(bombBytes+maxLine))
			require.Less(t, int(after.TotalAlloc-before.TotalAlloc)>>20, 80)
		})
	}
}

func TestAZstdFrameThatAsksForAHugeWindowIsCounted(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log.zst")
	const frame = "\x28\xb5\x2f\xfd\x00\xa0" + "\x11\x00\x00a\n" // a window of 1 GiB, and one block
	s.write("app.log.zst", frame)
	require.Empty(t, s.read())
	require.Equal(t, []Skip{{int64(len(frame)), reasonDamaged}}, s.skips)
}

func TestABombInAStreamIsCutOff(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log.gz")
	s.write("plain", strings.Repeat("a", 1<<20-1)+"\n")
	s.pack("plain", "app.log.gz")
	in, err := Unpacked(strings.NewReader(strings.Repeat(s.content("app.log.gz"), 400)))
	require.NoError(t, err)
	r := Stream(in, "-")
	for r.Next() {
		require.LessOrEqual(t, r.BytesRead(), int64(bombBytes+maxLine))
	}
	require.NoError(t, r.Err())
	require.Equal(t, []Skip{{0, reasonBomb}}, r.Skipped())
}
