package record

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var modified = time.Date(2026, 12, 25, 8, 0, 0, 0, time.UTC)

// seen is a copy of a record, with its time as text.
type seen struct {
	time                    string
	level                   Level
	inferred, headed        bool
	message, program, stack string
}

func begun(options Options, sample string) *Parser {
	if options.Zone == nil {
		options.Zone = time.UTC
	}
	p := &Parser{}
	p.Begin(options, []byte(sample), modified)
	return p
}

func parse(p *Parser, text string) (all []seen) {
	for line := range strings.SplitSeq(text, "\n") {
		for rec, ok := p.Parse([]byte(line)); ok; rec, ok = p.Next() {
			s := seen{"", rec.Level, rec.Inferred, rec.Headed, string(rec.Message), string(rec.Program), string(rec.Stack)}
			if !rec.Time.IsZero() {
				s.time = rec.Time.Format("2006-01-02 15:04:05.999")
			}
			all = append(all, s)
		}
	}
	return all
}

func last(t *testing.T, p *Parser, text string) seen {
	t.Helper()
	all := parse(p, text)
	require.NotEmpty(t, all)
	return all[len(all)-1]
}

const nine = "2026-12-20 09:00:05"

type formatCase struct {
	line, time string
	level      Level
	message    string
}

func checkFormat(t *testing.T, format string, cases []formatCase) {
	t.Helper()
	for _, c := range cases {
		p := begun(Options{}, "")
		got := last(t, p, c.line)
		assert.Equal(t, seen{time: c.time, level: c.level, headed: true, message: c.message}, got, c.line)
		assert.Equal(t, format, p.Format(), c.line)
	}
}

