package tail

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSeveralRotationsBetweenReads(t *testing.T) {
	for _, pattern := range []string{"app.log", "*.log", "."} {
		s := newSite(t, t.TempDir(), pattern)
		s.gives(s.log("app.log", 4))
		a := s.log("app.log", 2)
		s.rename("app.log", "app.log.2")
		s.gives(a, s.log("app.log.1", 3), s.log("app.log", 1))
		require.Equal(t, s.path("app.log.2"), s.lines[0].Path)
		require.Empty(t, s.skips)
	}
}

func TestTheWriterGoesOnInTheRenamedFile(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.gives(s.log("app.log", 4))
	s.rename("app.log", "app.log.old")
	s.gives(s.log("app.log.old", 1)) // while the live file is missing
	s.add("app.log", "")
	s.age("app.log", settleTime)
	s.add("app.log.old", "ha")
	s.gives()
	s.add("app.log.old", "lf\n")
	s.gives([]string{"half"})
}

func TestEarlierRotationsOfANamedFileStayUnread(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	old := s.log("app.log.1", 30)
	s.gives(s.log("app.log", 2))
	s.pack("app.log.1", "app.log.2.gz")
	s.rename("app.log", "app.log.1")
	s.gives(s.log("app.log", 2))
	s.patterns = []string{s.dir}
	s.gives(old)
}

func TestRenameToAnyName(t *testing.T) {
	for _, pattern := range []string{"app.log", "."} {
		s := newSite(t, t.TempDir(), pattern)
		s.gives(s.log("app.log", 4))
		for range 2 { // the second replaces a file that has been read
			rest := s.log("app.log", 2)
			s.rename("app.log", "aardvark.txt")
			s.gives(rest, s.log("app.log", 3))
			s.gives(s.log("aardvark.txt", 1))
		}
	}
}

func TestEqualContentInAnotherFileCounts(t *testing.T) {
	s := newSite(t, t.TempDir(), ".")
	lines := s.log("app.log", 60)
	s.gives(lines)
	s.write("twin.log", joined(lines))
	s.gives(lines)
	s.rename("app.log", "app.log.1")
	s.write("app.log", joined(lines))
	s.gives(lines)
}

func TestAFileThatIsGone(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	s.gives(s.log("app.log", 4))
	s.remove("app.log")
	_, err := Open(Source{Path: s.path("app.log")}, s.cursor(s.path("app.log")), s.opt)
	require.ErrorIs(t, err, fs.ErrNotExist)
}
