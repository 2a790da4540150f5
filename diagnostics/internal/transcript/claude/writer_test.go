package claude

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// noPID is above what any system hands out.
const noPID = math.MaxInt32 - 2

func registered(pid int, status, more string) string {
	return fmt.Sprintf(`{%s"pid":%d,"sessionId":%q,"status":%q,"startedAt":%d}`, more, pid, ownID, status, epoch.UnixMilli())
}

func layOut(t *testing.T, s *script, files map[string]string) (path string) {
	root := t.TempDir()
	path = filepath.Join(root, "projects", "p", ownID+".jsonl")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(root, "sessions"), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(s.lines, "\n")), 0o600))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(root, "sessions", name), []byte(content), 0o600))
	}
	return path
}

func TestWriter(t *testing.T) {
	// The test's own process passes for Claude Code, since its program is claude.test.
	self, stale := os.Getpid(), registered(noPID, "busy", "")
	later := func() *script { return begin().call("Bash", "{}").anHourLater() }
	gone := transcript.Writer{Life: probe.Gone, PID: noPID}
	for name, c := range map[string]struct {
		script *script
		files  map[string]string
		want   transcript.Writer
	}{
		"killed":                    {begin(), map[string]string{"1.json": stale}, gone},
		"killed in a long turn":     {later().result(false, "").answer(), map[string]string{"1.json": stale}, gone},
		"a live one wins":           {begin(), map[string]string{"1.json": stale, "2.json": registered(self, "busy", ""), "3.json": stale}, transcript.Writer{Life: probe.Alive, HasStatus: true, PID: self}},
		"idle":                      {begin(), map[string]string{"1.json": registered(self, "idle", "")}, transcript.Writer{Life: probe.Alive, HasStatus: true, PID: self, Idle: true}},
		"waiting":                   {begin(), map[string]string{"1.json": registered(self, "waiting", "")}, transcript.Writer{Life: probe.Alive, HasStatus: true, PID: self, Waiting: true}},
		"the dead do not wait":      {begin(), map[string]string{"1.json": registered(noPID, "waiting", "")}, gone},
		"another namespace":         {begin(), map[string]string{"1.json": registered(noPID, "busy", `"pidDomain":"linux::pid:[1]",`)}, transcript.Writer{PID: noPID}},
		"no pid file":               {begin(), map[string]string{"1.abc.key": stale, "2.json": stale[:40], "3.json": `{"pid":3,"sessionId":"other"}`}, transcript.Writer{}},
		"resumed since":             {later().result(true, "").with(`"toolDenialKind":"interrupted"`), map[string]string{"1.json": stale}, transcript.Writer{}},
		"answers since it was idle": {later().turns(1), map[string]string{"1.json": registered(noPID, "idle", "")}, transcript.Writer{}},
		"a later process has exited": {
			later().raw(fmt.Sprintf(`{"type":"cost-state","startTime":%d}`, epoch.UnixMilli()+5000)), map[string]string{"1.json": stale}, transcript.Writer{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := writer(layOut(t, c.script, c.files), ownID)
			assert.Equal(t, c.want.PID != 0, got.Path != "")
			got.Path = ""
			assert.Equal(t, c.want, got)
		})
	}
}

func TestLinuxProcessIdentity(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc")
	}
	namespace, err := os.Readlink("/proc/self/ns/pid")
	require.NoError(t, err)
	_, start := procStat(os.Getpid())
	require.NotEmpty(t, start)
	assert.Equal(t, probe.Alive, registration{pid: os.Getpid(), start: start, domain: "linux::" + namespace}.life())
	assert.Equal(t, probe.Gone, registration{pid: os.Getpid(), start: start + "0", domain: "linux::" + namespace}.life(), "a reused pid")
	assert.Equal(t, probe.Unknown, registration{pid: os.Getpid(), start: start, domain: "linux:elsewhere:" + namespace}.life())
	assert.Equal(t, probe.Unknown, registration{pid: os.Getpid(), domain: "darwin"}.life())
}

func TestTheFolderIsIndexedOnceUntilItChanges(t *testing.T) {
	path := layOut(t, begin(), map[string]string{"1.json": registered(noPID, "busy", "")})
	folder := filepath.Join(path, "..", "..", "..", "sessions")
	x := index{folders: map[string]listing{}}
	require.Len(t, x.files(folder, ownID), 1)
	read := x.folders[folder].read
	assert.Empty(t, x.files(folder, otherID))
	assert.Equal(t, read, x.folders[folder].read)

	require.NoError(t, os.WriteFile(filepath.Join(folder, "2.json"), []byte(registered(2, "busy", "")), 0o600))
	require.NoError(t, os.Chtimes(folder, epoch, epoch))
	assert.Len(t, x.files(folder, ownID), 2)
}
