package tail

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAllGoesBackForASkippedHead(t *testing.T) {
	s := newSite(t, t.TempDir(), "app.log")
	head := s.log("app.log", 5)
	s.add("app.log", strings.Repeat(strings.Repeat("x", 1<<20-1)+"\n", 64))
	require.Len(t, s.read(), 64)
	cursor := s.cursor(s.path("app.log"))
	require.EqualValues(t, len(joined(head)), cursor.SkippedHead().Bytes)

	released := fmt.Sprintf(`{"seen":true,"marks":[{"offset":%d,"lines":-1}]}`, cursor.Marks[0].Offset)
	var old Cursor
	require.NoError(t, json.Unmarshal([]byte(released), &old))
	old, ok := old.WithSkippedHead(cursor.SkippedHead().Bytes)
	require.True(t, ok)
	require.Equal(t, cursor.Marks[0].Gap, old.Marks[0].Gap)

	s.rename("app.log", "app.log.1")
	s.gives(s.log("app.log", 1))
	s.opt.All = true
	require.Equal(t, head[:2], s.readUpTo(2))
	s.gives(head[2:], s.log("app.log", 1))
	require.EqualValues(t, 3, s.lines[0].Number)
	require.Zero(t, s.cursor(s.path("app.log")).SkippedHead().Bytes)
}
