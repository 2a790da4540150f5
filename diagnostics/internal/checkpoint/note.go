// Package checkpoint builds a hand-over note from a session's steps, with no model. It keeps only bounded lists, so its
// memory does not depend on the transcript's length. Text is redacted before it is split or cut.
package checkpoint

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxMessage is how much of one prompt, reply, summary or command's output is looked at.
const maxMessage = 24 << 10

// Section is what stands under one heading. Each item is one line, with code between backticks.
type Section struct {
	Items []redact.Text `json:"items"`
	// LeftOut counts the items that there was no room for.
	LeftOut int `json:"left_out"`
}

func (s *Section) add(item redact.Text) { s.Items = append(s.Items, item) }

func (s *Section) join(other Section) {
	s.Items, s.LeftOut = append(s.Items, other.Items...), s.LeftOut+other.LeftOut
}

// newest keeps the last limit items, and counts the rest.
func newest(items []redact.Text, limit int) Section {
	over := max(len(items)-limit, 0)
	return Section{Items: items[over:], LeftOut: over}
}

// Builder takes in the steps of one session and its sub-agents.
type Builder struct {
	talk  talk
	deeds deeds
}

// New returns an empty Builder.
func New(r *redact.Redactor) *Builder {
	return &Builder{talk: talk{scribe: scribe{r}}, deeds: deeds{scribe: scribe{r}, files: map[string]*file{}}}
}

// Observe takes in a step of the session itself (own), or of a sub-agent, of which only the deeds count.
func (b *Builder) Observe(sessionID string, own bool, step *session.Step, change session.Change) {
	changed := b.deeds.observe(sessionID, own, step, change)
	if own {
		b.talk.turn.changed = b.talk.turn.changed || changed
		b.talk.observe(step, change)
	}
}

// Note ends the reading, and returns the sections that the steps alone decide. Files are named relative to folder, and
// open says that the agent still owes an answer.
func (b *Builder) Note(folder redact.Text, open bool) *Checkpoint {
	n := &Checkpoint{}
	n.NextSteps, n.Issues = b.talk.finish(open)
	n.Goal, n.Decisions, n.Files = b.talk.goal(), b.talk.decisions.section(b.talk.scribe, b.talk.quoted()), b.deeds.changedFiles(folder)
	n.Completed = b.talk.completed()
	n.Completed.join(b.deeds.completed())
	n.Issues.join(b.deeds.issues())
	return n
}

// scribe makes the text of items.
type scribe struct{ r *redact.Redactor }

// read redacts the start of a message.
func (s scribe) read(raw string) string { return s.r.Head([]byte(head(raw)), maxMessage).String() }

// line returns redacted text that has been rearranged as one line of at most limit bytes.
func (s scribe) line(text string, limit int) redact.Text { return s.r.Text(text).OneLine().Clip(limit) }

// told retells statements. The margin leaves room for the mark of a cut.
func (s scribe) told(all []statement, limit int) redact.Text {
	const margin = 8
	return s.line(retell(all, limit-margin), limit)
}

// head bounds raw text that is kept until it is read. It leaves the redactor as much again to look ahead in.
func head(raw string) string { return raw[:min(len(raw), 2*maxMessage)] }

// recent is a list that keeps its newest entries, and counts those that made room.
type recent[T any] struct {
	entries []T
	dropped int
}

func (r *recent[T]) push(entry T, limit int) {
	if r.entries = append(r.entries, entry); len(r.entries) > limit {
		r.entries, r.dropped = slices.Delete(r.entries, 0, 1), r.dropped+1
	}
}

func (r *recent[T]) remove(found func(T) bool) { r.entries = slices.DeleteFunc(r.entries, found) }
