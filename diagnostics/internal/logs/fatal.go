package logs

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// routineFatals match the lines with which a program that runs on ends one session or request. They go by the whole
// line, behind the program's name if a wrapper gives one.
var routineFatals = lazy.MustCompile(
	// PostgreSQL, as text, CSV and JSON, and in a syslog.
	`\bFATAL:  |,FATAL,[0-9A-Z]{5},|"error_severity": ?"FATAL"|^postgres\w* .*\bFATAL\b` +
		// Rails: a blank message, or an exception or one of its frames, after any tags.
		`|FATAL -- [^:]*:(?: +\[[^\]]*\])*\s*(?:$|[A-Z]\w*(?:::[A-Z]\w*)* \(|.*\.\w+:\d+:in )` +
		// sshd, for a client that gives up.
		`|^sshd\S* .*fatal: (?:Timeout before|.*\[preauth\])` +
		// nginx, for a client that speaks no TLS.
		`|\[crit\] .* SSL_(?:do_handshake|read|write|shutdown)\(\) failed`)

// isCritical reports whether a line says that its program cannot go on.
func isCritical(rec *record.Record) bool {
	if rec.Level < record.Fatal || rec.Inferred {
		return false
	}
	text := rec.Text[:min(len(rec.Text), keptBytes)]
	return !routineFatals.Match(bytes.Join([][]byte{rec.Program, text}, []byte(" ")))
}
