package logs

import (
	"bytes"

	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// routineFatals are the lines with which a program that runs on ends one session or request. A line fits a row if its
// program's name starts so, it holds the text, and what follows that text matches any pattern.
var routineFatals = []struct {
	program, text string
	rest          *lazy.Regexp
}{
	// PostgreSQL, as text, CSV and JSON, and in a syslog.
	{text: "FATAL:  "},
	{text: ",FATAL,", rest: lazy.MustCompile(`^[0-9A-Z]{5},`)},
	{text: `"error_severity":`},
	{program: "postgres", text: "FATAL"},
	// Rails: a blank message, or an exception or one of its frames, after any tags.
	{text: "FATAL -- ", rest: lazy.MustCompile(`^[^:]*:(?: +\[[^\]]*\])*\s*(?:$|[A-Z]\w*(?:::[A-Z]\w*)* \(|.*\.\w+:\d+:in )`)},
	// sshd, for a client that gives up.
	{program: "sshd", text: "fatal: Timeout before"},
	{program: "sshd", text: "[preauth]"},
	// nginx, for a client that speaks no TLS.
	{text: "[crit] ", rest: lazy.MustCompile(` SSL_(?:do_handshake|read|write|shutdown)\(\) failed`)},
}

// isCritical reports whether a line says that its program cannot go on.
func isCritical(rec *record.Record) bool {
	if rec.Level < record.Fatal || rec.Inferred {
		return false
	}
	text := rec.Text[:min(len(rec.Text), keptBytes)]
	for _, routine := range routineFatals {
		if !bytes.HasPrefix(rec.Program, []byte(routine.program)) {
			continue
		}
		_, rest, found := bytes.Cut(text, []byte(routine.text))
		if found && (routine.rest == nil || routine.rest.Match(rest)) {
			return false
		}
	}
	return true
}
