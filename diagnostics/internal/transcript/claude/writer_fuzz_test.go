package claude

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

func FuzzRegistration(f *testing.F) {
	for _, more := range []string{"", `"pidDomain":"linux::pid:[1]",`, `"procStart":"12","updatedAt":1e99,`, `"pid":-1,`, `"pid":"x"`} {
		f.Add(registered(noPID, "busy", more))
	}
	f.Fuzz(func(t *testing.T, content string) {
		path := layOut(t, begin(), map[string]string{"1.json": content})
		if pid := readRegistration(filepath.Join(lockFolder(path), "1.json")).pid; 0 < pid && pid <= 1<<22 {
			t.Skip("it may be a real process")
		}
		found := writer(path, ownID)
		if !json.Valid([]byte(content)) {
			require.Zero(t, found, "a torn file says nothing")
		}
		if found.Life != probe.Unknown {
			require.Positive(t, found.PID, "only a process can be alive or gone")
		}
	})
}
