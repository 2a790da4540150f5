package logs

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo/memotest"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// FuzzRemembering reads some messages again and again with other digits, with one reader that remembers their forms and
// one that forgets them before each line.
func FuzzRemembering(f *testing.F) {
	for _, messages := range []string{
		"GET /cart/17 404\nreturned 200 for /a/b\nexited with code 3\nerrno 13\nconnect() failed (111: Connection refused)",
		"upstream 10.0.0.1:32767 refused\nlisten on port 8080 failed\nlocalhost:45000 is gone\nerror code 1205",
		"db02 lost sda1\nno sha256 for x509 in utf-8 over ssh2\nORA-00942: no table\nrelation t1 is gone\njob-17 of api-7d9f8b6c5-xkqzp",
		"login failed, password:\n  hunter22\nyour 2fa code\n123456\n7z a \\\n -pSecret99\nset password = $1\nparams: [Zq8x7Lm2Pv]",
		"token Zq8x7Lm2Pv41 was refused\nmail to a1@example.org failed\n12 34\n\nfailed:\nno room on 5",
	} {
		f.Add(messages, uint64(0))
	}
	f.Fuzz(func(t *testing.T, messages string, seed uint64) {
		read := func(forgets bool) []finding.Occurrence {
			r, random := newReader(t), rand.New(rand.NewPCG(seed, 0))
			for n := range 3 * memo.WarmUp {
				for i, message := range strings.SplitN(messages, "\n", 10) {
					header := []string{"2026-12-21T10:00:00Z ERROR ", ""}[n%2*i%2]
					if forgets {
						r.Templates.Begin()
						r.Parser.Begin(r.options.Options, nil, r.env.Modified)
					}
					r.Line(&tail.Line{Text: []byte(header + memotest.Renumber(random, message)), Path: "app.log", Number: int64(n)})
				}
			}
			r.Flush()
			return r.env.Take()
		}
		require.Equal(t, read(true), read(false))
	})
}

// busyLogs are entries that a log may hold a million times, each with two new numbers.
var busyLogs = map[string]string{
	"syslog": "Dec 20 09:00:05 web sshd[%[1]d]: Connection closed by 10.0.0.1 port %[2]d\n" +
		"Dec 20 09:00:05 web sshd[%[1]d]: Failed password for root from 10.0.0.1 port %[2]d ssh2\n",
	"errors": "2026-12-20T09:00:05.000Z ERROR payment %d failed after %dms\n",
	"json":   `{"time":"2026-12-20T09:00:05Z","level":"INFO","msg":"request done","user":%d,"ms":%d}` + "\n",
	"access": `10.0.0.1 - - [20/Dec/2026:09:00:05 +0000] "GET /cart/%d HTTP/1.1" 200 %d "-" "curl/8.5.0"` + "\n",
	"python": "2026-12-20T09:00:05Z ERROR [req%d] request failed\nTraceback (most recent call last):\n" +
		"  File \"/srv/shop/views.py\", line 12, in cart\n    return total(cart)\nKeyError: %d\n",
	"java": "2026-12-20T09:00:05Z ERROR request %d failed\njava.lang.IllegalStateException: order %d is closed\n" +
		"\tat shop.Cart.total(Cart.java:41)\n\tat org.apache.catalina.core.Valve.invoke(Valve.java:3)\n",
	"pino": `{"level":50,"time":1797757205000,"reqId":%d,"err":{"type":"TypeError","stack":"TypeError: no order %d\n` +
		`    at total (/srv/shop/cart.js:3:9)\n    at next (/srv/shop/node_modules/express/route.js:149:13)"},"msg":"failed"}` + "\n",
	"go": "2026/12/20 09:00:05 http: panic serving 10.0.0.1:%[1]d: runtime error: index out of range [%[1]d] with length 0\n" +
		"goroutine %[1]d [running]:\nmain.total(0xc000%06[2]x)\n\t/srv/shop/cart.go:14 +0x1d\n",
}

func BenchmarkBusyLog(b *testing.B) {
	for name, format := range busyLogs {
		b.Run(name, func(b *testing.B) {
			var log []byte
			random := rand.New(rand.NewPCG(1, 0))
			for range 10_000 {
				log = fmt.Appendf(log, format, random.IntN(1<<15), random.IntN(1<<15))
			}
			b.SetBytes(int64(len(log)))
			b.ReportAllocs()
			r := newReader(b)
			for b.Loop() {
				for text := range bytes.Lines(log) {
					r.Line(&tail.Line{Text: text[:len(text)-1], Path: "app.log"})
				}
			}
		})
	}
}
