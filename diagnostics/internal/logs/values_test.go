package logs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/template"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

// only returns the one finding that some lines make.
func only(t *testing.T, lines string) finding.Finding {
	t.Helper()
	r := newReader(t)
	for line := range strings.SplitSeq(lines, "\n") {
		r.Line(&tail.Line{Text: []byte(line), Path: "app.log"})
	}
	r.Flush()
	var merged finding.Finding
	for _, o := range r.env.Take() {
		if o.Count > 0 {
			require.Contains(t, []string{"", o.ID}, merged.ID, lines)
			merged.Merge(o.Finding)
		}
	}
	require.NotZero(t, merged.Count, lines)
	return merged
}

func TestFatalIsCriticalUnlessItOnlyEndsASessionOrRequest(t *testing.T) {
	for line, want := range map[string]finding.Severity{
		"2026-12-21T10:00:00Z FATAL the index is corrupt":                                            finding.Critical,
		`{"time":"2026-12-21T10:00:00Z","level":60,"msg":"cannot start"}`:                            finding.Critical,
		"F, [2026-12-21T10:00:00.000000 #7] FATAL -- : cannot reach the broker":                      finding.Critical,
		"2026-12-21 10:00:00.000 UTC [7] PANIC:  could not write to file":                            finding.Critical,
		"2026/12/21 10:00:00 [emerg] 7#7: bind() to 0.0.0.0:80 failed":                               finding.Critical,
		"2026-12-21T10:00:00Z ERROR a fatal flaw in the form":                                        finding.Warning,
		`2026-12-21 10:00:00.000 UTC [7] FATAL:  role "ada" does not exist`:                          finding.Warning,
		"F, [2026-12-21T10:00:00.000000 #7] FATAL -- : [a1] Pundit::NotAuthorized (not allowed):":    finding.Warning,
		"Dec 21 10:00:00 web sshd[7]: fatal: Timeout before authentication for 10.0.0.1 port 4022":   finding.Warning,
		"2026/12/21 10:00:00 [crit] 7#7: *3 SSL_do_handshake() failed (SSL: bad key share) while on": finding.Warning,
	} {
		assert.Equal(t, want, only(t, line).Severity, line)
	}
}

func TestNoTitleIsOnlyAPlaceholder(t *testing.T) {
	const header = "F, [2026-12-21T10:00:00.000000 #7] FATAL -- : [3b1c] "
	for lines, want := range map[string]string{
		header + "\n[3b1c]  \n[3b1c] Pundit::NotAuthorized (not allowed):": "Pundit::NotAuthorized: not allowed",
		header + "\n" + header + "Pundit::NotAuthorized (not allowed):":    "Pundit::NotAuthorized: not allowed",
		"2026-12-21T10:00:00Z ERROR\nthe queue is gone":                    "the queue is gone",
		"2026-12-21T10:00:00Z ERROR /var/run/pay.sock 17":                  "/var/run/pay.sock 17",
		header: "(an error with no message)",
	} {
		f := only(t, lines)
		assert.Equal(t, want, f.Title.String())
		assert.EqualValues(t, 1, f.Count, lines)
	}
}

func TestAValueIsKeptOnlyIfTheRedactorKeepsItWhereItStands(t *testing.T) {
	for _, format := range []string{
		"2026-12-21T10:00:00Z ERROR login to db.lan failed with password=%s",
		"2026-12-21T10:00:00Z ERROR login to db.lan failed, password: %s",
		`{"time":"2026-12-21T10:00:00Z","level":"error","msg":"no login","host":"db.lan","command":"mysql --password=%s"}`,
	} {
		f := only(t, fmt.Sprintf(format+"\n"+format, "harborMaple7", "winterOtter9"))
		assert.Contains(t, fmt.Sprint(f.Slots), "db.lan")
		assert.NotRegexp(t, "harbor|winter", fmt.Sprint(f.Slots))
	}
}

func TestALogWithTooManyTemplatesLearnsAgainInItsNextCycle(t *testing.T) {
	r := newReader(t)
	for n := range template.MaxTemplates {
		r.Line(distinctError(n))
	}
	r.Line(&tail.Line{Text: []byte("2026-12-21T10:00:00Z FATAL the index is corrupt")})
	r.Line(&tail.Line{Text: []byte("2026-12-21T10:00:00Z INFO done")})
	r.Flush()
	counted := r.env.Take()
	overflow := counted[slices.IndexFunc(counted, func(o finding.Occurrence) bool { return o.Title == template.Overflow })]
	assert.Equal(t, "the index is corrupt", finding.List(overflow.Names()).String())

	r = r.Reader(r.env, Options{}, nil)
	r.Line(&tail.Line{Text: []byte("2026-12-21T10:00:00Z ERROR the queue is gone")})
	r.Flush()
	assert.Equal(t, "the queue is gone", r.env.Take()[0].Title.String())
}

func TestARowWithAnEmptyMessageIsNotTitledByItsCells(t *testing.T) {
	f := only(t, "TimeCreated,ProviderName,Id,LevelDisplayName,Message\n"+
		"2026-12-21 10:00:00,Disk,7,Error,\n"+
		"2026-12-21 10:00:01,Disk,8,Information,the disk is back")
	assert.Equal(t, "Disk: (an error with no message)", f.Title.String())
}
