package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// maker builds fake secrets, so that none is committed.
type maker struct{ *rand.Rand }

func newMaker(seed uint64) maker { return maker{rand.New(rand.NewPCG(seed, 1))} }

func (m maker) chars(n int, c class) string {
	out := make([]byte, 0, n)
	for len(out) < n {
		if b := byte(m.IntN(128)); is(b, c) {
			out = append(out, b)
		}
	}
	return string(out)
}

func (m maker) keyBody(size int) (lines []string) {
	raw := make([]byte, size)
	for i := range raw {
		raw[i] = byte(m.Uint32())
	}
	for body := base64.StdEncoding.EncodeToString(raw); body != ""; body = body[min(64, len(body)):] {
		lines = append(lines, body[:min(64, len(body))])
	}
	return lines
}

func armoured(body []string) string {
	const line = "-----%s RSA PRIVATE KEY-----"
	return fmt.Sprintf(line+"\n%s\n"+line, "BEGIN", strings.Join(body, "\n"), "END")
}

func redactor(t testing.TB, options Options) *Redactor {
	r, err := New(options)
	require.NoError(t, err)
	return r
}

func inJSON(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func survives(secret, text string) bool {
	n := min(len(secret), 8)
	for i := 0; i+n <= len(secret); i++ {
		if strings.Contains(text, secret[i:i+n]) {
			return true
		}
	}
	return false
}

var namedForms = []string{
	"password=§", "DB_PASSWORD='§'", `{"client_secret": "§"}`, "api-key: §", "Authorization: Bearer §", "authorization: Basic §",
	"Cookie: a=b; sid=§; theme=dark", "Set-Cookie: id=§; Path=/; HttpOnly", "mysql --password=§ shop", "mysql -uroot -p§ shop",
	"postgres://app:§@db.example.com/app", "redis://:§@cache:6379", "https://u:a/b@§@host/x", "GET /f?a=1&access_token=§&page=2",
	"Server=db;User Id=app;Pwd=§;", "export AWS_SECRET_ACCESS_KEY=§", "curl -u admin:§ https://example.com", "curl --user 'a:§'",
	"SESSION_ID=§", "sessionIdValue=§", "SESSION_IDS=§", "SESSION_IDHASH=§", "session.id=§", "JSESSIONID=§", "PGPASSWORD=§ psql",
	"https://hooks.slack.com/services/T0/B0/§", "https://discord.com/api/webhooks/1/§", "wrote to §@example.org", "run --token §",
	`["run","--api-key","§"]`, "<password>§</password>", `{"name":"DB_PASSWORD","value":"§"}`, "app:§@tcp(db:3306)/x",
	`<add key="ApiKey" value="§"/>`, `:password => "§"`, `secret := "§"`, `env["TOKEN"] = '§'`, "map[Authorization:[Bearer §]]",
	`{"api_keys":["§","§"]}`, "CREATE USER a IDENTIFIED BY '§'", "machine h login u password §", "sent Bearer §", "sshpass -p § ssh h",
	"next=%2Fa%3Ftoken%3D§", "password: |\n  §\n", "password=a&b;§", `password="a \" §"`, "user[password]=§", "password: two §",
	"pass\x1b[1mword\x1b[0m=§", "https://§@github.com/a/b", `Authorization: Digest username="a", response="§"`, "API key: §",
	"/home/§/src", `C:\Users\§\x`, "/mnt/c/Users/§/x", "projects/-Users-§-src/a.jsonl", "AccountKey=§==;Suffix=x", "blob?sv=1&sig=§",
	// A client may join several Set-Cookie headers with commas.
	`{"Set-Cookie": "a=b; Path=/, id=§; HttpOnly"}`, `{'set-cookie': 'a=b; Expires=Wed, 21 Oct 2026 07:28:00 GMT, id=§'}`,
	"Set-Cookie: a=b; Path=/, id=§; HttpOnly", "Set-Cookie: a=b; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Secure, id=§", `Set-Cookie: a="b", id=§`,
	// What one rule reads and leaves, the others must still see.
	`Cookie:"a=b password=§`, `cookie="a=b then db://u:§@h"`, `Cookie: "a=b Authorization: Basic §"`, "Cookie: a=b; password='§'",
	"Cookie: a=b, token=x;§", `key=["a password=§", 1]`, `key=["db://u:§@h",]`, `cookie: ["a=b then token=§", null]`,
	"jdbc:sqlserver://db;user=app;password=a@§", "jdbc:sqlserver://db:1433;user=app@srv;password=a@§;encrypt=true",
	"db://app:12;x§@h", "db://app:x;a=§@h",
}

func TestACookiesAttributesStay(t *testing.T) {
	const dated = "Set-Cookie: a=%s; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/ status=200"
	assert.Equal(t, fmt.Sprintf(dated, maskCookie), redactor(t, Options{}).Text(fmt.Sprintf(dated, "b")).s)
}

func TestNamedSecretsGoAtEveryDepthOfQuoting(t *testing.T) {
	r, m := redactor(t, Options{}), newMaker(1)
	for _, form := range namedForms {
		for range 20 {
			secret := m.chars(24, alnum)
			line := strings.ReplaceAll(form, "§", secret)
			for depth := range 3 {
				got := r.Text(line).s
				if !assert.False(t, survives(secret, got), "%s became %s", line, got) {
					break
				}
				assert.True(t, depth == 0 || json.Valid([]byte(got)) || strings.Contains(form, "Digest"), "%s became %s", line, got)
				line = inJSON(line)
			}
		}
	}
}

func TestEveryShapeGoesInEverySetting(t *testing.T) {
	r, m := redactor(t, Options{}), newMaker(2)
	for _, sh := range shapes {
		require.LessOrEqual(t, len(sh.mask), maxMask)
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			require.GreaterOrEqual(t, len(prefix)+sh.least, minRun, prefix)
			body := m.chars(sh.least, sh.body&alnum)
			tok := prefix + body
			var escaped strings.Builder
			for _, c := range tok {
				fmt.Fprintf(&escaped, `\\u%04x`, c)
			}
			split := tok[:5] + "\x1b[0m" + tok[5:]
			for _, line := range []string{"with " + tok + " after", inJSON("one\n" + tok + "\ntwo"), split, inJSON(split), "a%20" + tok} {
				got := r.Text(line).s
				assert.False(t, survives(body, got), "%q became %q", line, got)
				assert.Contains(t, got, sh.mask)
			}
			assert.Contains(t, r.Text(escaped.String()).s, sh.mask)
		}
	}
}

