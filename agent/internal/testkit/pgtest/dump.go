package pgtest

import (
	"bytes"
	"regexp"

	"github.com/stretchr/testify/require"
)

// noise is the comments and blank lines of a dump, and the guards that only some versions of psql know.
var noise = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|)\n`)

// Dump returns a database as a psql script.
func (s *Server) Dump(database string) []byte {
	s.t.Helper()
	dump, err := s.command("pg_dump", s.URL(Admin, database)).Output()
	require.NoError(s.t, err)
	return noise.ReplaceAll(dump, nil)
}

// Restore plays a dump, or any other psql script, into a database.
func (s *Server) Restore(database string, dump []byte) {
	s.t.Helper()
	restore := s.command("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", s.URL(Admin, database))
	restore.Stdin = bytes.NewReader(dump)
	s.run(restore)
}
