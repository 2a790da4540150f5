package transcripts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// App is what a program that runs agents' sessions, such as PolyPilot, has recorded about them.
type App interface {
	// Name returns the title that it gave a session, or the zero text.
	Name(sessionID string) redact.Text
	// TurnClosed returns when it last ended one of a session's turns, or the zero time.
	TurnClosed(sessionID string) time.Time
}

// Judge runs the rules about sessions, one family at a time. It does no I/O.
type Judge struct {
	Config *source.Config
	Sleeps []fold.Span
	App    App

	patterns detect.Patterns
	// involved holds the source of each root session that a pattern may name.
	involved map[*session.Summary]string
}

// Result is what is true now of one family.
type Result struct {
	Sessions   []finding.Session
	Conditions []finding.Condition
	cases      []*detect.Case
}

// QuietSince returns the time since which nothing has happened in the family. It returns false if time alone can still
// change the result.
func (r *Result) QuietSince() (since time.Time, ok bool) {
	for _, c := range r.cases {
		quiet, ok := c.QuietSince()
		if !ok {
			return since, false
		}
		since = fold.Later(since, quiet)
	}
	return since, true
}

// Family judges a family whose locks have been read.
func (j *Judge) Family(f *Family) *Result {
	result := &Result{}
	for _, t := range f.trees {
		j.tree(f, t, result)
	}
	return result
}

func (j *Judge) tree(f *Family, t tree, result *Result) {
	root := t.root
	c := &detect.Case{
		Root: root, Format: t.format, Writer: t.writer, Released: t.released, Closed: j.App.TurnClosed(root.ID),
		Redactor: j.Config.Redactor, Now: j.Config.Now, Files: f.files, Sleeps: j.Sleeps,
	}
	result.cases = append(result.cases, c)
	parts := f.otherParts(t)
	if root.Superseded && (root.LastActive.IsZero() || len(parts) > 0) {
		return // a stub that a resume left, or a file that the session has gone on from
	}
	repaired := f.copyOf(t)
	replaced := repaired != nil && t.writer.Life != probe.Alive
	var conditions []finding.Finding
	if !root.Superseded && !replaced {
		conditions = c.Judge()
	}
	var basis []string
	listed := map[string]bool{}
	first := len(result.Sessions)
	for member := range root.All {
		if key := f.sources[member.Summary].Key(); !listed[key] {
			listed[key] = true
			basis = append(basis, key)
		}
		result.Sessions = append(result.Sessions, j.describe(f, c, member, c.Health(member, conditions)))
	}
	addParts(&result.Sessions[first], parts)
	if root.Superseded {
		return
	}
	if replaced {
		for i := range result.Sessions[first:] {
			s := &result.Sessions[first+i]
			s.State, s.RepairedAs, s.Wait, s.Health.ShouldCheckpoint = finding.Ended, repaired.root.ID, finding.Wait{}, false
		}
		return
	}
	if j.patterns.Add(c) {
		if j.involved == nil {
			j.involved = map[*session.Summary]string{}
		}
		j.involved[root.Summary] = basis[0]
	}
	for _, found := range conditions {
		result.Conditions = append(result.Conditions, finding.Condition{Finding: found, Basis: slices.Clone(basis)})
	}
}

func (j *Judge) describe(f *Family, c *detect.Case, member *session.Tree, health session.Health) finding.Session {
	file := f.files[member.Summary]
	var command redact.Text
	if member == c.Root {
		command = c.ResumeCommand()
	}
	return finding.Session{
		ID: member.ID, Agent: c.Format.Agent, Version: member.Version, Parent: member.Parent, State: c.State(member),
		Project: member.Project(c.Redactor), Folder: member.Folder, Branch: cmp.Or(member.Branch, c.Writer.Branch),
		Title:      cmp.Or(j.App.Name(member.ID), member.Title),
		LastActive: cmp.Or(member.Moved(), file.Clock, file.Touched), Activity: c.Activity(member), Partial: member.Partial,
		Wait: c.Wait(member), Terminal: c.Terminal(member), Limit: c.Limit(member),
		Health: finding.Health{
			Score: health.Score, Status: health.Status(), Risks: health.Risks, ContextFill: health.Fill,
			ShouldCheckpoint: member == c.Root && !c.CheckpointReason().IsZero(), Work: finding.Work(member.Work.Counts),
		},
		Tokens: member.Tokens, Below: member.Below(), Resumes: c.Resumes(member),
		Requests: member.Requests, Started: member.Started, Obstacles: c.Obstacles(member), Command: command, Source: f.sources[member.Summary].Key(),
	}
}

// addParts gives a session its first title, and the tokens and work of its earlier files. What was taken back counts
// too, since it was paid for.
func addParts(s *finding.Session, earlier []*session.Summary) {
	for _, part := range slices.Backward(earlier) {
		s.Title = cmp.Or(part.Title, s.Title)
		s.Requests.First = cmp.Or(part.Requests.First, s.Requests.First)
		s.Tokens.Add(part.Tokens)
		s.Health.Work = finding.Work(session.Counts(s.Health.Work).Plus(part.Work.Counts))
	}
}

// PatternSources returns, in order, the keys of the sources that [Judge.Patterns] may name.
func (j *Judge) PatternSources() []string {
	return slices.Compact(slices.Sorted(maps.Values(j.involved)))
}

// Patterns returns the findings that rest on several families. Call it once all families are judged.
func (j *Judge) Patterns() (conditions []finding.Condition) {
	for _, part := range j.patterns.Parts() {
		conditions = append(conditions, finding.Condition{Finding: part.Finding, Basis: []string{j.involved[part.Root]}})
	}
	return conditions
}
