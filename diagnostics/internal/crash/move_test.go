package crash

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/memo/memotest"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

// forgetAll leaves a finder no known move, no known form and no occurrence that waits.
func forgetAll(f *Finder, env *fold.Env, rec *record.Record) {
	for i := range f.Known {
		f.Known[i].settle(env)
	}
	f.cacheFor(env).moves, rec.Form = memo.Table[effect]{}, nil
}

// warmUp makes a finder remember from its first line on.
func warmUp(f *Finder, env *fold.Env, _ *record.Record) {
	if f.cache == nil {
		for range memo.WarmUp {
			f.cacheFor(env).moves.Again(0)
		}
	}
}

// repeated returns a log many times over. In some rounds, one line is dropped or some lines have other digits.
func repeated(log string, rounds int, seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var all strings.Builder
	for range rounds {
		own := lines(log)
		switch random.IntN(8) {
		case 0:
			own[random.IntN(len(own))] = "another writer's line"
		case 1, 2, 3, 4:
			for range 1 + len(own)/4 {
				i := random.IntN(len(own))
				own[i] = memotest.Renumber(random, own[i])
			}
		}
		all.WriteString(strings.Join(own, "\n") + "\n")
	}
	return all.String()
}

// FuzzRemembering reads a log that repeats itself, with one finder that remembers and one that never does.
func FuzzRemembering(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.log, uint64(0))
	}
	names, err := filepath.Glob("testdata/recorded/*.log")
	require.NoError(f, err)
	for _, name := range names {
		log, err := os.ReadFile(name)
		require.NoError(f, err)
		f.Add(string(log), uint64(0))
	}
	for _, format := range storms {
		f.Add(fmt.Sprintf(format, 41, 0xc0001a), uint64(0))
	}
	f.Add("ERROR x\nOSError: [Errno 2] got status 404 from 10.0.0.1:32767\n\tat shop.Cart$1.run(Cart.java:4)\n\tat org.h2.Db.run(Db.java:1)\n", uint64(0))
	f.Fuzz(func(t *testing.T, log string, seed uint64) {
		log = repeated(log, 30, seed)
		cut := int(seed % 1000)
		require.Equal(t, readWith(t, App{}, forgetAll, log, cut), readWith(t, App{}, warmUp, log, cut))
	})
}

// storms are crashes as a server logs them for every request, each with a number and an address in it.
var storms = map[string]string{
	"python": "2026-12-20T09:00:00Z ERROR [req%[1]d] request failed\nTraceback (most recent call last):\n" +
		"  File \"/srv/shop/views.py\", line 12, in cart\n    return total(cart)\nKeyError: <Cart %[1]d at %#[2]x>\n",
	"java": "2026-12-20T09:00:00Z ERROR request failed\njava.lang.IllegalStateException: order %d of %016x is closed\n" +
		"\tat shop.Cart.total(Cart.java:41)\n\tat org.apache.catalina.core.Valve.invoke(Valve.java:3)\n",
	"pino": `{"level":50,"time":1797757205000,"err":{"type":"TypeError","stack":"TypeError: no order %d in %016x\n` +
		`    at total (/srv/shop/cart.js:3:9)\n    at next (/srv/shop/node_modules/express/route.js:149:13)"},"msg":"failed"}` + "\n",
	"go": "2026/12/20 09:00:00 http: panic serving 10.0.0.1:%[1]d: runtime error: index out of range [%[1]d] with length 0\n" +
		"goroutine %[1]d [running]:\nmain.total(%#[2]x)\n\t/srv/shop/cart.go:14 +0x1d\n",
}

func storm(format string, size int) string {
	var log strings.Builder
	for n := range size {
		fmt.Fprintf(&log, format, 10000+n, 0xc000100000+n*8)
	}
	return log.String()
}

func TestACrashWithNewNumbersIsOnlyCounted(t *testing.T) {
	const size = 500
	for name, format := range storms {
		sketched := map[int64]bool{}
		out := readWith(t, App{}, func(f *Finder, env *fold.Env, rec *record.Record) {
			warmUp(f, env, rec)
			for _, k := range f.Known {
				if k.run != nil && len(k.run.waiting) > 0 && k.run.waiting[0].trace.tape != nil {
					sketched[k.run.waiting[0].trace.Serial] = true
				}
			}
		}, storm(format, size))
		assert.Equal(t, readWith(t, App{}, forgetAll, storm(format, size)), out, name)
		require.Len(t, out.findings, 1, name)
		assert.EqualValues(t, size, out.findings[0].Count, name)
		assert.Greater(t, len(sketched), size*9/10, name)
	}
}

func TestAnIDDoesNotPassForANumber(t *testing.T) {
	const stack = "goroutine %s [running]:\npanic(0x1)\n\t/go/panic.go:1\nmain.total(0x1)\n\t/srv/cart.go:14\n2026-12-20T09:00:00Z INFO up\n"
	log := strings.Repeat(fmt.Sprintf(stack, "12345678"), 20) + strings.Repeat(fmt.Sprintf(stack, "1234abcd"), 20)
	assert.Equal(t, readWith(t, App{}, forgetAll, log), readWith(t, App{}, warmUp, log))
}

func TestAnIDInANameCountsByItsValue(t *testing.T) {
	const stack = "Exception in thread \"main\" %s: gone\n\tat shop.Cart.total(Cart.java:41)\n"
	log := strings.Repeat(fmt.Sprintf(stack, "abcd1234"), 20) + strings.Repeat(fmt.Sprintf(stack, "1234abcd"), 20)
	assert.Equal(t, readWith(t, App{}, forgetAll, log), readWith(t, App{}, warmUp, log))
}
