package record

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo/memotest"
)

// FuzzRemembering reads some messages from several senders and with other digits, with one parser that remembers and
// one that never does.
func FuzzRemembering(f *testing.F) {
	f.Add("disk failed\nno errors\nerror in the cart\ninfo listening\n  indented failure\n\ntail \x1b[0m", uint64(0))
	f.Add("last seen 13/01/2026 09:00:05\nlast seen 01/13/2026 09:00:05\n02/03/2026 09:00:05 sent\n<3>down\na#012b\na#013b", uint64(0))
	f.Add("a=1 b=2\nfail: Shop.Cart[0]\n      no stock\n{\"msg\":\"x\"}\nError: no stock\n1.2.3.4 \"GET / HTTP/1.1\" 500 1", uint64(0))
	f.Add("1 tests failed\nfailed=1 uid=0\nexit status 143\ngot HTTP 501\nGET /a 404 in 1ms\nSent 400 in 1ms\nkilled by signal 8\n  1 failing", uint64(0))
	for _, format := range typical {
		f.Add(fmt.Sprintf(format, 1, 2), uint64(0))
	}
	for _, file := range exampleFiles {
		for _, e := range examples(f, file) {
			f.Add(strings.Join(e.lines, "\n"), uint64(0))
		}
	}
	senders := []string{
		"", "Dec 20 09:00:05 web shop[4]: ", "Dec 20 09:00:05 web shop[417]: ", "Dec 20 09:00:05 web shop[]: ", "Dec 20 09:00:06 web shop[4]:",
		"<11>1 - web mail 4 - - ", "Dec 20 09:01:06 web kernel: ", "web-1 | ", "2026-12-20T09:00:05.000000001Z ",
		"2026-12-20T09:00:05.000000001Z stderr F ", "2026-12-20T09:00:05Z stdout P ", "2026-12-20T09:00:05Z stdout F ",
	}
	f.Fuzz(func(t *testing.T, messages string, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		remembering, plain := begun(Options{}, ""), begun(Options{}, "")
		remembering.Lines, plain.Lines = maxTitleLines, maxTitleLines
		for range memo.WarmUp {
			remembering.forms.Again(0)
		}
		for round := range 12 * len(senders) {
			for _, message := range strings.SplitN(messages, "\n", 20) {
				line := senders[round/12] + message
				if round%12 > 1 {
					line = memotest.Renumber(random, line)
				}
				plain.forms, plain.sender = memo.Table[Form]{}, sender{}
				want, wantOK := plain.Parse([]byte(line))
				got, ok := remembering.Parse([]byte(line))
				if ok != wantOK || ok && describe(want) != describe(got) {
					require.Failf(t, "the records differ", "%q\nwant %s\ngot  %s", line, describe(want), describe(got))
				}
			}
		}
		require.Equal(t, plain.Levels, remembering.Levels)
		require.Equal(t, plain.Format(), remembering.Format())
		require.Equal(t, plain.Undated, remembering.Undated)
		require.Equal(t, plain.Notes(), remembering.Notes())
	})
}

func describe(rec *Record) string {
	if rec == nil {
		return "none"
	}
	return fmt.Sprintf("%v %d %t %t %d %q %q %q %q", rec.Time, rec.Level, rec.Inferred, rec.Headed, rec.Stream, rec.Program, rec.Text, rec.Message, rec.Stack)
}

func TestALineWithNewNumbersHasAKnownForm(t *testing.T) {
	p := begun(Options{}, "")
	var rec *Record
	for n := range 2 * memo.WarmUp {
		rec, _ = p.Parse(fmt.Appendf(nil, "Dec 20 09:%02d:05 web shop[%d]: order %d failed", n%60, 1000+n, 2000+n))
	}
	require.NotNil(t, rec.Form)
	require.True(t, rec.Form.graded)
}
