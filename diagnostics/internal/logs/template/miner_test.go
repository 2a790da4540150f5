package template

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func newRedactor(t require.TestingT, patterns ...string) *redact.Redactor {
	r, err := redact.New(redact.Options{Patterns: patterns})
	require.NoError(t, err)
	return r
}

// mine returns the texts of the templates that the messages end in.
func mine(t *testing.T, messages ...string) (texts []string) {
	var m Miner
	r := newRedactor(t)
	for _, message := range messages {
		m.Add(r, []byte(message))
	}
	for _, template := range m.Templates {
		texts = append(texts, template.Text.String())
	}
	return texts
}

func each(format string, words string) (messages []string) {
	for word := range strings.FieldsSeq(words) {
		messages = append(messages, fmt.Sprintf(format, word))
	}
	return messages
}

func TestValuesAreMaskedAtFirstSight(t *testing.T) {
	for want, messages := range map[string][]string{
		"payment <*> was declined by the gateway": {"payment 9 was declined by the gateway", "payment ord_7Hx2 was declined by the gateway"},
		"cannot open <*>: permission denied":      {"cannot open /srv/a b.txt: permission denied", `cannot open C:\data\x: permission denied`, "cannot open ./run: permission denied"},
		"dial tcp <*>: connection refused":        {"dial tcp 10.0.0.1:5432: connection refused", "dial tcp db.example.org:80: connection refused", "dial tcp primarydb:5432: connection refused"},
		"cached <*> in <*>":                       {"cached 12 B in 3 ms", "cached 1.5 MiB in 2 minutes", "cached 40kB in 1.2s"},
		"evicting <*> now":                        {"evicting n1 now", "evicting n1, n2, n3 now", "evicting web-[1-4] now", "evicting 403 bytes (1 KB) now"},
		"dropped id=<*>":                          {"dropped id=1", "dropped id=1 id=2 id=3"},
		"link <*> is down":                        {"link aa:bb:0c:dd:ee:ff is down", "link fe80::1 is down", "link ffffffff is down"},
		"expires <*>":                             {"expires Mon Jan 5 10:00:00 UTC 2026", "expires 2026-02-01T00:00:00Z"},
		"no seat for user <*>":                    {"no seat for user ada", "no seat for user 1001", "no seat for user default", "no seat for user ada@example.org"},
		"sync region=<*> dry=<*> n=<*>":           {"sync region=west dry=true n=1", "sync region=east dry=false n=-2", "sync region= dry=false n=3"},
		"Pool: gave up":                           {"[main] com.shop.db.Pool: gave up", "[http-exec-3] c.s.d.Pool: gave up", "4242 --- [Event Loop] c.s.db.Pool : gave up"},
		"Meter|<*>|tick <*>":                      {"Meter|3001|tick 5", "Meter|77|tick 15##2##9"},
		"Mailer: gave up":                         {"[sender] com.shop.Mailer: gave up", "[eventHandlingThread] com.shop.Mailer: gave up"},
		`"<*>" is not found (2: No such file)`:    {`"/srv/a/index.html" is not found (2: No such file)`},
		"null value in column \"e\" is <*>":       {`null value in column "e" is null`, `null value in column "e" is 7`},
		"<*> error : no route":                    {"app.exe - a.example.org:443 error : no route", "app.exe - intranet:80 error : no route"},
		"bad name <U+202E> given":                 {"bad name \u202e given"},
		"volume attached":                         {"store.api [req-1f2e - -] [disk: 9c1d] volume attached", "store.api [-] volume attached"},
		"GET /orders/<*> 502":                     {"GET /orders/17 502", "GET /orders/9f3a 502"},
		"GET / 504":                               {"GET / 504"},
		"PROPFIND /dav/<*> 507":                   {"PROPFIND /dav/17 507", "PROPFIND /dav/9f3a 507"},
		`"GET <*>"`:                               {`"GET /a HTTP/1.1" 200 512`, `"GET /b/c?d=e HTTP/1.1" 404 500`},
		"用户<*>登录失败":                               {"用户12登录失败", "用户3456登录失败"},
		"<*>":                                     {"12 34", "-----"},
	} {
		assert.Equal(t, []string{want}, mine(t, messages...))
	}
}

func TestDifferentProblemsStayApart(t *testing.T) {
	for _, messages := range [][]string{
		each("upstream call failed: connection %s", "refused reset closed aborted lost timeout"),
		each("upstream call failed with %s", "ECONNRESET EPIPE ENOENT EACCES EMFILE ENOSPC"),
		each("worker stopped by an uncaught %s", "KeyError ValueError TypeError OSError java.io.IOException psycopg2.OperationalError"),
		each(`relation "%s" does not exist`, "users orders carts public.items items_v2 stock"),
		each("No module named '%s'", "yaml numpy flask redis celery pandas"),
		each("no such table: %s", "users orders carts items stock prices"),
		each("request to the backend failed err=%s", "timeout refused quota dns tls eof"),
		each("job exited with code %s", "1 2 137"),
		each("[Errno %s] cannot go on", "2 13"),
		each("query failed: %s", "ORA-00942 ORA-00001"),
		each("the backend returned %s", "401 404 500 503"),
		each("%s Client Error: for url", "401 404"),
		each("failed to connect to %s", "redis postgres kafka"),
		each("-[Cart %s] failed", "save load"),
		each("[%s] connection failed", "db mailer"),
		each("Panel: %s", "collapse expand flingUp hideBar showBar peek"),
		{"GET / 500", "GET / 504", "GET /~ann 500", "GET /~ann 504", "MKCOL /dav 500", "MKCOL /dav 507"},
		{`"GET /api/orders HTTP/1.1" 500 12`, `"GET /api/users HTTP/1.1" 503 12`, `"GET /api/users HTTP/1.1" 500 12`},
		{"failed path=/pay status=500", "failed path=/cart status=500"},
		{"用户12登录失败", "用户12支付失败"},
	} {
		assert.Len(t, mine(t, messages...), len(messages), messages[0])
	}
}

