package record

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
)

// FuzzRemembering reads some messages from several senders, with one parser that remembers and one that never does.
func FuzzRemembering(f *testing.F) {
	f.Add("disk failed\nno errors\nerror in the cart\ninfo listening\n  indented failure\n\ntail \x1b[0m")
	f.Add("last seen 13/01/2026 09:00:05\nlast seen 01/13/2026 09:00:05\n02/03/2026 09:00:05 sent\n<3>down\na#012b")
	f.Add("a=1 b=2\nfail: Shop.Cart[0]\n      no stock\n{\"msg\":\"x\"}\nError: no stock\n1.2.3.4 \"GET / HTTP/1.1\" 500 1")
	senders := []string{
		"Dec 20 09:00:05 web shop[4]: ", "Dec 20 09:00:05 web shop[417]: ", "Dec 20 09:00:05 web shop[]: ", "Dec 20 09:00:06 web shop[4]:",
		"<11>1 - web mail 4 - - ", "Dec 20 09:01:06 web kernel: ", "web-1 | ", "",
	}
	f.Fuzz(func(t *testing.T, messages string) {
		remembering, plain := begun(Options{}, ""), begun(Options{}, "")
		for range memo.WarmUp {
			remembering.prose.At(nil)
		}
		for _, from := range senders {
			for i, message := range strings.SplitN(messages, "\n", 20) {
				for _, line := range []string{from + message, senders[i%len(senders)] + message} {
					plain.prose, plain.sender = memo.Table[Prose]{}, sender{}
					want, wantOK := plain.Parse([]byte(line))
					got, ok := remembering.Parse([]byte(line))
					if require.Equal(t, wantOK, ok); ok {
						want.Prose, got.Prose = nil, nil
						require.Equal(t, want, got, "%q", line)
					}
				}
			}
		}
		require.Equal(t, plain.Levels, remembering.Levels)
	})
}
