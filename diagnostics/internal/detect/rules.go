package detect

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Memory is what the rules remember about one session.
type Memory struct {
	Lost     lostMemory    `json:"lost,omitzero"`
	Failures failureMemory `json:"failures,omitzero"`
	Loop     loopMemory    `json:"loop,omitzero"`
	// Notes is about loops of bookkeeping calls, which Loop looks past.
	Notes       loopMemory       `json:"notes,omitzero"`
	Pace        paceMemory       `json:"pace,omitzero"`
	Steps       stepsMemory      `json:"steps,omitzero"`
	Runaway     runawayMemory    `json:"runaway,omitzero"`
	Empty       emptyMemory      `json:"empty,omitzero"`
	Compactions compactionMemory `json:"compactions,omitzero"`
	Cache       cacheMemory      `json:"cache,omitzero"`
	Writers     writersMemory    `json:"writers,omitzero"`
	Friction    frictionMemory   `json:"friction,omitzero"`
	Waste       wasteMemory      `json:"waste,omitzero"`
	Quota       quotaMemory      `json:"quota,omitzero"`
}

// settle words what the rules have put off, because it is seldom needed.
func (m *Memory) settle() {
	m.Loop.settle()
	m.Notes.settle()
	m.Steps.settle()
	m.Empty.settle()
}

// moment is a step that a session's summary has just taken in.
type moment struct {
	*session.Step
	session.Change
	thread *Thread
	format *transcript.Format
	// recorded is the origin that the transcript gives a prompt, whatever its pace says.
	recorded transcript.Origin
}

// watch shows a step to every rule that counts events.
func watch(m *moment) {
	memory := &m.thread.Memory
	memory.Lost.watch(m)
	memory.Failures.watch(m)
	memory.Loop.watch(m)
	memory.Notes.watchBookkeeping(m)
	memory.Steps.watch(m)
	memory.Runaway.watch(m)
	memory.Empty.watch(m)
	memory.Compactions.watch(m)
	memory.Waste.watch(m)
	memory.Cache.watch(m)
	memory.Writers.watch(m)
	memory.Friction.watch(m)
	memory.Quota.watch(m)
	repeatingReply(m)
}

// rule returns the condition that it finds in a case, or nil.
type rule func(*Case) *finding.Finding

// rules lists the conditions. Those in one row describe the same event, so only the first that holds is raised.
var rules = [][]rule{
	{runaway, idleSteps, wedged, apiFailure, emptyReply},
	{died, lostToResume, stalled, staleLock},
	{compactionLoop},
	{cacheCollapse},
	{oversized},
	{checkpointDue},
}

// Judge returns the conditions that are true of a tree now.
func (c *Case) Judge() []finding.Finding {
	var found []finding.Finding
	for _, row := range rules {
		for _, rule := range row {
			if f := rule(c); f != nil {
				found = append(found, *f)
				break
			}
		}
	}
	return append(found, c.quotas()...)
}

// condition returns a finding whose key is the root session, so that muting one never hides the next.
func (c *Case) condition(kind finding.Kind, words wording, evidence ...finding.Evidence) *finding.Finding {
	return new(newFinding(finding.ID(kind, c.Root.ID), kind, c.Root.ID, words, evidence...))
}

// newest keeps the last limit entries of a list that has just grown.
func newest[T any](list []T, limit int) []T { return list[max(len(list)-limit, 0):] }

// key returns a key for an event that is the same in every copy of the session's history.
func (t *Thread) key(event string) string { return cmp.Or(t.Author, t.ID) + "/" + event }

// wording is what a rule says of a fault.
type wording struct{ title, remedy, command redact.Text }

// newFinding returns one occurrence in one session. It is dated by its evidence.
func newFinding(id string, kind finding.Kind, sessionID string, words wording, evidence ...finding.Evidence) finding.Finding {
	f := finding.Finding{
		ID: id, Kind: kind, Severity: finding.Warning, Count: 1, Sessions: []string{sessionID},
		Title: words.title, Remedy: words.remedy, Command: words.command, Evidence: evidence,
	}
	for _, e := range evidence {
		if !e.Time.IsZero() && (f.FirstSeen.IsZero() || e.Time.Before(f.FirstSeen)) {
			f.FirstSeen = e.Time
		}
		f.LastSeen = fold.Later(f.LastSeen, e.Time)
	}
	return f
}

// quoted returns a call's label as it stands in a title.
func quoted(label redact.Text) redact.Text { return redact.Sprintf("`%s`", label.Clip(60)) }

// day is how long a session must have been silent before nobody is thought to be waiting for it.
const day = 24 * time.Hour
