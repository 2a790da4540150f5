package view

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxEventBytes bounds the text of a step in a timeline.
	maxEventBytes = 400
	// longPause is the least time between two steps that a timeline remarks on.
	longPause = 5 * time.Minute
)

// Event is a line of a session's timeline.
type Event struct {
	At   time.Time
	Text string
	// Class is a kind of step, "failure", "pause", or the severity of the Finding that the line is about.
	Class, Finding string
}

// Timeline returns a session's last steps, with its tree's findings where they last showed, and the long pauses. It
// leaves out the results of calls that succeeded.
func (v *View) Timeline(s finding.Session, steps []diagnostics.ContextLine) (events []Event) {
	for i, step := range steps {
		if i > 0 && step.Time.Sub(steps[i-1].Time) >= longPause {
			events = append(events, Event{At: steps[i-1].Time, Text: "nothing for " + phrase.Age(step.Time, steps[i-1].Time), Class: "pause"})
		}
		e := Event{At: step.Time, Text: phrase.Line(step.Text.Clip(maxEventBytes)), Class: string(step.Step)}
		if step.Trouble {
			e.Class = "failure"
		}
		if e.Class != string(finding.ResultStep) {
			events = append(events, e)
		}
	}
	if len(steps) == 0 {
		events = append(events, Event{At: s.LastActive, Text: phrase.Join(": ", "last activity", phrase.Line(s.Activity))})
	}
	if triage.Waits(s) {
		events = insertByTime(events, Event{At: waitingSince(s), Text: v.waitingFor(s), Class: string(finding.WaitStep)})
	}
	for _, f := range v.findingsBelow(s) {
		times := phrase.If(f.Count > 1, "the last of "+phrase.Count(f.Count, "time"))
		text := phrase.Join(" ", phrase.Line(f.Title), phrase.Brackets(times, phrase.If(!f.Open(), string(f.Status))))
		events = insertByTime(events, Event{f.LastSeen, text, f.Severity.String(), f.ID})
	}
	return events
}

// insertByTime puts an event after the last one that is no later. The others keep the transcript's order, whatever their times.
func insertByTime(events []Event, e Event) []Event {
	i := len(events)
	for i > 0 && (events[i-1].At.After(e.At) || events[i-1].Class == "pause") {
		i--
	}
	return slices.Insert(events, i, e)
}
