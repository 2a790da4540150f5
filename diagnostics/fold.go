package diagnostics

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Fold reads what is new in every source, and returns how that went. It hands batches to commit, from one goroutine,
// and each call is to be one transaction. When ctx ends it commits what it has, and counts the rest as skipped: the next
// cycle goes on from there. It fails only if commit or the archive does.
func (s *Scan) Fold(ctx context.Context, commit func([]Batch) error) ([]Reading, error) {
	all := append([]Reading{}, s.passedOver...)
	sources, neighbours := s.ordered(), s.neighbours()
	progress := s.newMeter(sources)
	defer progress.close()
	for first := true; first || len(sources) > 0; first = false {
		r := &round{Scan: s, neighbours: neighbours, progress: progress}
		readings, err := r.run(ctx, sources, commit)
		if all = append(all, readings...); err != nil {
			return all, err
		}
		if sources, err = s.wakeRelated(); err != nil {
			return all, err
		}
	}
	if err := s.noteLosses(all, commit); err != nil {
		return all, err
	}
	if err := s.holdHosted(); err != nil {
		return all, err
	}
	s.spreadPrivacy()
	slices.SortStableFunc(all, byPath)
	return all, nil
}

// pass is the reading of one source.
type pass struct {
	*Scan
	*source
	batches    *queue
	neighbours neighbours
	progress   *meter
	lease      *lease
	env        fold.Env
	reading    Reading
	// skippedHead says that this pass began in the middle of a file.
	skippedHead bool
}

// run returns nil for a source that there is nothing to say about.
func (p *pass) run(ctx context.Context) (reading *Reading) {
	if err := p.guarded(func() error { reading = p.attend(ctx); return nil }); err != nil {
		p.reading = p.failure(p.source, err)
		return &p.reading
	}
	return reading
}

// failure is the reading of a source of which nothing is known but an error.
func (s *Scan) failure(src *source, err error) Reading {
	r := s.settings.Redactor
	return Reading{Path: r.Text(src.key()), Format: src.summary.Format, Skipped: []Skip{}, Error: r.Text(err.Error())}
}

// guarded runs readers and rules. A panic costs this source alone, and only what has not been committed.
func (p *pass) guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			row := p.summary.Row
			err = errors.Join(fmt.Errorf("snagwatch failed on this file, which is a bug: %v", cause), p.restore(p.settings.Redactor))
			p.settled, p.summary.Row = false, row
		}
	}()
	return work()
}

func (p *pass) attend(ctx context.Context) *Reading {
	if p.policy.unread(p.path()) {
		p.forget(redact.Text{})
		return nil
	}
	if p.damage != nil && p.covered {
		return p.startOver()
	}
	if p.leftOut() || !p.covered || p.summary.Row != "" && p.found[p.path()] { // a database's pass reads its sessions
		return nil
	}
	r := p.settings.Redactor
	p.env = fold.Env{Redactor: r, Now: p.settings.Now, Modified: p.settings.Now.UTC()}
	p.reading = Reading{Path: r.Text(p.key()), Skipped: []Skip{}}
	err := p.read(ctx)
	if p.file == nil && p.command == nil && p.probe == nil && err == nil || !p.summary.ExcludedFolder.IsZero() {
		return nil
	}
	if err != nil {
		p.settled, p.reading.Error = false, r.Text(err.Error())
	}
	if p.reading.Format = p.summary.Format; p.summary.Log != nil {
		p.qualifyLog()
	}
	for _, skip := range p.summary.recentSkips(p.settings.Now) {
		p.reading.Skipped = append(p.reading.Skipped, skip.Skip)
	}
	p.reading.Unread = p.unread()
	return &p.reading
}

// startOver drops a source whose state is damaged. Its counts go with its cursor, so that nothing is counted twice.
func (p *pass) startOver() *Reading {
	r, damage := p.settings.Redactor, p.damage
	p.forget(redact.Text{})
	return &Reading{Path: r.Text(p.key()), Skipped: []Skip{}, Error: redact.Sprintf(
		"%s; what was recorded from it is dropped, and the next cycle reads it as a new source", r.Text(damage.Error()))}
}

func (p *pass) read(ctx context.Context) (err error) {
	if p.isConfigured() {
		return p.readConfigured(ctx)
	}
	if p.file == nil {
		return p.missing()
	}
	if info := p.file.Info; info != nil && info.ModTime().Before(p.settings.Now) {
		p.env.Modified = info.ModTime().UTC()
	}
	if format := snapshotFormat(p.key()); format != "" {
		err = p.readSnapshot(ctx, format)
	} else if format := p.databaseFormat(p.key()); format != nil {
		err = p.readDatabase(ctx, format)
	} else {
		err = p.readLines(ctx)
	}
	if errors.Is(err, fs.ErrNotExist) && !p.file.Named {
		p.file = nil
		return p.missing()
	}
	return err
}

// missing notes that a source has vanished. Agents delete old transcripts, so that is no error. A file that exists but
// was not found lies in a folder that could not be listed, which is reported on its own. So is a path that was asked
// for and is missing: its disk may only be unmounted, so what was read there is not taken for gone.
func (p *pass) missing() error {
	if !p.summary.Gone && p.underFailure(p.path()) || !tail.IsAbsent(p.path()) {
		return nil
	}
	return p.vanish()
}

func (s *Scan) underFailure(path string) bool {
	for !s.failed[path] && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	return s.failed[path]
}

func (p *pass) vanish() error {
	p.settled = true
	if p.summary.Gone || p.saved.Summary == nil {
		return nil
	}
	p.summary.Gone = true
	return p.commit()
}

// commit hands over the state with what has been learned since the last commit.
func (p *pass) commit() error {
	defer p.lease.hold()()
	changed, err := p.save()
	if occurrences := p.env.Take(); err == nil && (changed || len(occurrences) > 0) {
		for i := range occurrences {
			p.date(&occurrences[i].Finding)
		}
		p.batches.put(Batch{Saved: p.saved, Renames: p.env.TakeRenames(), Occurrences: occurrences})
	}
	return err
}

// date gives the file's own time to a finding whose lines were stamped by a clock that was never set.
func (p *pass) date(f *finding.Finding) {
	if f.LastSeen.Unix() <= 0 {
		f.LastSeen = p.env.Modified
	}
	if f.FirstSeen.Unix() <= 0 {
		f.FirstSeen = f.LastSeen
	}
}

// leftOut reports whether the source is a transcript of an excluded project, and forgets it if that is news.
func (p *pass) leftOut() bool {
	if folder := p.summary.ExcludedFolder; !folder.IsZero() {
		if p.policy.exclude.hasFolder(folder) {
			return true
		}
		p.summary = summary{Row: p.summary.Row}
	}
	if t := p.summary.Transcript; t != nil && p.policy.exclude.hasFolder(t.Main().Folder) {
		p.forget(t.Main().Folder)
		return true
	}
	return false
}

// forget drops all that is known of the source, but for the folder that excludes it, if one does.
func (p *pass) forget(folder redact.Text) {
	defer p.lease.hold()()
	*p.source = source{saved: Saved{Source: p.key()}, summary: summary{ExcludedFolder: folder, Row: p.summary.Row}}
	if !folder.IsZero() {
		_, _ = p.save() // one string cannot fail to encode
	}
	p.batches.put(Batch{Saved: p.saved, Forget: true})
}
