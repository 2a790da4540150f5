package redact

import (
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const ordinaryLog = `2026-03-01T09:02:18.412Z INFO  http: GET /v1/orders?page=2 status=200 took=12ms request=0b9d6c1e-52f7-4a3b-9c1d-7e2f8a4b6c0d
Mar  1 09:02:19 web1 systemd[1]: Started the daily clean-up of temporary directories.
{"level":"warn","time":"2026-03-01T09:02:20Z","msg":"retrying upstream call","attempt":2,"input_tokens":4720}
	at com.shop.cart.CartService.applyDiscount(CartService.java:88)
`

func checkText(t require.TestingT, r *Redactor, s string) {
	once := r.Text(s).s
	require.Equal(t, once, r.Text(once).s)
	require.True(t, utf8.ValidString(once))
	require.False(t, strings.ContainsFunc(once, func(c rune) bool {
		return c != '\n' && c != '\t' && unicode.In(c, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}), "%q", once)
	require.LessOrEqual(t, len(r.Head([]byte(s), len(s)/2).s), len(s)/2)
	for _, secret := range r.Secrets([]byte(s)) {
		require.Less(t, secret.Offset, len(s))
	}
}

func FuzzText(f *testing.F) {
	r := redactor(f, Options{Homes: []string{"/home/ann"}})
	for _, form := range append([]string{ordinaryLog, armoured(newMaker(1).keyBody(70))}, namedForms...) {
		f.Add(form)
		f.Add(inJSON(strings.ReplaceAll(form, "§", "a1B2c3D4e5F6g7H8i9J0")))
	}
	f.Fuzz(func(t *testing.T, s string) { checkText(t, r, s) })
}

func TestPiecesOfSyntaxInAnyOrderSettle(t *testing.T) {
	r, m := redactor(t, Options{Homes: []string{"/home/ann"}}), newMaker(4)
	pieces := append(strings.Fields(`password token key value Cookie Authorization Bearer = : " ' \ \\ \n \u0041 \u001b[ %3D @ a.io :// /
		/home/ ann -home- --token -u [ ] < > , ; & | … ~ x 1 é [redacted:secret] [redacted:user] $ -----BEGIN`),
		" ", "\n", "\x1b[", "m", " PRIVATE KEY-----", m.chars(24, alnum), "ghp_")
	for range 30000 {
		var s strings.Builder
		for range m.IntN(14) {
			s.WriteString(pieces[m.IntN(len(pieces))])
		}
		checkText(t, r, s.String())
		require.NotEqual(t, maskText, r.Text(s.String()).s, "%q", s.String())
	}
}

func TestAPlantedSecretSurvivesNoCut(t *testing.T) {
	r := redactor(t, Options{Patterns: []string{`<<(\w+)>>`}})
	forms := []string{"ghp_§", "password=§", `{"token":"§"}`, "db://a:§@h", "§@example.org", "<<§>>", "<secret>§</secret>"}
	rapid.Check(t, func(t *rapid.T) {
		m := newMaker(rapid.Uint64().Draw(t, "seed"))
		form, size := rapid.SampledFrom(forms).Draw(t, "form"), rapid.SampledFrom([]int{36, 300, 9000}).Draw(t, "size")
		if form[0] == "§"[0] {
			size = 36
		}
		secret := m.chars(size, alnum)
		// Colour codes and masks shrink the text, which pulls the end of the window into view.
		padding := rapid.SampledFrom([]string{". ", "\x1b[0m", "pwd=" + strings.Repeat("z", 200) + " "}).Draw(t, "padding")
		for before := m.IntN(50); before < 4600; before += 100 {
			line := strings.Repeat(padding, before/len(padding)) + " " + strings.Replace(form, "§", secret, 1) + strings.Repeat(" .", 3000)
			limit := m.IntN(400)
			head := r.Head([]byte(line), limit).s
			require.False(t, survives(secret[:36], head), head)
			require.LessOrEqual(t, len(head), limit)
			require.Equal(t, head, r.Text(head).s)
		}
	})
}

func TestHeadIsTheStartOfTheRedaction(t *testing.T) {
	r, line := redactor(t, Options{}), "pwd=abc "+strings.Repeat(ordinaryLog, 100)
	assert.Equal(t, r.Text(line).Clip(300), r.Head([]byte(line), 300))
}

func TestCleanTextCostsNoAllocation(t *testing.T) {
	r := redactor(t, Options{Homes: []string{"/home/ann"}, Values: []string{"nowhere"}})
	assert.Zero(t, testing.AllocsPerRun(10, func() { r.Text(ordinaryLog) }))
}

// Sixteen times the text would cost 256 times as much if the work were quadratic.
func TestRepetitionIsNotQuadratic(t *testing.T) {
	if testing.Short() {
		t.Skip("it redacts many megabytes")
	}
	r := redactor(t, Options{})
	cost := func(unit string, size int) time.Duration {
		s, start := strings.Repeat(unit, size/len(unit)), time.Now()
		r.Text(s)
		r.Secrets([]byte(s))
		return time.Since(start)
	}
	for _, unit := range []string{
		"key=", "token=(", "token:[", `\`, "-", "a@", "a://b:", "sk-", "/home", "cookie:;", `pwd="`, " ", "1:", "-u a", "a", "\x1b]", "pwd=$",
		"value=", "token=1,", "Bearer ", "PRIVATE KEY", "token=.", "-p-", "key=a/", "hf_", "pwd:[", "cookie:a(",
		"cookie=a=b; ", "cookie=a=b, ", `cookie:"a=b `, `key=["a",`, "password ", "mysql -p ", "http://a/", "ghp_", "AKIA", "a:1/", `\n`,
		"', '", "pw:\n", "password,a\n", "value=a,", "eaam", "?a=",
	} {
		linear := false
		for try := 0; try < 5 && !linear; try++ { // A busy machine can spoil one measurement.
			linear = cost(unit, 256<<10) < 64*cost(unit, 16<<10)+100*time.Millisecond
		}
		assert.True(t, linear, "%q", unit)
	}
}

func BenchmarkText(b *testing.B) {
	r, lines := redactor(b, Options{Homes: []string{"/home/ann"}}), strings.SplitAfter(ordinaryLog, "\n")
	b.SetBytes(int64(len(ordinaryLog)))
	b.ReportAllocs()
	for b.Loop() {
		for _, line := range lines {
			r.Text(line)
		}
	}
}

func BenchmarkSecrets(b *testing.B) {
	r := redactor(b, Options{})
	line := []byte(inJSON(strings.Repeat(ordinaryLog, 10)) + inJSON(newMaker(1).chars(2000, base64Std)))
	b.SetBytes(int64(len(line)))
	b.ReportAllocs()
	for b.Loop() {
		r.Secrets(line)
	}
}
