package diagnostics_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo/memotest"
)

// A short cycle never begins to remember messages, so it is the reference for a long one.
func TestRememberingMessagesChangesNoFinding(t *testing.T) {
	messages := []string{
		"session opened", "no errors", "disk 4 failed", "cannot reach ada", "error in the cart", "exit status 2", "panic: boom",
		"goroutine 1 [running]:", "main.load()", "\t/srv/a.go:1", "java.io.IOException: gone", "\tat shop.Keys.load(Keys.java:4)",
	}
	random := rand.New(rand.NewPCG(1, 0))
	var lines []string
	for len(lines) < 20*memo.WarmUp {
		pid, first := random.IntN(30), random.IntN(len(messages))
		for _, message := range messages[first:min(first+1+random.IntN(5), len(messages))] {
			lines = append(lines, fmt.Sprintf("Dec 20 09:%02d:%02d web shop[%d]: %s\n", len(lines)/600, len(lines)/10%60, pid, memotest.Renumber(random, message)))
		}
	}
	path := filepath.Join(t.TempDir(), "app.log")
	short := newWatcher(t, diagnostics.Settings{Paths: []string{path}})
	for part := range slices.Chunk(lines, memo.WarmUp/2) {
		appendTo(t, path, strings.Join(part, ""), noon)
		short.cycle(noon)
	}
	long := newWatcher(t, short.settings).cycle(noon)
	assert.Equal(t, summarise(short.findings()), summarise(long.findings()))
	assert.NotZero(t, long.counts()[finding.Crash])
	assert.NotZero(t, long.counts()[finding.LogError])
}

// FuzzASecretInALog plants a secret at any depth of a line, in each place that a scan quotes, and ends a cycle at any byte.
func FuzzASecretInALog(f *testing.F) {
	forms := []string{"ghp_§", "password=§", `"token": "§"`, "db://a:§@h", "Authorization: Bearer §"}
	places := []string{
		"2026-12-21T10:00:00Z ERROR login failed §\n",
		"2026-12-21T10:00:00Z WARN login slow §\n2026-12-21T10:00:01Z ERROR gave up\n",
		"Dec 21 10:00:00 web shop[4]: login failed §\n",
		`{"level":"error","msg":"login failed","error":¶}` + "\n",
		`{"log":¶,"stream":"stderr","time":"2026-12-21T10:00:00.000000001Z"}` + "\n" + `{"level":"error","msg":"gave up"}` + "\n",
		"panic: login §\n\ngoroutine 1 [running]:\nmain.load()\n\t/srv/a.go:1\n",
		"java.io.IOException: login\n§\n\tat shop.Keys.load(Keys.java:4)\n",
		"Traceback (most recent call last):\n  File \"a.py\", line 1, in load\n    login(§)\nKeyError: §\n",
	}
	for i, depth := range []uint16{0, 150, 190, 220, 480, 610, 990, 2020, 4060, 8140} {
		for place := range places {
			f.Add(uint64(i*len(places)+place), uint8(place), depth, depth+uint16(30+7*place), "a ")
		}
	}
	f.Add(uint64(17), uint8(1), uint16(151), uint16(227), "\x00")
	f.Fuzz(func(t *testing.T, seed uint64, place uint8, depth, cut uint16, filler string) {
		const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
		random, secret := rand.New(rand.NewPCG(seed, 0)), make([]byte, 36)
		for i := range secret {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
		text := strings.Repeat(filler, int(depth%10_000)/max(len(filler), 1)) + " " + strings.Replace(forms[seed%5], "§", string(secret), 1) + " ."
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		log := strings.NewReplacer("§", text, "¶", string(quoted)).Replace(places[int(place)%len(places)])

		path, at := filepath.Join(t.TempDir(), "app.log"), int(cut)%len(log)
		w := newWatcher(t, diagnostics.Settings{Paths: []string{path}})
		for _, part := range []string{log[:at], log[at:]} {
			appendTo(t, path, part, noon)
			kept, err := json.Marshal(w.cycle(noon).findings())
			require.NoError(t, err)
			for _, saved := range w.saved {
				kept = slices.Concat(kept, saved.Cursor, saved.Summary)
			}
			for i := 0; i+8 <= len(secret); i++ {
				require.NotContains(t, string(kept), string(secret[i:i+8]))
			}
		}
		if filler == "a " {
			require.NotEmpty(t, w.findings())
		}
	})
}
