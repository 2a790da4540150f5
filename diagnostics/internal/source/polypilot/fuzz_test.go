package polypilot

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzRoster(f *testing.F) {
	f.Add("[\n" + `{"SessionId":"a","DisplayName":"b\n","CreatedAt":"2026-01-02T03:04:05+01:00"} ,` + "\n" + `null,{"sessionid":"c"}]`)
	f.Add(`[{"SessionId":"a"},]`)
	env := newEnv()
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := decodeRoster(env, []byte(text))
		if err != nil {
			return
		}
		for _, e := range entries {
			var there listing
			require.NoError(t, json.NewDecoder(strings.NewReader(text[e.Offset:])).Decode(&there))
			require.Equal(t, e.ID, there.SessionID)
			require.EqualValues(t, 1+strings.Count(text[:e.Offset], "\n"), e.Line)
		}
		_, err = json.Marshal(entries)
		require.NoError(t, err, "it cannot be saved")
	})
}

func FuzzHistoryRow(f *testing.F) {
	f.Add("a", "User", int64(639000000000000000))
	f.Add("../a", "Assistant", int64(1<<63-1))
	f.Fuzz(func(t *testing.T, session, kind string, ticks int64) {
		h := History{Chats: map[string]*chat{}}
		h.add(1, session, kind, ticks)
		for id, c := range h.Chats {
			require.True(t, filepath.IsLocal("s"+id) && !strings.ContainsAny(id, "/.\n"))
			require.Equal(t, ticks, unixEpochTicks+c.LastRow.Unix()*ticksPerSecond+int64(c.LastRow.Nanosecond()/100))
		}
		_, err := json.Marshal(h)
		require.NoError(t, err, "it cannot be saved")
	})
}

func FuzzServerFile(f *testing.F) {
	f.Add("12\r\n4000\r\n")
	f.Add("012")
	f.Fuzz(func(t *testing.T, text string) {
		if server, ok := parseServer(text); ok {
			require.Regexp(t, fmt.Sprintf(`^0*%d( 0*%d)?$`, server.PID, server.Port), strings.Join(strings.Fields(text), " "))
			require.True(t, server.PID > 0 && server.Port > 0 && server.Port < 1<<16)
		}
	})
}
