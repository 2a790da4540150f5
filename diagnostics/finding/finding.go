// Package finding is the vocabulary that detectors, storage, prompts and reports share.
package finding

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxEvidence bounds a finding's sample: its oldest lines and its newest, half each.
	MaxEvidence = 8
	// maxSessions bounds the sessions that a finding lists. The newest stay.
	maxSessions = 500
)

// Finding is one distinct fault, with all the times that it occurred.
type Finding struct {
	ID       string      `json:"id"`
	Kind     Kind        `json:"kind"`
	Severity Severity    `json:"severity"`
	Title    redact.Text `json:"title"`
	Count    int64       `json:"count"`
	// FirstSeen and LastSeen are by the source's own clock.
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// Hours holds the counts of the newest hours in which it occurred, oldest first.
	Hours []Hour `json:"hours"`
	// Sessions holds the agents' own ids of the sessions that the fault touched.
	Sessions []string  `json:"sessions"`
	Location *Location `json:"location"`
	// Trace is that of the crash's occurrence which lends the finding its wording. The key is absent if there is none.
	Trace *Trace `json:"trace,omitempty"`
	// Evidence starts with the finding's own line.
	Evidence []Evidence `json:"evidence"`
	// Slots holds what has varied between the occurrences of a log's finding. The key is absent from any other.
	Slots []Slot `json:"slots,omitempty"`
	// Lesson is what sessions did about an obstacle, and Cost is what the fault took from them. The keys are absent from
	// the kinds that have none.
	Lesson *Lesson `json:"lesson,omitempty"`
	Cost   Cost    `json:"cost,omitzero"`
	// Remedy says what to do next. Command, if there is one, does the first step and is safe to paste in a shell.
	Remedy  redact.Text `json:"remedy"`
	Command redact.Text `json:"command"`
}

// Location is the top in-app frame of a crash's innermost cause.
type Location struct {
	Function redact.Text `json:"function"`
	File     redact.Text `json:"file"`
	Line     int         `json:"line"`
}

// Evidence is a place in a source and what stands there.
type Evidence struct {
	// ID is "e1", "e2" and so on. It is set when a finding is shown or put in a prompt: see [Finding.Numbered].
	ID string `json:"id"`
	// Host is the name of the machine that Path is on. The key is absent outside a fleet.
	Host   string      `json:"host,omitempty"`
	Path   redact.Text `json:"path"`
	Offset int64       `json:"offset"`
	// Line counts from 1. It is 0 where it is unknown, as in a database or a file read from the middle.
	Line int64     `json:"line"`
	Time time.Time `json:"time,omitzero"`
	// Untimed says that Time is only when the file last changed, since no line up to this one had a time.
	Untimed bool        `json:"untimed,omitempty"`
	Text    redact.Text `json:"text"`
	// Before holds the lines of a log that led up to it, oldest first. The key is absent if there are none.
	Before []redact.Text `json:"before,omitempty"`
}

// ID returns the 128-bit id of the finding with this kind and key, the same on every run and machine.
func ID(kind Kind, key ...string) string {
	text := append(make([]byte, 0, 256), kind...)
	for _, part := range key {
		text = strconv.AppendInt(append(text, 0), int64(len(part)), 10)
		text = append(append(text, ':'), part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Merge adds other occurrences of the same fault. The worse of the two, or else the later, lends its wording.
func (f *Finding) Merge(other Finding) {
	if f.Count == 0 {
		*f = other
		return
	}
	f.Trace = cmp.Or(f.Trace, other.Trace)
	if other.Severity > f.Severity || other.Severity == f.Severity && !other.LastSeen.Before(f.LastSeen) {
		f.Trace = cmp.Or(other.Trace, f.Trace)
		f.Severity, f.Title, f.Remedy, f.Command, f.Location = other.Severity, other.Title, other.Remedy, other.Command, other.Location
	}
	f.Hours = slices.Clone(f.hours())
	for _, hour := range other.hours() {
		f.Hours = addHour(f.Hours, hour)
	}
	f.Count += other.Count
	f.Cost.Add(other.Cost)
	f.Lesson = f.Lesson.with(other.Lesson)
	f.mergeSlots(other.Slots)
	evidence := slices.Concat(f.Evidence, other.Evidence)
	if other.FirstSeen.Before(f.FirstSeen) {
		f.FirstSeen, evidence = other.FirstSeen, slices.Concat(other.Evidence, f.Evidence)
	}
	if other.LastSeen.After(f.LastSeen) {
		f.LastSeen = other.LastSeen
	}
	if len(evidence) > MaxEvidence {
		evidence = slices.Delete(evidence, MaxEvidence/2, len(evidence)-MaxEvidence/2)
	}
	f.Evidence = evidence
	for _, id := range other.Sessions {
		if !slices.Contains(f.Sessions, id) {
			f.Sessions = append(slices.Clip(f.Sessions), id)
		}
	}
	f.Sessions = f.Sessions[max(len(f.Sessions)-maxSessions, 0):]
}

// Numbered returns the finding with its evidence numbered from e1, and with no nil list.
func (f Finding) Numbered() Finding {
	f.Hours = append([]Hour{}, f.hours()...)
	f.Sessions = append([]string{}, f.Sessions...)
	f.Evidence = append([]Evidence{}, f.Evidence...)
	for i := range f.Evidence {
		f.Evidence[i].ID = fmt.Sprintf("e%d", i+1)
	}
	return f
}
