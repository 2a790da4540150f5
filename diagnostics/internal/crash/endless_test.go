package crash

import (
	"encoding/json"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// endless holds the start of each form of trace, and the lines that then repeat, in which # is a number that rises.
var endless = map[string][2]string{
	"go":           {"panic: boom\n\ngoroutine 1 [running]:", "main.f#()\n\t/srv/a.go:# +0x1d"},
	"goroutines":   {"panic: boom\n", "goroutine # [running]:\nmain.f#()\n\t/srv/a.go:# +0x1d"},
	"go-race":      {"WARNING: DATA RACE\nWrite at 0x00c000012345 by goroutine 7:", "  main.f#()\n      /srv/a.go:# +0x1d"},
	"python":       {"Traceback (most recent call last):", "  File \"/srv/a.py\", line #, in f#\n    f#()"},
	"faulthandler": {"Fatal Python error: Segmentation fault\n\nCurrent thread 0x00007f01 (most recent call first):", "  File \"/srv/a.py\", line # in f#"},
	"jvm":          {"java.lang.IllegalStateException: boom", "\tat shop.Cart.f#(Cart.java:#)"},
	"jvm-causes":   {"java.lang.IllegalStateException: boom", "\tat shop.Cart.f#(Cart.java:#)\nCaused by: shop.Fault#Exception: boom"},
	"node":         {"TypeError: boom", "    at f# (/srv/a.js:#:1)"},
	"dotnet":       {"Unhandled exception. System.InvalidOperationException: boom", "   at Shop.Cart.F#() in /srv/Cart.cs:line #"},
	"rust":         {"thread 'main' panicked at src/main.rs:1:1:\nboom\nstack backtrace:", "   #: shop::f#\n             at ./src/main.rs:#:5"},
	"sanitizer":    {"==7==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010", "    \x00# 0x55d4 in f# /srv/a.cc:#"},
}

func liveHeap() int64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Unless SNAGWATCH_LONG=1, a trace is made to have had all but its last 3,000 lines.
func TestAnEndlessTraceOfAnyRuntimeIsCountedOnceAtTheLimit(t *testing.T) {
	redactor, err := redact.New(redact.Options{})
	require.NoError(t, err)
	for name, form := range endless {
		t.Run(name, func(t *testing.T) {
			var finder Finder
			var parser record.Parser
			parser.Begin(record.Options{}, nil, modified)
			env, fed := &fold.Env{Redactor: redactor, Now: modified, Modified: modified}, 0
			feed := func(text string, n int) {
				for _, line := range lines(strings.NewReplacer("#", fmt.Sprint(n), "\x00", "#").Replace(text)) {
					rec, _ := parser.Parse([]byte(line))
					finder.Line(env, &Line{Record: rec, At: modified})
					fed++
				}
			}
			feed(form[0], 0)
			feed(form[1], 0)
			require.Len(t, finder.Open, 1)
			trace, before := finder.Open[0], liveHeap()
			if os.Getenv("SNAGWATCH_LONG") != "1" {
				trace.Lines, fed = trace.Lines+maxTraceLines-3000, fed+maxTraceLines-3000
			}
			for n := 1; trace.Lines < maxTraceLines; n++ {
				require.Less(t, fed, maxTraceLines+10, "the trace took only %d lines", trace.Lines)
				feed(form[1], n)
			}
			env.TakeRenames()
			require.Equal(t, 1, env.Len())
			for n := range 1000 {
				feed(form[1], n)
			}
			finder.Flush(env)
			assert.Less(t, liveHeap()-before, int64(6<<20))
			saved, err := json.Marshal(trace)
			require.NoError(t, err)
			assert.Less(t, len(saved), 32<<10)
			counted := env.Take()
			require.Len(t, counted, 1)
			assert.EqualValues(t, 1, counted[0].Count)
		})
	}
}
