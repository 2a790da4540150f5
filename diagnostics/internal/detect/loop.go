package detect

// session.loop: equal calls with equal results, 4 times if they fail and 5 otherwise, or a cycle of up to 5 calls that
// repeats so. A cycle with a poll or a sleep in it has a budget instead: 100 calls, or an hour. Bookkeeping calls
// break no loop, and make one only among themselves. Key: the calls' names.
//
// Look-alikes: polling, edit-and-test cycles, a file read in pieces, and a person who asks for the same thing again. In
// ordinary use no failing call ran more than twice in a row, and every longer run of any call was a poll.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	maxCycle                  = 5
	failingRounds, loopRounds = 4, 5
	pollCalls, pollTime       = 100, time.Hour
	pastLabelBytes            = 80
)

type loopMemory struct {
	Recent []pastCall `json:"recent,omitempty"`
	// Runs[n-1] is about the calls in a row that equalled the one n before.
	Runs [maxCycle]repetition `json:"runs,omitzero"`
	// Key and Length are of the loop that is going on, if one is.
	Key    string `json:"key,omitempty"`
	Length int    `json:"length,omitempty"`
}

type pastCall struct {
	Hash   uint64      `json:"hash"`
	Label  redact.Text `json:"label"`
	At     time.Time   `json:"at"`
	Failed bool        `json:"failed,omitempty"`
	Poll   bool        `json:"poll,omitempty"`
	// late gives the label when that is needed.
	late session.LateLabel
}