func TestWhatAnEngineerNeedsStays(t *testing.T) {
	r := redactor(t, Options{Homes: []string{"/", "", "/root"}})
	for _, line := range []string{
		"SESSION_IDLE_MS=800", "sessionIdleMs: 5000", "SESSION_IDLING=1", "max_tokens=4096", `{"tokenCount": 512}`, "author=bot",
		"commit " + strings.Repeat("5e1a", 10), "copilot --resume 0b9d6c1e-52f7-4a3b-9c1d-7e2f8a4b6c0d", "token expired",
		"/s/session-state/0b9d6c1e-52f7-4a3b-9c1d-7e2f8a4b6c0d/events.jsonl", "session=0b9d6c1e-52f7-4a3b-9c1d-7e2f8a4b6c0d",
		`password authentication failed for user "app"`, "Rotate the key: then scrub the file", "invalid token: expired",
		"get token: dial tcp 10.0.0.1:443", "open /etc/passwd: no such file", "auth::token::refresh", "auth/password.go:41 +0x1d",
		"at Foo.Bar(String password, CancellationToken token) in Token.cs:line 4", "user@1000.service", "+@pytest.mark.slow", "getty@tty1.service",
		"pkg@1.2.3", "a@1.2.3-beta.rc", "x/text@v0.4.0/a.go", "git@github.com:a/b.git", "ssh://git@host.com/a", "logo@2x.png",
		`key_env = "OPENAI_API_KEY"`, "daily_tokens = 200000", `limit_field = "max_tokens"`, `token_env = "SNAGWATCH_TOKEN"`,
		"password=$DB_PASSWORD", "token=${{ secrets.X }}", "password=****", `{"password": null}`, "PWD=/srv/app", "docker run -u 1000:1000 x",
		"--- PASS: TestToken (0.00s)", "bypass=on", "token = get_token()", "if token == other {", "src/home/index.ts", "--home-dir x",
		"/data/home/.copilot/session-state",
		"http://localhost:8080/a?b=c@d", "http://[::1]:80/x", "task-" + strings.Repeat("5e1a", 10), "/rootfs/a /a/root/b", "日本語 👩‍💻",
		"Authorization: failed", "pass --token to the command", `{"prompt":"Password:","n":1}`, "password= user=bob", "mkdir -p a/b",
		"session_id=%s", `f"token: '{token}'"`, "a.SessionID = raw.SessionID", "ids.SessionIDs = []string{a}", "Array cookie: ac",
		"all tests pass: `make test`", "id := 1; sessionID := GetOrMakeNewSessionID(x)",
		"sk-learn-pipeline-for-the-people", "-----BEGIN " + "PRIVATE KEY----- was not found", "cache_key=" + strings.Repeat("5e1a", 8),
	} {
		assert.Equal(t, line, r.Text(line).s)
	}
}