func TestVarietyWidensAndNamesWhatItReplaces(t *testing.T) {
	var m Miner
	r := newRedactor(t)
	var before []redact.Text
	for _, message := range each("mailbox of %s is over quota", "ada bo cy dee") {
		template, replaced := m.Add(r, []byte(message))
		assert.Empty(t, replaced)
		before = append(before, template.Text)
	}
	wide, replaced := m.Add(r, []byte("mailbox of eve is over quota"))
	assert.Equal(t, "mailbox of <*> is over quota", wide.Text.String())
	assert.Equal(t, before, replaced)
	for _, message := range each("mailbox of %s is over quota", "ada zed 17") {
		template, replaced := m.Add(r, []byte(message))
		assert.Same(t, wide, template)
		assert.Empty(t, replaced)
	}
	other, _ := m.Add(r, []byte("mailbox of deleted is over quota"))
	assert.NotSame(t, wide, other)
}

func TestTwoNamesInOneMessageWidenInTurn(t *testing.T) {
	var messages []string
	for fruit := range strings.FieldsSeq("fig kiwi lime pear plum") {
		messages = append(messages, each("%s has put one "+fruit+" in the cart", "ada bo cy dee eve")...)
	}
	assert.Equal(t, []string{"<*> has put one <*> in the cart"}, mine(t, messages...))
}

func TestANameWidensUnlessItIsWhatIsMissing(t *testing.T) {
	assert.Equal(t, []string{"the queue named <*> stopped answering"}, mine(t, each("the queue named %s stopped answering", "fig kiwi lime pear plum")...))
}

func TestNoSecretIsKept(t *testing.T) {
	var m Miner
	r := newRedactor(t, `vault \d{4} (\w+)`)
	token := "ghp" + "_" + strings.Repeat("aBcDeF", 6)
	for _, message := range []string{
		"vault 12 ajar", "vault 1234 sesame", "push with " + token, "GET /hook/" + token + " 500",
		"login password: " + "Swordfish" + "Tacos", strings.Repeat("1 ", maxMessage/2-8) + token,
	} {
		m.Add(r, []byte(message))
	}
	saved, err := json.Marshal(&m)
	require.NoError(t, err)
	assert.Contains(t, string(saved), "ajar")
	assert.NotRegexp(t, "sesame|aBcDeF|Swordfish", string(saved))
}

// letters spells n as a word that no rule takes for a value.
func letters(n int) string {
	word := []byte("zq")
	for ; n > 0; n /= 20 {
		word = append(word, byte('g'+n%20))
	}
	return string(word) + "x"
}

func distinct(n int) []byte { return fmt.Appendf(nil, "%s met %s today", letters(n), letters(n+1)) }

func TestBeyondTheLimitMessagesShareOneTemplate(t *testing.T) {
	var m Miner
	r := newRedactor(t)
	first, _ := m.Add(r, distinct(0))
	for n := range MaxTemplates + 100 {
		template, _ := m.Add(r, distinct(n))
		require.Equal(t, n >= MaxTemplates, template.Text == Overflow, n)
	}
	assert.Len(t, m.Templates, MaxTemplates)
	again, _ := m.Add(r, distinct(0))
	assert.Same(t, first, again)
	assert.Contains(t, Overflow.String(), fmt.Sprint(MaxTemplates))
}

func TestRememberedShapesAreBounded(t *testing.T) {
	var m Miner
	r := newRedactor(t)
	for n := range maxKnown + 100 {
		m.Add(r, []byte("mailbox of "+letters(n)+" is over quota"))
	}
	assert.Len(t, m.Templates, 1)
	assert.Less(t, len(m.known), maxKnown)
}

func TestALongMessageIsCut(t *testing.T) {
	long := strings.Repeat("very ", maxTokens)
	assert.Equal(t, []string{long + "…"}, mine(t, long+"long", long+"wide"))
}

var usual = [][]byte{
	[]byte("payment 48213 was declined by the gateway"),
	[]byte("[http-exec-12] com.shop.web.Orders: served order 7f3a9c21-04be-4a65-913c-9e07b2f4d188 to 10.2.3.4:51122 in 12 ms"),
	[]byte("could not write /var/lib/shop/cache/segment-000123.tmp: no space left on device"),
	[]byte("request finished method=GET path=/api/orders/17 status=200 bytes=5120 user=ada"),
}

func TestAKnownShapeNeedsNoRedactionOrAllocation(t *testing.T) {
	var m Miner
	for _, message := range usual {
		m.Add(newRedactor(t), message)
	}
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for _, message := range usual {
			m.Add(nil, message)
		}
	}))
}

func BenchmarkKnownShapes(b *testing.B) {
	var m Miner
	r := newRedactor(b)
	b.SetBytes(int64(len(slices.Concat(usual...))))
	b.ReportAllocs()
	for b.Loop() {
		for _, message := range usual {
			m.Add(r, message)
		}
	}
}

func BenchmarkDistinctMessages(b *testing.B) {
	var m Miner
	r := newRedactor(b)
	for n := 0; b.Loop(); n++ {
		m.Add(r, distinct(n))
	}
}
