package tail

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// moveTo puts app.log's content under another name with a new inode, compressed if that name ends in .gz.
func (s *site) moveTo(to string) {
	const from = "app.log"
	require.NoError(s.t, os.MkdirAll(filepath.Dir(s.path(to)), 0o700))
	if filepath.Ext(to) == ".gz" {
		s.pack(from, to)
	} else {
		s.write(to, s.content(from))
	}
	s.remove(from)
}

// logsSite has its logs in a subfolder, so that there is room beside it.
func logsSite(t *testing.T, pattern string) *site {
	dir := filepath.Join(t.TempDir(), "logs")
	require.NoError(t, os.Mkdir(dir, 0o700))
	s := newSite(t, dir, pattern)
	s.opt.Dated = func(sample []byte) bool { return bytes.Contains(sample, []byte("2026-")) }
	return s
}

func TestRotationToAnyPlace(t *testing.T) {
	for _, scheme := range []string{
		"old/app.log.%d", "old/app.log-2026123%d.gz", "../archive/app.log.%d.gz", "archive/2026/12/app-2026-12-0%d.log.gz",
		"app__2026-12-0%d_00-00-00.log", "app.log.2026-12-0%d_10", "2026-12/app-12-0%d-2026-1.log.gz", "app-%d.log.gz",
		"app2026120%d.log", "2026-12-0%d.app.log", "done/app.log.%d",
	} {
		for _, pattern := range []string{"app.log", "app.lo[g]", ".", ".."} {
			t.Run(scheme+" "+pattern, func(t *testing.T) {
				s := logsSite(t, pattern)
				s.gives(s.log("app.log", 3))
				want := s.log("app.log", 2)
				for round := range 3 {
					if round == 2 { // a file that is never seen live
						s.moveTo(fmt.Sprintf(scheme, 7))
						want = append(want, s.log("app.log", 2)...)
					}
					s.moveTo(fmt.Sprintf(scheme, round+1))
					require.ElementsMatch(t, append(want, s.log("app.log", 3)...), s.read())
					require.Empty(t, s.skips)
					for range maxMissed + 1 {
						s.gives(s.log("app.log", 1))
					}
					want = s.log("app.log", 2)
				}
			})
		}
	}
}

func TestADatedLogIsCompressedLater(t *testing.T) {
	s := logsSite(t, ".")
	s.gives(s.log("shop-2026-12-30.log", 3))
	rest := s.log("shop-2026-12-30.log", 2)
	s.pack("shop-2026-12-30.log", "shop-2026-12-30.log.gz")
	s.gives(rest, s.log("shop-2026-12-31.log", 2))
	s.remove("shop-2026-12-30.log")
	s.age("shop-2026-12-30.log.gz", FirstSightAge+time.Hour)
	s.gives()
	require.Empty(t, s.skips, "it was read, and so is not too old")
}

func TestARotatedFileThatWasReadOnItsOwn(t *testing.T) {
	s := logsSite(t, ".")
	s.gives(s.log("app.log", 3))
	rest := s.log("app.log", 2)
	s.moveTo("app.1.log.gz")
	s.gives(rest)
	s.gives(s.log("app.log", 1))
}

func TestLogsThatBeginAlikeAreNotConfused(t *testing.T) {
	for _, names := range [][2]string{
		{"worker-1.log", "worker-2.log"}, {"app.log", "app-2.log"}, {"app.log", "app-error.log"}, {"a.log", "b.log"},
		{"job-2026-12-30.log", "job-2026-12-31.log"}, {"run1/job.log", "run2/job.log"},
	} {
		for _, deleted := range []bool{false, true} {
			s := logsSite(t, ".")
			require.NoError(t, os.MkdirAll(filepath.Dir(s.path(names[0])), 0o700))
			require.NoError(t, os.MkdirAll(filepath.Dir(s.path(names[1])), 0o700))
			banner := s.log(names[0], 3)
			s.gives(banner)
			s.write(names[1], joined(banner))
			if deleted {
				s.remove(names[0])
			}
			s.gives(banner, s.log(names[1], 1))
		}
	}
}

func TestANewFileThatIsGivenAnOldInodeCounts(t *testing.T) {
	s := logsSite(t, ".")
	banner := s.log("a.log", 3)
	s.gives(banner)
	if s.cursor(s.path("a.log")).Marks[0].Born == 0 {
		t.Skip("this file system does not say when a file was created")
	}
	time.Sleep(clockTick)
	s.remove("a.log")
	s.write("b.log", joined(banner))
	s.gives(banner, s.log("b.log", 1))
}

func TestASiblingIsNotTakenForTheRotatedFile(t *testing.T) {
	s := logsSite(t, "app.log")
	banner := s.log("app.log", 3)
	s.write("app-error.log", joined(banner)+"not asked for\n")
	s.gives(banner)
	s.write("app.log", "")
	s.gives(s.log("app.log", 1))
}

func TestAMissingFileWasRotatedOrDeleted(t *testing.T) {
	s := logsSite(t, "app.log")
	s.gives(s.log("app.log", 3))
	rest := s.log("app.log", 1)
	s.moveTo("old/app.log.1.gz")
	s.age("old/app.log.1.gz", time.Second)
	s.gives(rest)
	_, err := Open(Source{Path: s.path("app.log")}, s.cursor(s.path("app.log")), s.opt)
	require.ErrorIs(t, err, ErrRotated)

	s.remove("old/app.log.1.gz")
	_, err = Open(Source{Path: s.path("app.log")}, s.cursor(s.path("app.log")), s.opt)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.NotErrorIs(t, err, ErrRotated)
}
