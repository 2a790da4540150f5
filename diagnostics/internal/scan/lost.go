package scan

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// source.lost: a source that was being read is gone, or gives an error, in two cycles running. Key: its path; the
// user's folder or glob, if nothing is left there; or the agent, for transcripts.
//
// Look-alikes: a transcript that its agent deleted, a log that was rotated and not made anew, files with dates or numbers
// in their names or long unchanged that are cleaned out of a folder, and a source that the config no longer names.

// lostAfter is how many cycles running must miss a source. One may meet a rotation or a restart.
const lostAfter = 2

var (
	causeGone  = redact.Const("the file is gone, and no rotated copy of it was found")
	causeEmpty = redact.Const("none of its files is there any more")
)

// numbered matches a date, a count or an id in a path, and not the digit in a name such as apache2.
var numbered = lazy.MustCompile(`\d\d|(?:^|[^A-Za-z])\d`)

// lookForMissing has the logs that were not found opened all the same, since their last lines may be in a rotated file.
func (s *Scan) lookForMissing() {
	for key, src := range s.sources {
		if s.rotated[key] && src.File == nil {
			src.Settled = true // it is now read as another log's rotated file
			continue
		}
		missing := src.Covered && src.File == nil && !src.Summary.Gone && logfile.Is(src)
		if missing && s.asked.Cover(key) != "" && !s.underFailure(key) && tail.IsAbsent(key) {
			src.File = &tail.Source{Path: key, Asked: true}
		}
	}
}

// noteLosses brings each source's loss up to date, once all have been read.
func (s *Scan) noteLosses(readings []source.Reading, commit func([]source.Batch) error) error {
	errs := map[redact.Text]redact.Text{}
	for _, reading := range readings {
		if !reading.Error.IsZero() {
			errs[reading.Path] = reading.Error
		}
	}
	var batches []source.Batch
	for _, src := range s.sources {
		if !src.IsSaved() || src.Summary.Row != "" || src.Key() == source.Stdin {
			continue
		}
		var next *source.Loss
		switch was := src.Summary.Lost; {
		case src.Covered:
			next = s.lossOf(src, errs)
		case was != nil && was.Configured && s.Config.Complete:
			src.Dropped = true
		default:
			continue
		}
		if next == nil && src.Summary.Lost == nil {
			continue
		}
		changed, err := s.saveLoss(src, next)
		if err != nil {
			return err
		}
		if changed {
			batches = append(batches, source.Batch{Saved: src.Saved})
		}
	}
	if len(batches) == 0 {
		return nil
	}
	return commit(batches)
}

// lossOf returns the subject and cause of a covered source's loss in this cycle, or nil. Errs is by redacted path.
func (s *Scan) lossOf(src *source.Source, errs map[redact.Text]redact.Text) *source.Loss {
	vanished := src.Summary.Gone && src.Summary.Lost != nil || src.Cursor.Deleted() && !src.Summary.Gone
	if src.Settled && !vanished {
		return nil
	}
	r := s.Config.Redactor
	subject, cause := s.errorAbove(src.Key(), errs)
	switch {
	case cause.IsZero() && vanished && logfile.Is(src):
		return s.lossOfVanished(src)
	case cause.IsZero():
		return nil
	case src.IsConfigured() || logfile.Is(src):
	case tail.IsAbsent(src.Key()): // agents delete their own files
		return nil
	case agents.Named(src.Summary.Format) != nil:
		subject = redact.Sprintf("a %s transcript", r.Text(src.Summary.Format))
	}
	return &source.Loss{Subject: subject, Cause: cause}
}

// errorAbove returns this cycle's error at a path or at the nearest folder above it, and that path.
func (s *Scan) errorAbove(path string, errs map[redact.Text]redact.Text) (at, cause redact.Text) {
	for len(errs) > 0 {
		at = s.Config.Redactor.Text(path)
		cause = errs[at]
		if !cause.IsZero() || filepath.Dir(path) == path {
			break
		}
		path = filepath.Dir(path)
	}
	return at, cause
}

