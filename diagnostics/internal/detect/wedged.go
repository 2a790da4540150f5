package detect

// session.wedged: the same error, ids aside, of a sort that retrying cannot cure, answers two or more prompts, with no
// reply between or since. Key: the root session. The error's cause only chooses the advice.
//
// Look-alikes: one such error and then a reply; and overload, quota and network errors, however often they come.

import (
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const wedgedPrompts = 2

var (
	quotaWords   = lazy.MustCompile(`(?i)rate.?limit|quota|usage limit|limit reached|hit your .*limit|credit|billing|extra usage|overloaded|capacity`)
	refusalWords = lazy.MustCompile(`(?i)invalid|too (?:long|large|many images)|exceed|not supported|malformed|function (?:call|response)|tool.use|/login|unauthori[sz]ed`)
	loginWords   = lazy.MustCompile(`(?i)api.key|auth|log ?in|oauth`)
	sizeWords    = lazy.MustCompile(`(?i)too long|context (?:length|window|limit)|token (?:count|limit)`)
	// rejectionCodes are what providers call a 400, for the agents that record no status.
	rejectionCodes = lazy.MustCompile(`invalid_request_error|INVALID_ARGUMENT|Bad Request`)
	networkWords   = lazy.MustCompile(`(?i)time.?out|timed out|deadline|connect|network|socket`)
)

func incurable(e *errorRun) bool {
	switch message := e.Message.String(); {
	case e.Status == 0 && strings.HasPrefix(message, "Context limit reached"): // no quota, although it reads like one
		return true
	case quotaWords.MatchString(message), !e.Reset.IsZero(), e.Unpaid:
		return false
	case e.Status >= 500, e.Status == 402, e.Status == 408, e.Status == 409, e.Status == 429, e.Status == 499:
		return false
	case e.Status >= 400, e.Rejected:
		return true
	default:
		return (refusalWords.MatchString(message) || sizeWords.MatchString(message)) && !networkWords.MatchString(message)
	}
}

func cure(e *errorRun) redact.Text {
	advice, _ := diagnose(e)
	return advice
}

// diagnose returns the advice for an error, and what in the history it blames, if anything.
func diagnose(e *errorRun) (redact.Text, transcript.Refusal) {
	switch message := e.Message.String(); {
	case e.Status == 401 || e.Status == 403 || e.Status == 0 && loginWords.MatchString(message):
		return redact.Const("The provider refuses the credentials. Log in again, then prompt again."), 0
	case e.Status == 404:
		return redact.Const("The provider does not know this model or address. Switch model, then prompt again."), 0
	case sizeWords.MatchString(message):
		return redact.Const("The history no longer fits. Compact it, or start a new session from a checkpoint."), 0
	}
	return redact.Const("The provider refuses something in the saved history. Rewind to before it, or start a new session from a checkpoint."),
		transcript.RefusalOf(e.Message.String())
}

// Refusal returns the last error since the last reply that retrying cannot cure, or nothing, and what it blames.
func (t *Thread) Refusal() (message redact.Text, refused transcript.Refusal) {
	if run := t.Memory.Failures.Refused; run != nil {
		_, refused = diagnose(run)
		message = run.Message
	}
	return message, refused
}

func wedged(c *Case) *finding.Finding {
	run := c.memory(c.Root).Failures.Refused
	if run == nil || run.Times < wedgedPrompts {
		return nil
	}
	advice, refused := diagnose(run)
	command := repairCommand(c.Redactor, c.Format, c.Root.Summary, run.Last.Path.String())
	if !command.IsZero() && c.Format.Repair.CanCure(refused) {
		advice = redact.Const("The provider refuses something in the saved history. Exit the agent, and resume a repaired copy, which keeps the rest.")
	} else {
		command = c.checkpointCommand()
	}
	f := c.condition(finding.SessionWedged, wording{
		title:   redact.Sprintf("Same error on %d prompts: %s", run.Times, run.Message.Clip(120)),
		remedy:  redact.Sprintf("Retrying will not help. %s", advice),
		command: command,
	}, run.evidence()...)
	f.Severity = finding.Critical
	return f
}
