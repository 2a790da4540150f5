package crash

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

const goPanic = `panic: runtime error: invalid memory address or nil pointer dereference

goroutine 1 [running]:
main.applyDiscount(...)
	/srv/app/cart.go:23
main.checkout()
	/srv/app/cart.go:60 +0x1a
`

func TestEachBugIsOneFindingWithOneIDInEveryForm(t *testing.T) {
	t.Parallel()
	for _, runtime := range recordedRuntimes {
		var expect struct {
			Bugs []struct {
				Marker string
				Count  int64
			}
		}
		text, err := os.ReadFile("testdata/logs/" + runtime + ".expect.json")
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &expect))
		plain := read(t, fixture(t, runtime+".log"))
		require.Len(t, plain.findings, len(expect.Bugs), "%q", plain.summary())
		for _, bug := range expect.Bugs {
			var counts []int64
			for _, f := range plain.findings {
				if strings.Contains(f.Location.Function.String()+" "+f.Location.File.String(), bug.Marker) {
					counts = append(counts, f.Count)
				}
			}
			assert.Equal(t, []int64{bug.Count}, counts, bug.Marker)
		}
		forms, err := filepath.Glob("testdata/logs/" + runtime + ".*.log.gz")
		require.NoError(t, err)
		require.NotEmpty(t, forms)
		for _, form := range forms {
			assert.Equal(t, plain.counts(), read(t, fixture(t, strings.TrimSuffix(filepath.Base(form), ".gz"))).counts(), form)
		}
	}
}

func TestAnyCuttingIntoCyclesGivesTheSameFindings(t *testing.T) {
	t.Parallel()
	var all []string
	for _, runtime := range recordedRuntimes {
		all = slices.Concat(all, lines(fixture(t, runtime+".log")), lines(fixture(t, runtime+".journald.log")))
	}
	for _, e := range examples(t) {
		all = append(all, lines(e.log)...)
	}
	rapid.Check(t, func(t *rapid.T) {
		from := rapid.IntRange(0, len(all)/150-1).Draw(t, "part") * 150
		log := strings.Join(all[from:min(from+300, len(all))], "\n")
		whole, cut := read(t, log), read(t, log, rapid.SliceOfN(rapid.IntRange(0, 300), 1, 30).Draw(t, "cuts")...)
		require.Equal(t, whole.findings, cut.findings)
		require.Equal(t, whole.claims, cut.claims)
	})
}

func TestSpacesAtTheEndsOfLinesChangeNothing(t *testing.T) {
	t.Parallel()
	for _, runtime := range recordedRuntimes {
		log := fixture(t, runtime+".log")
		want, got := read(t, log), read(t, strings.ReplaceAll(log, "\n", " \t\n"))
		assert.Equal(t, want.summary(), got.summary(), runtime)
		assert.Equal(t, want.counts(), got.counts(), runtime)
		assert.Equal(t, want.claims, got.claims, runtime)
	}
}

func TestOtherLinesInsideATraceChangeNothing(t *testing.T) {
	t.Parallel()
	others := []string{"2026-12-20T09:00:00Z INFO served order 7", "2026-12-20 09:00:00,120 ERROR upstream timed out", `{"level":"info","msg":"tick"}`}
	for _, runtime := range recordedRuntimes {
		log := fixture(t, runtime+".log")
		var mixed []string
		for i, line := range lines(log) {
			mixed = append(mixed, line, others[i%len(others)])
		}
		assert.Equal(t, read(t, log).counts(), read(t, strings.Join(mixed, "\n")).counts(), runtime)
	}
}

func TestTwoProcessesThatCrashAtOnceStayApart(t *testing.T) {
	first, second := fixture(t, "java.log"), fixture(t, "node.log")
	var mixed []string
	for i := range max(len(lines(first)), len(lines(second))) {
		for pid, log := range []string{first, second} {
			if all := lines(log); i < len(all) {
				mixed = append(mixed, fmt.Sprintf("2026-12-20T09:00:00+0000 web shop[%d]: %s", pid+100, all[i]))
			}
		}
	}
	assert.Equal(t, read(t, first+second).counts(), read(t, strings.Join(mixed, "\n")).counts())
}

func TestEachLineMayStandBehindItsOwnHeader(t *testing.T) {
	for _, header := range []string{"2026-12-20 09:00:00,120 ERROR ", "2026-12-20T09:00:00Z WARN [stderr] ", "web-1  | "} {
		for _, runtime := range recordedRuntimes {
			log := fixture(t, runtime+".log")
			var headed []string
			for _, line := range lines(log) {
				if !strings.HasPrefix(line, "2026") || strings.Contains(line, "panic serving") {
					line = header + line
				}
				headed = append(headed, line)
			}
			assert.Equal(t, read(t, log).counts(), read(t, strings.Join(headed, "\n")).counts(), "%s behind %q", runtime, header)
		}
	}
}

func TestATraceCutShortJoinsItsWholeTwin(t *testing.T) {
	whole := lines(goPanic)
	for keep := 1; keep < len(whole); keep++ {
		cut := strings.Join(whole[:keep], "\n") + "\n"
		for _, log := range []string{cut + goPanic, goPanic + cut} {
			assert.Equal(t, []string{"2 critical: nil pointer dereference in applyDiscount"}, read(t, log).summary(), log)
		}
	}
}

