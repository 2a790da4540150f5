package tail

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheLineLimit(t *testing.T) {
	for _, size := range []int{bufferSize - window, bufferSize, maxLine, maxLine + 1, maxLine + 1<<20} {
		s := newSite(t, t.TempDir(), "app.log")
		text := "a\n" + strings.Repeat("x", size) + "\nb\n"
		s.write("app.log", text)
		for _, r := range []*Reader{s.open("app.log"), Stream(strings.NewReader(text), "-")} {
			var sizes []int
			for r.Next() {
				sizes = append(sizes, len(r.Line().Text))
			}
			if size <= maxLine {
				require.Equal(t, []int{1, size, 1}, sizes)
			} else {
				require.Equal(t, []int{1, 1}, sizes)
				require.Equal(t, []Skip{{int64(size), reasonLongLine}}, r.Skipped())
			}
			require.EqualValues(t, size, r.LongestLine())
			require.EqualValues(t, 3, r.Line().Number)
			require.NoError(t, r.Close())
		}
	}
}

func TestAnOverLongLineGetsNoBufferAndSpansReads(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.write("app.log", "a\n"+strings.Repeat("x", maxLine+1<<20))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s.gives([]string{"a"})
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
	s.add("app.log", "its end\nb\n")
	s.gives([]string{"b"})
}

func TestFirstSightOfALargeFile(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	line := strings.Repeat("x", 1<<20-1) + "\n"
	s.write("app.log", "start\n"+strings.Repeat(line, 65)+"end\n")
	r := s.open("app.log")
	defer r.Close()
	require.True(t, r.Partial())
	require.Equal(t, "start\nx", string(r.Sample()[:7]))
	require.True(t, r.Next())
	require.Len(t, r.Line().Text, 1<<20-1)
	require.Zero(t, r.Line().Number)
	require.Equal(t, Skip{6 + 2<<20, reasonHead}, r.Cursor().SkippedHead())
}

func TestOldFilesWaitForAll(t *testing.T) {
	s := newSite(t, t.TempDir(), ".")
	older, lone := s.log("app.log.1", 2), s.log("lone.log", 2)
	s.age("app.log.1", FirstSightAge+time.Hour)
	s.age("lone.log", FirstSightAge+time.Hour)
	live := s.log("app.log", 1)
	s.age("app.log", time.Hour)
	s.gives(live)
	require.Equal(t, []Skip{{int64(len(joined(older))), reasonOld}, {int64(len(joined(lone))), reasonOld}}, s.skips)
	require.Zero(t, s.cursor(s.path("lone.log")))
	s.opt.All = true
	s.gives(older, lone)
}

func BenchmarkLines(b *testing.B) {
	s := newSite(b, b.TempDir(), "app.log")
	b.SetBytes(int64(len(joined(s.log("app.log", 500000)))))
	for b.Loop() {
		r := s.open("app.log")
		for r.Next() {
			continue
		}
		require.NoError(b, r.Close())
	}
}