// lossOfVanished returns nil for a log that was only cleaned out of its folder.
func (s *Scan) lossOfVanished(src *source.Source) *source.Loss {
	r, since := s.Config.Redactor, s.Config.Now
	if src.Summary.Lost != nil {
		since = src.Summary.Lost.Since
	}
	pattern := s.asked.Cover(src.Key())
	modified := src.Cursor.Modified()
	if modified.IsZero() && logfile.Of(src) != nil {
		modified = logfile.Of(src).Clock
	}
	active := since.Sub(modified) <= tail.FirstSightAge
	switch {
	case pattern == "":
		return nil
	case s.asked.IsEmpty(pattern) && (active || tail.IsAbsent(tail.Base(pattern))):
		return &source.Loss{Subject: r.Text(pattern), Cause: causeEmpty}
	case active && hasLastingName(src, strings.TrimPrefix(src.Key(), tail.Base(pattern))):
		return &source.Loss{Subject: r.Text(src.Key()), Cause: causeGone}
	}
	return nil
}

// hasLastingName reports whether a file looks like a log that is meant to stay: there is no date, count or id in its
// path below the watched folder, and it has dated lines or is named as a log.
func hasLastingName(src *source.Source, path string) bool {
	if numbered.MatchString(path) {
		return false
	}
	named := tail.MatchesAny([]string{"*log", "*.{out,err}"}, filepath.Base(path))
	return named || logfile.Of(src) != nil && !logfile.Of(src).Clock.IsZero()
}

// saveLoss puts a loss, or none, into the state that was last saved. What a failed read left in memory stays unsaved.
func (s *Scan) saveLoss(src *source.Source, next *source.Loss) (changed bool, err error) {
	if err := s.cache.Reload(src); err != nil {
		return false, nil //nolint:nilerr // its reading already tells of that
	}
	saved := &source.Source{Saved: src.Saved}
	if err := stored.Decode(saved, s.Config.Redactor); err != nil {
		return false, err
	}
	if next != nil {
		previous := cmp.Or(saved.Summary.Lost, &source.Loss{Since: s.Config.Now})
		next.Since = previous.Since
		next.Cycles = min(previous.Cycles+1, lostAfter)
		next.Configured = previous.Configured || s.Config.Complete
	}
	saved.Summary.Lost = next
	changed, err = stored.Encode(saved)
	src.Saved = saved.Saved
	src.Summary.Lost = next
	return changed, err
}

// judgeLosses raises one condition for each subject, under a source that is not private if there is one. Unlike any
// other, it rests on a source that was not read.
func (j *judgement) judgeLosses(sources []*source.Source) {
	chosen := map[redact.Text]*source.Source{}
	for _, src := range sources {
		if src.Dropped {
			j.Settled[src.Key()] = true // so that its conditions end
		}
		l := src.Summary.Lost
		if l == nil || l.Cycles < lostAfter || !src.Covered {
			continue
		}
		if other := chosen[l.Subject]; other == nil || j.Private[other.Key()] && !j.Private[src.Key()] {
			chosen[l.Subject] = src
		}
	}
	for _, src := range chosen {
		f := lossFinding(src.Summary.Lost, j.scan.Config.Redactor, src)
		j.Conditions = append(j.Conditions, finding.Condition{Finding: f, Basis: []string{src.Key()}})
	}
}

func lossFinding(l *source.Loss, r *redact.Redactor, src *source.Source) finding.Finding {
	remedy := redact.Const("Check that it is still there, mounted and readable. If it is gone for good, take it out of the config, or exclude it.")
	if src.IsConfigured() {
		remedy = redact.Const("Run snagwatch doctor to try it. If it is no longer needed, take it out of the config.")
	}
	name := l.Subject
	if name == r.Text(src.Key()) {
		name = r.Text(filepath.Base(src.Key())) // the evidence has its path
	}
	return finding.Finding{
		ID: finding.ID(finding.SourceLost, l.Subject.String()), Kind: finding.SourceLost, Severity: finding.Warning, Count: 1,
		Title: redact.Sprintf("%s can no longer be read", name), Remedy: remedy, FirstSeen: l.Since, LastSeen: l.Since,
		Evidence: []finding.Evidence{{Path: r.Text(src.Key()), Time: l.Since, Text: l.Cause}},
	}
}