func TestText(t *testing.T) {
	checkFormat(t, "text", []formatCase{
		{nine + ",250 ERROR shop.api no stock", nine + ".25", Error, "shop.api no stock"},
		{"2026-12-20\u00a009:00:05\u00a0ERROR\u00a0no stock \x00", nine, Error, "no stock"},
		{nine + " shop.api:ERROR:no stock", nine, Error, "no stock"},
		{nine + " shop.api error no stock", nine, Error, "no stock"},
		{nine + " Worker *ERROR* no stock", nine, Error, "no stock"},
		{"    " + nine + " ERROR no stock", nine, Error, "no stock"},
		{"error " + nine + " no stock", nine, Error, "no stock"},
		{"2026-12-20T10:00:05.000+01:00 worker pool: up", nine, None, "worker pool: up"},
		{"[20-Dec-2026 09:00:05 UTC] PHP Fatal error:  no class", nine, Fatal, "no class"},
		{nine + " - shop - error - no stock", nine, Error, "no stock"},
		{nine + " root CRITICAL no stock", nine, Fatal, "no stock"},
		{nine + " [main] WARN  c.Shop - slow", nine, Warning, "c.Shop - slow"},
		{nine + " | Error    | no stock", nine, Error, "no stock"},
		{nine + " error no stock", nine, Error, "no stock"},
		{nine + ", Info      Setup    step failed", nine, Routine, "Setup    step failed"},
		{nine + "\terror\tcart.go:4\tno stock", nine, Error, "cart.go:4\tno stock"},
		{nine + " [77] error: no stock", nine, Error, "no stock"},
		{"[" + nine + "] production.ERROR: no stock", nine, Error, "no stock"},
		{"[" + nine + ": ERROR/MainProcess] no stock", nine, Error, "no stock"},
		{"[" + nine + " +0000] [7] [ERROR] no stock", nine, Error, "no stock"},
		{"[2026-12-20T09:00:05Z ERROR shop] no stock", nine, Error, "shop] no stock"},
		{"[ERROR] " + nine + " no stock", nine, Error, "no stock"},
		{"[E " + nine + " web:12] no stock", nine, Error, "no stock"},
		{"[09:00:05 ERR] no stock", "", Error, "no stock"},
		{"09:00:05.123 [main] ERROR no stock", "", Error, "no stock"},
		{"[main] ERROR no stock", "", Error, "no stock"},
		{" WARN no stock", "", Warning, "no stock"},
		{"ERRO[0003] no stock", "", Error, "[0003] no stock"},
		{"\x1b[2m" + nine + "\x1b[0m \x1b[1;31mERROR\x1b[0m no stock", nine, Error, "no stock"},
		{"ERROR:shop:no stock", "", Error, "shop:no stock"},
		{"E, [2026-12-20T09:00:05.000000 #41] ERROR -- : no stock", nine, Error, "no stock"},
		{`2026/12/20 09:00:05 [crit] 7#7: *31 connect() failed, client: 192.0.2.1, server: a`, nine, Fatal, "connect() failed"},
		{"[Sun Dec 20 09:00:05.5 2026] [proxy:error] [pid 1:tid 2] [client 192.0.2.1:5] AH01: down", nine + ".5", Error, "AH01: down"},
		{nine + " UTC [88] ann@shop ERROR:  no table", nine, Error, "no table"},
		{nine + " UTC [88] ann shop FATAL:  no role", nine, Fatal, "no role"},
		{nine + " UTC [88] STATEMENT:  select error", nine, Routine, "select error"},
		{nine + " UTC [88] DETAIL:  Failed process", nine, Routine, "Failed process"},
		{"2026-12-20T09:00:05.000000Z 0 [ERROR] [MY-1] [Server] stop", nine, Error, "[MY-1] [Server] stop"},
		{"2026-12-20T09:00:05.000000Z 4 [Note] access denied", nine, Routine, "access denied"},
		{"7:M 20 Dec 2026 09:00:05.000 * Ready", nine, Routine, "Ready"},
		{"7:M 20 Dec 2026 09:00:05.000 # Shutting down", nine, Warning, "Shutting down"},
		{"12-20 09:00:05.000  41  52 E Camera: busy", nine, Error, "Camera: busy"},
		{"12-20 09:00:05.000 W/Camera(  41): busy", nine, Warning, "Camera(  41): busy"},
		{"[   12.345678] usb 1-1: new device", "", None, "usb 1-1: new device"},
		{"[Sun Dec 20 09:00:05 2026] usb 1-1: new device", nine, None, "usb 1-1: new device"},
		{"Dec 20, 2026 9:00:05 AM shop.Cart add\nSEVERE: no stock", nine, Error, "no stock"},
		{"2026-12-20T09:00:05Z fail: Shop.Cart[0]\n      => Id:4\n      no stock", nine, Error, "no stock"},
		{"crit: Shop.Cart[12] no stock", "", Fatal, "no stock"},
		{"BAD 1797757205 rack-4 2026-12-20-01.00.05.5 rack-4 HW DISK FATAL gone", nine, Fatal, "gone"},
		{"52 rack-4 power on 1797757205 all well", nine, None, "all well"},
		{"api.log.1 " + nine + " 31 WARNING shop.api slow", nine, Warning, "shop.api slow"},
		{"20261220-9:0:5:7|Cart|12|added", nine + ".007", None, "Cart|12|added"},
		{"261220 090005 12 INFO up", nine, Routine, "up"},
	})
}

func TestALevelWordInProseIsNoLevel(t *testing.T) {
	for _, line := range []string{
		nine + " received ERROR from the peer", nine + " Sent the FATAL signal", nine + " user saw error: none",
		nine + " GET /error 200", nine + " Alert sent", nine + " [System.Error.Log] up", nine + " error_log opened",
		"org.db.QueryException: ERROR: no table", "the Error page", "error handling is on", "    ERROR in a frame",
		"\tat shop.Error.run(Error.java:4)", "ValueError: " + nine + " is late", "goroutine 1 [running]:",
	} {
		got := last(t, begun(Options{}, nine+" INFO up\n"), line)
		assert.Equal(t, strings.Contains(line, "Exception: ") || strings.Contains(line, "Error: "), got.inferred, line)
		assert.Equal(t, got.inferred, got.level != None, line)
		assert.Equal(t, strings.HasPrefix(line, nine), got.headed, line)
	}
	for _, line := range []string{"Error: boom", "panic: boom", "fatal error: boom"} {
		assert.False(t, last(t, begun(Options{}, ""), line).headed, line)
	}
}

func TestOpenerHasNoLevel(t *testing.T) {
	all := parse(begun(Options{}, ""), "fail: Shop.Error[0]\n      no stock\n      more failed")
	assert.Equal(t, []Level{None, Error, None}, []Level{all[0].level, all[1].level, all[2].level})
}