func TestExactResults(t *testing.T) {
	r := redactor(t, Options{
		Homes: []string{"/home/ann-lee/", `D:\People\Ann`}, Values: []string{`x"yz`, ""},
		Patterns: []string{`order (\d+)|ACME-\d+`, `q*`}, Keep: []string{`\S+@example\.com`},
	})
	for in, want := range map[string]string{
		"/home/ann-lee/src /home/ann-lee2/src":   "~/src /home/[redacted:user]/src",
		`"D:\\People\\Ann\\x" D:/People/Ann`:     `"~\\x" ~`,
		`C:\Users\Bo Li\x`:                       `C:\Users\[redacted:user]\x`,
		"/home/ann-lee/p/-home-ann-lee-shop/a":   "~/p/-home-[redacted:user]-shop/a",
		"order 12, ACME-7":                       "order [redacted:custom], [redacted:custom]",
		`x"yz "x\"yz"`:                           `[redacted:value] "[redacted:value]"`,
		"a@example.com, zoë@example.org.":        "a@example.com, [redacted:email].",
		"db://app:pw@db.example.org/a":           "db://app:[redacted:secret]@db.example.org/a",
		"(password=hunter2) ?token=abc&page=2":   "(password=[redacted:secret]) ?token=[redacted:secret]&page=2",
		"DB_PASSWORD_REPLICA=hunter2":            "DB_PASSWORD_REPLICA=[redacted:secret]",
		"password: swordfish":                    "password: [redacted:secret]",
		"password=[redacted:swordfish]":          "password=[[redacted:secret]]",
		"a\x00\x7f\u0085\u202e\u2028\xff\rb\r\n": "a␀␡<U+0085><U+202E><U+2028>\ufffd␍b\n",
		"\x1b]0;title\a\x1b[1;31mred\x1b":        "red␛",
	} {
		assert.Equal(t, want, r.Text(in).s)
	}
}

func TestPrivateKeys(t *testing.T) {
	r, body := redactor(t, Options{}), newMaker(3).keyBody(48*3+8)
	block := armoured(body)
	for _, text := range []string{
		block, inJSON(block), inJSON(inJSON(block)), strings.ReplaceAll(block, "\n", " "), block[:len(block)-30],
		strings.ReplaceAll(block, "\n", "\r\n10:00 stdout F "), inJSON(strings.ReplaceAll(block, "\n", "\r\n")), body[1],
	} {
		var filtered strings.Builder
		require.NoError(t, r.Filter(&filtered, strings.NewReader(text)))
		for _, line := range body {
			assert.False(t, survives(line, r.Text(text).s), r.Text(text).s)
			assert.False(t, survives(line, filtered.String()), filtered.String())
		}
	}
}

func TestABadPatternIsNamed(t *testing.T) {
	_, err := New(Options{Patterns: []string{"a("}})
	require.ErrorContains(t, err, "redaction pattern `a(`")
	_, err = New(Options{Keep: []string{"b["}})
	require.ErrorContains(t, err, "keep pattern `b[`")
}
