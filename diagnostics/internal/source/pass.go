package source

import (
	"errors"
	"fmt"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A batch ends after this many bytes or distinct findings, which bounds both memory and what a kill can undo.
const (
	batchBytes    = 128 << 20
	batchFindings = 1000
)

// Store keeps what passes commit.
type Store interface {
	// Commit saves a source's state, together with what was learned since its last commit.
	Commit(src *Source, renames []finding.Rename, occurrences []finding.Occurrence) error
	// Rollback returns a source to the state of its last commit.
	Rollback(src *Source) error
	// Forget drops all that is known of a source, but for the project that excludes it, if one does.
	Forget(src *Source, project redact.Text)
}

// Observer is shown each step of a transcript as it is read.
type Observer = func(sessionID string, step *session.Step, change session.Change)

// Sink takes in the lines of one source.
type Sink interface {
	// Line must not keep the line.
	Line(env *fold.Env, line *tail.Line)
	// Flush makes the state ready to be saved. More lines may follow.
	Flush(env *fold.Env) error
}

// Pass is the reading of one source in one cycle.
type Pass struct {
	*Source
	Config *Config
	Store  Store
	// Observe may be nil.
	Observe Observer

	// Env gathers what is found, until the next commit.
	Env     fold.Env
	Reading Reading
	// SkippedHead says that this pass began in the middle of a file.
	SkippedHead bool
}

// Begin sets up Env and Reading for a [Reader].
func (p *Pass) Begin() {
	c := p.Config
	p.Env = fold.Env{Redactor: c.Redactor, Now: c.Now, Modified: c.Now.UTC()}
	p.Reading = Reading{Path: c.Redactor.Text(p.Key()), Skipped: []Skip{}}
	if f := p.File; f != nil && f.Info == nil && len(f.Older) > 0 {
		p.Reading.Rotated = c.Redactor.Text(f.Older[len(f.Older)-1])
	}
}

// For returns a pass over a source that lies inside this one.
func (p *Pass) For(inner *Source) *Pass {
	return &Pass{Source: inner, Config: p.Config, Store: p.Store, Observe: p.Observe, Env: p.Env}
}

// Skip reports content as left out, in this cycle alone.
func (p *Pass) Skip(bytes int64, reason redact.Text) {
	p.Reading.Skipped = append(p.Reading.Skipped, Skip{Bytes: bytes, Reason: reason})
}

// BatchIsFull reports whether it is time to commit, when so many bytes have been read since the last commit.
func (p *Pass) BatchIsFull(bytes int64) bool {
	return bytes >= batchBytes || p.Env.Len() >= batchFindings
}

// Commit saves the state with what has been learned since the last commit. A finding whose lines were stamped by a
// clock that was never set gets the file's own time.
func (p *Pass) Commit() error {
	occurrences := p.Env.Take()
	for i := range occurrences {
		f := &occurrences[i].Finding
		if f.LastSeen.Unix() <= 0 {
			f.LastSeen = p.Env.Modified
		}
		if f.FirstSeen.Unix() <= 0 {
			f.FirstSeen = f.LastSeen
		}
	}
	return p.Store.Commit(p.Source, p.Env.TakeRenames(), occurrences)
}

// MarkGone settles a source that no longer exists.
func (p *Pass) MarkGone() error {
	p.Settled = true
	if p.Summary.Gone || p.Saved.Summary == nil {
		return nil
	}
	p.Summary.Gone = true
	return p.Commit()
}

// Excluded reports whether the source belongs to an excluded project, and forgets the source when it first learns so.
func (p *Pass) Excluded() bool {
	exclude := &p.Config.Policy.Exclude
	if project := p.Summary.ExcludedFolder; !project.IsZero() {
		if exclude.HasFolder(project) {
			return true
		}
		p.Summary = Summary{Row: p.Summary.Row}
	}
	project := p.Project()
	if !exclude.HasFolder(project) {
		return false
	}
	p.Store.Forget(p.Source, project)
	return true
}

// Guard runs work, and turns a panic into an error. That costs this source alone, and only what is not yet committed.
func (p *Pass) Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			row := p.Summary.Row
			bug := fmt.Errorf("snagwatch failed on this file, which is a bug: %v", cause)
			err = errors.Join(bug, p.Store.Rollback(p.Source))
			p.Settled = false
			p.Summary.Row = row
		}
	}()
	return work()
}