func TestATraceCutAnywhereLeavesTheNextOnesWhole(t *testing.T) {
	t.Parallel()
	for _, runtime := range recordedRuntimes {
		all := lines(fixture(t, runtime+".log"))
		start := slices.IndexFunc(all, func(line string) bool {
			return line != "" && !strings.HasPrefix(line, "2026") && !strings.HasPrefix(line, "      ")
		})
		end := start + slices.IndexFunc(all[start:], func(line string) bool { return strings.HasPrefix(line, "2026") })
		trace := strings.Join(all[start:end], "\n")
		want := read(t, trace).summary()
		require.Len(t, want, 1, trace)
		for cut := start + 1; cut < end; cut++ {
			log := strings.Join(slices.Concat(all[end:end+1], all[start:cut], all[end:end+1]), "\n") + "\n" + trace
			got := read(t, log).summary()
			assert.True(t, slices.Contains(got, want[0]) && len(got) <= 2 || slices.Equal(got, []string{"2" + want[0][1:]}), "%q from\n%s", got, log)
		}
	}
}

func TestAnEndlessTraceEndsAndItsStateStaysSmall(t *testing.T) {
	t.Parallel()
	head, frame := "java.lang.IllegalStateException: boom\n", "\tat shop.Cart.total(Cart.java:4)\n"
	assert.Less(t, len(read(t, head+strings.Repeat(frame+"Caused by: "+head, 500)).state), 8<<10)
	out := read(t, head+frame+strings.Repeat("\t... 1 more\n", maxTraceLines))
	assert.Equal(t, []string{"1 warning: IllegalStateException in total"}, out.summary())
	assert.True(t, strings.HasSuffix(out.claims, "ttt"))
}

func TestManyStreamsAndManyBugsAreAllCountedInBoundedState(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 10 * maxKnown {
		fmt.Fprintf(&log, "Dec 20 09:00:00 web shop[%d]: shop: cart.c:4: check%d: Assertion `ok' failed.\n", i+2, i)
	}
	out := read(t, log.String())
	assert.Len(t, out.findings, 10*maxKnown)
	assert.Less(t, len(out.state), 64<<10)
}

func TestEvidenceHoldsTheTellingLinesAndNoSecret(t *testing.T) {
	body := strings.Repeat("Qk9Ea2V5", 5)
	key := "-----BEGIN EC PRIVATE" + " KEY-----\n" + body + "\n" + body + "\nQUJD\n-----END EC PRIVATE" + " KEY-----"
	for log, secret := range map[string]string{
		"java.io.IOException: bad key " + key + "\n\tat shop.Keys.load(Keys.java:4)":                              body[:16],
		"java.io.IOException: bad key\n" + key + "\n\tat shop.Keys.load(Keys.java:4)":                             body[:16],
		"java.io.IOException: " + strings.Repeat("long ", 200) + key + "\n\tat shop.Keys.load(Keys.java:4)":       body[:16],
		"thread 'main' panicked at src/load.rs:1:1:\n" + key:                                                      body[:16],
		"Password: " + "s3cr3tPw9x\n    at load (/srv/keys.js:1:1)":                                               "s3cr3tPw9x",
		"panic: dial postgres://shop:" + "s3cr3tPw9x@db/shop\ngoroutine 1 [running]:\nmain.load()\n\t/srv/a.go:1": "s3cr3tPw9x",
	} {
		out := read(t, log)
		require.Len(t, out.findings, 1, log)
		shown, err := json.Marshal(out.findings)
		require.NoError(t, err)
		assert.NotContains(t, string(shown)+string(out.state), secret)
		assert.Contains(t, out.findings[0].Evidence[0].Text.String(), "load")
	}
	evidence := read(t, "2026-12-20T09:00:00Z INFO up\n"+goPanic).findings[0].Evidence[0]
	assert.Equal(t, strings.NewReplacer("\n\n", "\n", "\t", "  ").Replace(strings.TrimSpace(goPanic)), evidence.Text.String())
	assert.Equal(t, "2 [2026-12-20T09:00:00Z INFO up]", fmt.Sprint(evidence.Line, " ", evidence.Before))
}

func TestEveryClueIsFoundAtAnyOffset(t *testing.T) {
	require.Less(t, len(runtimes), 63)
	require.LessOrEqual(t, len(witnesses), 32)
	for i, rt := range runtimes {
		for _, o := range rt.openers {
			for _, clue := range o.clues {
				for pad := range 4 {
					assert.NotZero(t, clues.scan([]byte(strings.Repeat("x", pad)+clue), clueWindow)&(1<<i), clue)
				}
			}
		}
	}
}

func FuzzFinder(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.log, uint8(2))
	}
	f.Fuzz(func(t *testing.T, log string, cut uint8) {
		whole := read(t, log)
		require.Equal(t, whole.counts(), read(t, log, int(cut)).counts())
		for _, found := range whole.findings {
			require.NotEmpty(t, found.Title.String())
			require.NotEmpty(t, found.Remedy.String())
		}
	})
}

func BenchmarkLogWithNoCrash(b *testing.B) {
	var parser record.Parser
	parser.Begin(record.Options{}, nil, modified)
	var log []Line
	var size int64
	for _, text := range lines(fixture(b, "python.log")) {
		if rec, _ := parser.Parse([]byte(text)); rec.Headed {
			log = append(log, Line{Record: new(*rec), At: modified})
			size += int64(len(text)) + 1
		}
	}
	b.SetBytes(size)
	b.ReportAllocs()
	var finder Finder
	env := &fold.Env{}
	for b.Loop() {
		for _, line := range log {
			finder.Line(env, &line)
		}
	}
}

func BenchmarkLogOfCrashes(b *testing.B) {
	var log strings.Builder
	for _, runtime := range recordedRuntimes {
		log.WriteString(strings.Repeat(fixture(b, runtime+".log"), 10))
	}
	b.SetBytes(int64(log.Len()))
	for b.Loop() {
		read(b, log.String())
	}
}
