package detect

// session.api-failure: a turn ended on a provider's error and no reply has come since, or retries have gone on for
// 10 minutes. Key: the agent and the error without its ids and numbers, so one outage is one finding.
//
// Look-alikes: an error that a reply followed, and a short run of retries. One ordinary session made 29 and carried on.
// A usage limit that says when it ends is session.quota until then. Afterwards this is info, so that nobody is alarmed
// twice and the unanswered turn still shows.

import (
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const retryingFor = 10 * time.Minute

var unrecorded = redact.Const("the request failed, and the agent did not record why")

// failureMemory is about the provider's errors since the last reply. session.wedged reads it too.
type failureMemory struct {
	// Ended is the error that ended the last turn, and Retried is the one being retried.
	Ended   *errorRun `json:"ended,omitempty"`
	Retried *errorRun `json:"retried,omitempty"`
	// Refused is the last error that retrying cannot cure. A passing one that follows does not end its run.
	Refused *errorRun `json:"refused,omitempty"`
	// Prompted says that a prompt has come since the last error that ended a turn.
	Prompted bool `json:"prompted,omitempty"`
}

// errorRun is one error, come Times times.
type errorRun struct {
	Message redact.Text `json:"message"`
	Status  int         `json:"status,omitempty"`
	// Reset is the provider's word on when a limit ends, and Unpaid says that no waiting will end it.
	Reset  redact.Text `json:"reset,omitzero"`
	Unpaid bool        `json:"unpaid,omitempty"`
	// Rejected says that the error's code blames the request.
	Rejected bool             `json:"rejected,omitempty"`
	Times    int              `json:"times"`
	First    finding.Evidence `json:"first"`
	Last     finding.Evidence `json:"last"`
}

func (f *failureMemory) watch(m *moment) {
	switch m.Type {
	case transcript.Reply:
		*f = failureMemory{}
	case transcript.Prompt:
		f.Prompted = true
	case transcript.Abort, transcript.Resume, transcript.Shutdown:
		f.Retried = nil
		if m.Type == transcript.Abort && f.Ended != nil && f.Ended.Message == unrecorded {
			f.Ended = nil // the person was the reason
		}
	case transcript.Retry:
		f.Retried = newErrorRun(m).following(f.Retried)
	case transcript.Failure:
		run := newErrorRun(m)
		if run.Message.IsZero() { // the error itself may follow, and is then the one that answers the prompt
			run.Message = unrecorded
			f.Ended, f.Retried = run, nil
			return
		}
		if incurable(run) {
			f.Refused = f.extend(f.Refused, *run)
		}
		f.Ended, f.Retried, f.Prompted = f.extend(f.Ended, *run), nil, false
	}
}

// extend returns the run that an error makes of an earlier one. The same error counts once for each prompt.
func (f *failureMemory) extend(earlier *errorRun, next errorRun) *errorRun {
	switch {
	case earlier == nil || earlier.shape() != next.shape():
		return &next
	case f.Prompted:
		return next.following(earlier)
	}
	return earlier
}

// jsonMessage finds the sentence in an error that quotes the provider's JSON.
var jsonMessage = lazy.MustCompile(`"message":\s*"((?:[^"\\]|\\.)+)`)

var statusInText = lazy.MustCompile(`(?:^|[\s:(])([45]\d\d)(?:$|[\s:),])`)

func newErrorRun(m *moment) *errorRun {
	text := m.Env.Redactor.Head([]byte(m.Text), 1000).OneLine().String()
	run := &errorRun{Status: m.Status, Rejected: m.Rejected || rejectionCodes.MatchString(text), Times: 1, First: m.Evidence()}
	if status := statusInText.FindStringSubmatch(text); status != nil && run.Status == 0 {
		run.Status, _ = strconv.Atoi(status[1])
	}
	if _, last, found := strings.Cut(text, "Last error: "); found {
		text = last
	}
	run.Reset = m.Env.Redactor.Text(resetOf(text, m.Time))
	run.Unpaid = run.Reset.IsZero() && billingWords.MatchString(text)
	if message := jsonMessage.FindStringSubmatch(text); message != nil {
		text = message[1]
	}
	if run.Status != 0 && !strings.Contains(text, strconv.Itoa(run.Status)) {
		text = strings.TrimSpace(strconv.Itoa(run.Status) + " " + text)
	}
	run.Message, run.Last = m.Env.Redactor.Text(text).Clip(300), run.First
	return run
}

func (e *errorRun) following(earlier *errorRun) *errorRun {
	if earlier != nil {
		e.Times, e.First = earlier.Times+1, earlier.First
	}
	return e
}

var idsAndNumbers = lazy.MustCompile(`[\w:.-]*\d[\w:.-]*|\b(?:req|call|toolu|tooluse|msg|rs|fc)_\w+`)

// shape is equal for errors that differ only in ids and numbers.
func (e *errorRun) shape() string {
	return strconv.Itoa(e.Status) + idsAndNumbers.ReplaceAllString(e.Message.String(), "#")
}

func (e *errorRun) evidence() []finding.Evidence {
	if e.Times == 1 {
		return []finding.Evidence{e.Last}
	}
	return []finding.Evidence{e.Last, e.First}
}

// retrying returns the error that a session in the tree has been retrying for too long, or nil.
func (c *Case) retrying() *errorRun {
	for memory := range c.current {
		run := memory.Failures.Retried
		if run != nil && c.Writer.Life != probe.Gone && c.awakeSince(run.First.Time)-c.awakeSince(run.Last.Time) >= retryingFor {
			return run
		}
	}
	return nil
}

func apiFailure(c *Case) *finding.Finding {
	run, title := c.retrying(), redact.Const("Retrying a provider error for over 10 minutes")
	var limitEnds time.Time
	if run == nil {
		run, title, limitEnds = c.memory(c.Root).Failures.Ended, redact.Const("Stopped by a provider error"), c.limitEnds()
	}
	if run == nil || limitEnds.After(c.Now) {
		return nil
	}
	words, severity := wording{title: redact.Join([]redact.Text{title, run.brief()}, ": "), remedy: run.remedy()}, finding.Warning
	if !limitEnds.IsZero() {
		words, severity = wording{title: redact.Const("Stopped by a usage limit, which has since reset"), remedy: redact.Const("Prompt again.")}, finding.Info
	}
	if c.State(c.Root) == finding.Ended {
		words.command = c.ResumeCommand()
	}
	id := finding.ID(finding.SessionAPIFailure, c.Format.Agent, run.shape())
	f := newFinding(id, finding.SessionAPIFailure, c.Root.ID, words, run.evidence()...)
	f.Severity = severity
	return &f
}