func TestJSON(t *testing.T) {
	checkFormat(t, "json", []formatCase{
		{`{"time":"2026-12-20T10:00:05+01:00","level":"ERROR+2","msg":"pay","err":"no \"card\" \u00e9\ud83d\ude00"}`, nine, Error, `pay: no "card" é😀`},
		{`{"level":"dpanic","ts":1797757205.5,"msg":"pay"}`, nine + ".5", Fatal, "pay"},
		{`{"level":"info","ts":1.797757205e+09,"msg":"pay","error":null}`, nine, Routine, "pay"},
		{`{"level":50,"time":1797757205000,"msg":"pay","err":{"type":"E","message":"late"}}`, nine, Error, "pay: late"},
		{`{"level":30,"msg":"failed","user":{"level":"error"}}`, "", Routine, "failed"},
		{`{"level":3,"short_message":"pay"}`, "", Error, "pay"},
		{`{"@t":"2026-12-20T09:00:05Z","@mt":"{User} failed"}`, nine, Routine, "{User} failed"},
		{`{ "asctime": "` + nine + `,000", "levelno": 40, "message": "pay" }`, nine, Error, "pay"},
		{`{"Level":"Fatal","Message":"pay"}`, "", Fatal, "pay"},
		{`{"log":{"level":"warn"},"message":"pay"}`, "", Warning, "pay"},
		{`{"level":"ERROR","fields":{"message":"pay"}}`, "", Error, "pay"},
		{`{"t":{"$date":"2026-12-20T09:00:05Z"},"s":"E","msg":"pay"}`, nine, Error, "pay"},
		{`{"level":"info","msg":"handled","request":{"method":"GET","uri":"/a?b=1"},"status":500}`, "", Error, "GET /a 500"},
		{`{"level":" WARN ","msg":"padded"}`, "", Warning, "padded"},
		{`{"level":"error","msg":"cut sho`, "", Error, "cut sho"},
		{nine + ` {"level":"error","msg":"pay"}`, nine, Error, "pay"},
	})
}

func TestStacks(t *testing.T) {
	for _, field := range []string{
		`"err":{"stack":"E: x\n\tat f"}`, `"exc_info":"E: x\n\tat f"`, `"stacktrace":"E: x\n\tat f"`, `"@x":"E: x\n\tat f"`,
		`"exception":["E: x\n","\tat f"]`, `"error":"E: x\n\tat f"`, `"error":{"type":"E","message":"x","stack_trace":"\tat f"}`,
	} {
		assert.Equal(t, "E: x\n\tat f", last(t, begun(Options{}, ""), `{"level":"error","msg":"pay",`+field+`}`).stack, field)
	}
}

func TestLogfmt(t *testing.T) {
	checkFormat(t, "logfmt", []formatCase{
		{`time=2026-12-20T09:00:05Z level=ERROR msg="pay \"now\"" err="too late"`, nine, Error, `pay "now": too late`},
		{`ts=` + nine + ` lvl=info msg=failed err=<nil>`, nine, Routine, "failed"},
		{nine + ` level=warn msg=slow`, nine, Warning, "slow"},
		{`at=info method=GET path="/a?b" status=504`, "", Error, "GET /a 504"},
	})
}

func TestKlog(t *testing.T) {
	checkFormat(t, "klog", []formatCase{
		{`E1220 09:00:05.250000       1 sync.go:12] "no node"`, nine + ".25", Error, `"no node"`},
		{`I20261220 09:00:05.000000 7 a.cc:1] failed`, nine, Routine, "failed"},
	})
}

func TestAccess(t *testing.T) {
	checkFormat(t, "access", []formatCase{
		{`192.0.2.1 - ann [20/Dec/2026:10:00:05 +0100] "GET /api/orders/7?k=v HTTP/1.1" 500 12 "-" "curl"`, nine, Error, "GET /api/orders/7 500"},
		{`a.test:80 ::1 - error [20/Dec/2026:09:00:05 +0000] "GET /error HTTP/2.0" 404 500`, nine, Routine, "GET /error 404"},
		{`192.0.2.1 - - [20/Dec/2026:09:00:05 +0000] "\x16\x03" 400 0`, nine, Routine, "- 400"},
		{`[20/Dec/2026 09:00:05] "POST /pay HTTP/1.1" 500 145`, nine, Error, "POST /pay 500"},
		{`INFO:     192.0.2.1:5 - "GET /a HTTP/1.1" 500 Internal Server Error`, "", Error, "GET /a 500"},
	})
}
