package detect

// A refusal is an obstacle of session.friction: the person stopped a command, and said why.
//
// Look-alike: one command that is refused for a new reason each time. In ordinary use nearly all refusals were such.

import (
	"maps"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// fillers say nothing about a reason.
var fillers = strings.Fields(` about again all also and any are before but can could did does don first for from has have here how instead its just let lets
	like maybe need not now one only our out please should that the them then there these they this too use wait want was what when why
	will with would yet you your `)

// subcommand matches a program with the word after it that says what to do, if there is one.
var subcommand = lazy.MustCompile(`^[\w./-]+(?: run)?(?: [a-z][\w:-]*(?: |$))?`)

// findRefusal returns a command that the person refused with words. What they say of an edit or a plan is about that one.
func findRefusal(m *moment) (obstacle, bool) {
	if m.Finished.Class != transcript.Shell {
		return obstacle{}, false
	}
	said := transcript.Feedback(m.Text)
	if said == "" {
		return obstacle{}, false
	}
	commands := commandsOf(m.Finished.Settle().Label.String())
	if len(commands) == 0 {
		return obstacle{}, false
	}
	o := obstacle{
		Sort:    slices.IndexFunc(obstacleRules, func(r obstacleRule) bool { return r.obstacle == finding.Refusal }),
		Subject: m.Env.Redactor.Text(subcommand.FindString(commands[0])).OneLine(), Failed: m.Env.Redactor.Text(commands[0]), Calls: 1,
		Said: m.Env.Redactor.Head([]byte(said), obstacleBytes).OneLine().Clip(300),
	}
	o.Last = m.Env.Evidence(m.Line, m.Time, redact.Sprintf("%s was refused: %s", quoted(o.Failed), o.Said))
	return o, !o.Subject.IsZero()
}

// forOneReason returns the most refusals whose reasons have a word in common.
func forOneReason(refusals []meeting) (most []meeting) {
	byWord := map[string][]meeting{}
	for _, m := range refusals {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(termsOf(m.Said.String())))) {
			if len(word) >= 3 && !slices.Contains(fillers, word) && !slices.Contains(termsOf(m.Failed.String()), word) {
				byWord[word] = append(byWord[word], m)
			}
		}
	}
	for _, word := range slices.Sorted(maps.Keys(byWord)) {
		if len(byWord[word]) > len(most) {
			most = byWord[word]
		}
	}
	return most
}
