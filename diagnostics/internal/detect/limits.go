package detect

// What a provider's error means for the person: an outage, a limit that ends by itself, or a bill to pay.

import (
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	overloadWords = lazy.MustCompile(`(?i)overloaded|capacity|high demand|not your usage limit`)
	billingWords  = lazy.MustCompile(`(?i)credit balance|insufficient.(?:quota|credit|funds|balance)|billing|payment required|out of credits`)
	// resetWords matches "resets 3pm (Europe/Paris)", "try again at 6:04 AM" and "please wait 3 hours", to the clause's end.
	resetWords = lazy.MustCompile(`(?i)\b(?:resets|please wait|until|(?:resets?|try again|retry|regain access) (?:at|in|on|after)) ` +
		`(?:[a-z]+,? ){0,3}\d(?:[^.;·∙|"\\\]}]|\.\d){0,60}`)
	// resetEpoch and resetDelay match the same as a number of seconds.
	resetEpoch = lazy.MustCompile(`(?:limit reached\||"resets_?[aA]t": ?)(\d{10})\b`)
	resetDelay = lazy.MustCompile(`"(?:resets_in_seconds|retryDelay)": ?"?(\d{1,8})`)
)

// resetOf returns the words in which an error that came at a given time says when a limit ends, or "".
func resetOf(text string, at time.Time) string {
	const layout = "resets 2006-01-02 15:04 UTC"
	if words := resetWords.FindStringSubmatch(text); words != nil {
		return strings.TrimSpace(words[0])
	}
	if epoch := resetEpoch.FindStringSubmatch(text); epoch != nil {
		seconds, _ := strconv.ParseInt(epoch[1], 10, 64) // ten digits
		return time.Unix(seconds, 0).UTC().Format(layout)
	}
	if delay := resetDelay.FindStringSubmatch(text); delay != nil {
		seconds, _ := strconv.Atoi(delay[1]) // eight digits at most
		if wait := time.Duration(seconds) * time.Second; wait >= shortestLimit {
			return at.Add(wait).UTC().Format(layout)
		}
		return "retry in " + delay[1] + "s"
	}
	return ""
}

// brief returns the message as it stands in a title: cut short, but with the time at which a limit ends.
func (e *errorRun) brief() redact.Text {
	brief := e.Message.Clip(120)
	if strings.Contains(brief.String(), e.Reset.String()) {
		return brief
	}
	return redact.Sprintf("%s (%s)", e.Message.Clip(80), e.Reset)
}

func (e *errorRun) remedy() redact.Text {
	switch message := e.Message.String(); {
	case e.Message == unrecorded:
		return redact.Const("Look at what the agent printed, where the error is. Then prompt again.")
	case e.Status == 402, e.Unpaid:
		return redact.Const("The account is out of credit or quota, and waiting will not help. Pay or raise its limit, or switch account, then prompt again.")
	case e.Status == 529, overloadWords.MatchString(message) && e.Reset.IsZero():
		return redact.Const("The provider is overloaded; this is no limit of yours. Prompt again in a few minutes, or switch model.")
	case e.Status == 429, e.Status < 500 && (quotaWords.MatchString(message) || !e.Reset.IsZero()):
		limit := redact.Const("A rate or usage limit was reached")
		if !e.Reset.IsZero() {
			limit = redact.Sprintf("%s (%s)", limit, e.Reset)
		}
		return redact.Sprintf("%s. Wait for it to reset, or switch model or account, then prompt again.", limit)
	case incurable(e):
		return cure(e)
	}
	return redact.Const("Check the provider's status page and your network, then prompt again or switch model.")
}