type repetition struct {
	Calls int       `json:"calls,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

func (l *loopMemory) watch(m *moment) {
	switch {
	case m.Type == transcript.Prompt && m.Origin != transcript.Automatic:
		*l = loopMemory{}
	case m.Type == transcript.LoopStopped && l.Key == "":
		l.stopped(m)
	case m.Finished != nil && m.Finished.Class != transcript.Bookkeeping:
		l.follow(m)
	}
}

// watchBookkeeping follows the bookkeeping calls that no work or prompt comes between.
func (l *loopMemory) watchBookkeeping(m *moment) {
	switch {
	case m.Finished != nil && m.Finished.Class == transcript.Bookkeeping:
		l.follow(m)
	case len(l.Recent) > 0 && (m.Type == transcript.Prompt || m.Finished != nil):
		*l = loopMemory{}
	}
}

// follow takes in a call that has finished.
func (l *loopMemory) follow(m *moment) {
	if m.Outcome == transcript.Refused {
		return
	}
	l.add(m)
	for length := 1; l.Key == "" && length <= len(l.Recent); length++ {
		if l.loops(m, length) {
			l.Key, l.Length = fmt.Sprint(m.Finished.ID, m.thread.Work.Calls+m.thread.Work.Inherited), length // not the time, which a fork stamps anew
		}
	}
	if l.Key != "" {
		l.report(m, m.Finished.Settle().Start, m.Evidence())
	}
}

// stopped reports a loop that the agent itself has found. If no call was repeated, it was one of words.
func (l *loopMemory) stopped(m *moment) {
	key := m.Time.Format(time.RFC3339Nano)
	if i := slices.IndexFunc(l.Runs[:], func(run repetition) bool { return run.Calls > 0 }); i >= 0 {
		l.Key, l.Length = key, i+1
		l.report(m, m.Evidence())
		return
	}
	m.Env.Put(m.thread.key(key), newFinding(finding.ID(finding.SessionLoop, "stopped", m.format.Agent), finding.SessionLoop, m.thread.ID, wording{
		title:  redact.Const("The agent found that the model was repeating itself"),
		remedy: redact.Const("See whether the work was finished. If not, give it one concrete next step, or switch model."),
	}, m.Evidence()))
}

func (l *loopMemory) add(m *moment) {
	call := pastCall{
		Hash: m.Finished.Asked*31 + resultHash(m) + uint64(m.Outcome), At: m.Finished.Start.Time,
		Label: m.Finished.Label.Clip(pastLabelBytes), late: m.Finished.LateLabel(),
		Failed: m.Outcome == transcript.Failed, Poll: m.Finished.Class == transcript.Poll,
	}
	for i := range l.Runs {
		switch before := len(l.Recent) - 1 - i; {
		case before < 0 || l.Recent[before].Hash != call.Hash:
			l.Runs[i] = repetition{}
		case l.Runs[i].Calls == 0:
			l.Runs[i] = repetition{Calls: 1, Since: l.Recent[before].At}
		default:
			l.Runs[i].Calls++
		}
	}
	if l.Key != "" && l.Runs[l.Length-1].Calls == 0 {
		l.Key, l.Length = "", 0
	}
	l.Recent = bounded.Append(l.Recent, call, maxCycle)
}

func (l *loopMemory) settle() {
	for i := range l.Recent {
		if label, ok := l.Recent[i].late.Settle(); ok {
			l.Recent[i].Label = label.Clip(pastLabelBytes)
		}
	}
}

// timings matches how long a command says that it took.
var timings = lazy.MustCompile(`\d+\.\d+ ?(?:s|ms|secs?|seconds)\b|\d+ ?ms\b`)

// timedBytes is how much of the end of a failure's output has its timings left out. That is where test runners put them.
const timedBytes = 4 << 10

// resultHash is equal for failures that differ only in their timings, and for the results of bookkeeping that differ only
// in numbers, such as the tokens used so far. In any other result a timing may be the news.
func resultHash(m *moment) uint64 {
	if m.Finished.Class == transcript.Bookkeeping {
		return transcript.Gist(m.Text)
	}
	if m.Outcome != transcript.Failed {
		return xxhash.Sum64String(m.Text)
	}
	split := max(len(m.Text)-timedBytes, 0)
	var hash xxhash.Digest
	hash.Reset()
	_, _ = hash.WriteString(m.Text[:split]) // cannot fail
	for line := range strings.Lines(m.Text[split:]) {
		if mayHoldTiming(line) {
			line = timings.ReplaceAllString(line, "")
		}
		_, _ = hash.WriteString(line)
	}
	return hash.Sum64()
}

// mayHoldTiming spares the pattern nearly all lines: it looks for a digit before the first letter of a unit.
func mayHoldTiming(line string) bool {
	for i := range len(line) {
		if line[i]-'0' <= 9 && transcript.Starts(strings.TrimPrefix(line[i+1:], " "), "s", "ms") {
			return true
		}
	}
	return false
}

func (l *loopMemory) rounds(length int) int { return l.Runs[length-1].Calls/length + 1 }

func (l *loopMemory) loops(m *moment, length int) bool {
	run, cycle := l.Runs[length-1], newest(l.Recent, length)
	switch {
	case l.rounds(length) < failingRounds:
		return false
	case slices.ContainsFunc(cycle, func(call pastCall) bool { return call.Poll }):
		// A sub-agent that is still running is what the wait is for, and session.stalled watches that.
		return len(m.thread.Children) == 0 && (run.Calls+length >= pollCalls || m.Time.Sub(run.Since) >= pollTime)
	}
	return l.rounds(length) >= loopRounds || allFailed(cycle)
}

func allFailed(calls []pastCall) bool {
	return !slices.ContainsFunc(calls, func(call pastCall) bool { return !call.Failed })
}

func (l *loopMemory) report(m *moment, evidence ...finding.Evidence) {
	l.settle()
	cycle := slices.Clone(newest(l.Recent, l.Length))
	slices.SortFunc(cycle, func(a, b pastCall) int { return strings.Compare(a.Label.String(), b.Label.String()) })
	names, key := make([]redact.Text, len(cycle)), make([]string, len(cycle))
	for i, call := range cycle {
		names[i], key[i] = quoted(call.Label), call.Label.String()
	}
	outcome := redact.Const("with the same result")
	if allFailed(cycle) {
		outcome = redact.Const("and failed the same way")
	}
	f := newFinding(finding.ID(finding.SessionLoop, key...), finding.SessionLoop, m.thread.ID, wording{
		title:  redact.Sprintf("%s ran %d times in a row %s", redact.Join(names, " and "), l.rounds(l.Length), outcome),
		remedy: redact.Const("Interrupt the session if it is still at it. Tell it what stands in the way, and give it one concrete next step."),
	}, evidence...)
	if since := l.Runs[l.Length-1].Since; !since.IsZero() {
		f.FirstSeen = since
	}
	m.Env.Put(m.thread.key(l.Key), f)
}
