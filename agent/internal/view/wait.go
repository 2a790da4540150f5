package view

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// waitingFor says what a session is waiting for, if it waits for a person. One that an earlier release judged has no Wait.
func (v *View) waitingFor(s finding.Session) string {
	text := cmp.Or(phrase.Line(s.Wait.Text), phrase.If(s.Wait.Kind == "", phrase.Line(s.Activity)))
	switch {
	case v.CanGoOn(s):
		return "The usage limit that stopped it has reset, so it can go on."
	case !triage.Waits(s):
		return ""
	case text == "" && s.Wait.Kind == finding.Approval:
		return "It is waiting for your approval."
	case text == "":
		return "It is waiting for your answer."
	case s.Wait.Kind == finding.Question:
		return "It asks you: " + text
	}
	return "It is waiting for you: " + text
}

// waitingSince is when a session's wait began, or else when it last moved.
func waitingSince(s finding.Session) time.Time {
	if s.Wait.Blocks() {
		return s.Wait.Since
	}
	return s.LastActive
}
