package polypilot

// host.error: a fault line that no other kind takes. The key is its tag and message, less whatever varies: quoted
// values, numbers, ids, paths and host names. An HTTP status stays.
//
// Look-alikes: alarming words in a session's name or in quoted output, and anomalies that the app handled. Those are
// reported, as info, once one message comes ten times in an hour. That threshold is our own, and lies above the five
// tool errors that the app tolerates before it logs a fault itself.

import (
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	anomalyRepeats = 10
	anomalyWindow  = time.Hour
	// maxAnomalies bounds the messages being counted towards that threshold.
	maxAnomalies = 64

	maxDetailBytes = 140
	maxKeyBytes    = 200
)

// topic picks a host.error's title and remedy.
type topic int

const (
	topicStream topic = iota
	topicProvider
	topicSend
	topicApp
	topicServer
	topicTools
	topicTeam
	topicRemote
	topicAction
)

var advice = map[topic]struct{ title, remedy redact.Text }{
	topicStream: {redact.Const("A PolyPilot session's events went astray"),
		redact.Const("Check that the session's last reply is whole and ask again if not. If it recurs, carry on in a new session.")},
	topicProvider: {redact.Const("A PolyPilot turn ended on an error"),
		redact.Const("Send the prompt again. If the error returns, check your Copilot sign-in and quota, or choose another model.")},
	topicSend: {redact.Const("PolyPilot could not deliver a prompt"),
		redact.Const("Send the prompt again. If that fails too, restart PolyPilot and its server.")},
	topicApp: {redact.Const("PolyPilot hit an internal error"),
		redact.Const("Restart PolyPilot and update it. If it recurs, report it with this line and any stack trace under it in the log.")},
	topicServer: {redact.Const("PolyPilot has trouble with its Copilot server"),
		redact.Const("Check that the Copilot CLI starts and is signed in, then restart PolyPilot.")},
	topicTools: {redact.Const("Tools are failing in a PolyPilot session"),
		redact.Const("Look at the session's last tool calls, mend the permission, shell or MCP server that they name, and reopen the session.")},
	topicTeam: {redact.Const("A PolyPilot team's dispatch went wrong"),
		redact.Const("Open the worker's session to see what it finished, then have the orchestrator hand out the rest again.")},
	topicRemote: {redact.Const("A remote link of PolyPilot is failing"),
		redact.Const("Check the tunnel, the Codespace or the phone's connection and token, then reconnect it.")},
	topicAction: {redact.Const("A PolyPilot operation failed"),
		redact.Const("Mend the cause that the line gives (for a file, check free space and permissions), then restart PolyPilot.")},
}

var (
	word       = lazy.MustCompile(`[^\s(),;="'\[\]]+`)
	httpStatus = lazy.MustCompile(`^[45]\d\d[:.]?$`)
	// variable matches a word that holds a digit, a path, an address or a lower-case dotted name, or is a flag's value.
	variable = lazy.MustCompile(`[\d/\\@]|^[a-z-]+(\.[a-z-]+)+[:.]?$|^(True|False)$`)
	// counter matches a number that is a measure, however much it looks like a status.
	counter = lazy.MustCompile(`\b(\w*(?:Len|len|gen|thread|ount|size)=)-?\d+`)
)

func otherFault(e event) {
	if !e.session.repeats(e) {
		e.env.Add(e.asError())
	}
}

func (l *Log) anomaly(e event) {
	f := e.asError()
	// Its own id keeps it from ever being counted with a fault.
	f.ID, f.Severity = finding.ID(finding.HostError, "repeated", f.ID), finding.Info
	if l.Anomalies == nil {
		l.Anomalies = map[string]burst{}
	}
	b, known := l.Anomalies[f.ID]
	if !known {
		makeRoom(l.Anomalies, maxAnomalies, func(b burst) time.Time { return b[len(b)-1].At })
	}
	if whole, ok := b.add(f, anomalyRepeats, anomalyWindow); ok {
		e.env.Add(whole)
	}
	l.Anomalies[f.ID] = b
}

func (e event) asError() finding.Finding {
	detail := e.text
	if _, cause, ok := strings.Cut(detail, "(error="); ok {
		detail = strings.TrimSuffix(cause, ")")
	}
	a := advice[e.topic]
	title := redact.Join([]redact.Text{a.title, e.env.Redactor.Head([]byte(detail), maxDetailBytes).OneLine()}, ": ")
	return e.occurrence(finding.HostError, e.tag+" "+template(e.fixed), title, a.remedy)
}

func template(fixed string) string {
	text := word.ReplaceAllStringFunc(counter.ReplaceAllString(fixed, "${1}0"), func(w string) string {
		if variable.MatchString(w) && !httpStatus.MatchString(w) {
			return "*"
		}
		return w
	})
	return text[:min(len(text), maxKeyBytes)]
}
