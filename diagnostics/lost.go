package diagnostics

// source.lost: a source that was being read is gone, or gives an error, in two cycles running. Key: its path; the
// user's folder or glob, if nothing is left there; or the agent, for transcripts.
//
// Look-alikes: a transcript that its agent deleted, a log that was rotated and not made anew, files with dates or numbers
// in their names or long unchanged that are cleaned out of a folder, and a source that the config no longer names.

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// lostAfter is how many cycles running must miss a source. One may meet a rotation or a restart.
const lostAfter = 2

var (
	causeGone  = redact.Const("the file is gone, and no rotated copy of it was found")
	causeEmpty = redact.Const("none of its files is there any more")
)

// numbered matches a date, a count or an id in a path, and not the digit in a name such as apache2.
var numbered = lazy.MustCompile(`\d\d|(?:^|[^A-Za-z])\d`)

// loss is what is saved about a source while it is gone or unreadable.
type loss struct {
	Since time.Time `json:"since"`
	// Cycles stops at lostAfter. It is 0 for a log that has just vanished, until all sources have been read.
	Cycles int `json:"cycles"`
	// Subject is what the finding is about: the source, or what it shares its fate with.
	Subject redact.Text `json:"subject"`
	Cause   redact.Text `json:"cause"`
	// Configured says that a cycle over the config's sources saw it, and not only one over paths of its own.
	Configured bool `json:"configured,omitempty"`
}

// isLog reports whether the source is an ordinary file of lines, or a file that has had none yet.
func (s *source) isLog() bool {
	return !s.isConfigured() && (s.summary.Log != nil || s.summary.Format == "" && s.cursor.Seen && agentAt(s.key()) == nil)
}

// lookForMissing has the logs that were not found opened all the same, since their last lines may be in a rotated file.
func (s *Scan) lookForMissing() {
	for key, src := range s.sources {
		if s.rotated[key] && src.file == nil {
			src.settled = true // it is now read as another log's rotated file
			continue
		}
		missing := src.covered && src.file == nil && !src.summary.Gone && src.isLog()
		if missing && s.asked.Cover(key) != "" && !s.underFailure(key) && tail.IsAbsent(key) {
			src.file = &tail.Source{Path: key, Asked: true}
		}
	}
}

// whenMissing deals with the error of opening a log. It returns nil for a named one that awaits its new file.
func (p *pass) whenMissing(err error) error {
	switch rotated := errors.Is(err, tail.ErrRotated); {
	case rotated && p.file.Named:
		p.settled = true
		return nil
	case errors.Is(err, fs.ErrNotExist) && !rotated && !p.file.Named && p.file.Asked && p.isLog() && p.summary.Lost == nil:
		p.summary.Lost = &loss{Since: p.settings.Now} // saved with the news that it is gone
	}
	return err
}

// noteLosses brings each source's loss up to date, once all have been read.
func (s *Scan) noteLosses(readings []Reading, commit func([]Batch) error) error {
	errs := map[redact.Text]redact.Text{}
	for _, reading := range readings {
		if !reading.Error.IsZero() {
			errs[reading.Path] = reading.Error
		}
	}
	var batches []Batch
	for _, src := range s.sources {
		if src.saved.Summary == nil && !src.shelved || src.summary.Row != "" || src.key() == stdin {
			continue
		}
		var next *loss
		switch was := src.summary.Lost; {
		case src.covered:
			next = s.lossOf(src, errs)
		case was != nil && was.Configured && s.settings.Complete:
			src.dropped = true
		default:
			continue
		}
		if next == nil && src.summary.Lost == nil {
			continue
		}
		changed, err := s.saveLoss(src, next)
		if err != nil {
			return err
		}
		if changed {
			batches = append(batches, Batch{Saved: src.saved})
		}
	}
	if len(batches) == 0 {
		return nil
	}
	return commit(batches)
}

// lossOf returns the subject and cause of a covered source's loss in this cycle, or nil. Errs is by redacted path.
func (s *Scan) lossOf(src *source, errs map[redact.Text]redact.Text) *loss {
	vanished := src.summary.Gone && src.summary.Lost != nil || src.cursor.Deleted() && !src.summary.Gone
	if src.settled && !vanished {
		return nil
	}
	r := s.settings.Redactor
	subject, cause := s.errorAbove(src.key(), errs)
	switch {
	case cause.IsZero() && vanished && src.isLog():
		return s.lossOfVanished(src)
	case cause.IsZero():
		return nil
	case src.isConfigured() || src.isLog():
	case tail.IsAbsent(src.key()): // agents delete their own files
		return nil
	case formatNamed(src.summary.Format) != nil:
		subject = redact.Sprintf("a %s transcript", r.Text(src.summary.Format))
	}
	return &loss{Subject: subject, Cause: cause}
}

// errorAbove returns this cycle's error at a path or at the nearest folder above it, and that path.
func (s *Scan) errorAbove(path string, errs map[redact.Text]redact.Text) (at, cause redact.Text) {
	for len(errs) > 0 {
		at = s.settings.Redactor.Text(path)
		if cause = errs[at]; !cause.IsZero() || filepath.Dir(path) == path {
			break
		}
		path = filepath.Dir(path)
	}
	return at, cause
}

// lossOfVanished returns nil for a log that was only cleaned out of its folder.
func (s *Scan) lossOfVanished(src *source) *loss {
	r, since := s.settings.Redactor, s.settings.Now
	if src.summary.Lost != nil {
		since = src.summary.Lost.Since
	}
	pattern := s.asked.Cover(src.key())
	modified := src.cursor.Modified()
	if modified.IsZero() && src.summary.Log != nil {
		modified = src.summary.Log.Clock
	}
	active := since.Sub(modified) <= tail.FirstSightAge
	switch {
	case pattern == "":
		return nil
	case s.asked.IsEmpty(pattern) && (active || tail.IsAbsent(tail.Base(pattern))):
		return &loss{Subject: r.Text(pattern), Cause: causeEmpty}
	case active && hasLastingName(src, strings.TrimPrefix(src.key(), tail.Base(pattern))):
		return &loss{Subject: r.Text(src.key()), Cause: causeGone}
	}
	return nil
}

// hasLastingName reports whether a file looks like a log that is meant to stay: there is no date, count or id in its
// path below the watched folder, and it has dated lines or is named as a log.
func hasLastingName(src *source, path string) bool {
	if numbered.MatchString(path) {
		return false
	}
	named := matchesAny([]string{"*log", "*.{out,err}"}, filepath.Base(path))
	return named || src.summary.Log != nil && !src.summary.Log.Clock.IsZero()
}

// saveLoss puts a loss, or none, into the state that was last saved. What a failed read left in memory stays unsaved.
func (s *Scan) saveLoss(src *source, next *loss) (changed bool, err error) {
	if err := s.unshelve(src); err != nil {
		return false, nil //nolint:nilerr // its reading already tells of that
	}
	stored := source{saved: src.saved}
	if err := stored.restore(s.settings.Redactor); err != nil {
		return false, err
	}
	if was := stored.summary.Lost; next != nil {
		next.Since, next.Cycles, next.Configured = s.settings.Now, 1, s.settings.Complete
		if was != nil {
			next.Since, next.Cycles = was.Since, min(was.Cycles+1, lostAfter)
			next.Configured = next.Configured || was.Configured
		}
	}
	stored.summary.Lost = next
	changed, err = stored.save()
	src.saved, src.summary.Lost = stored.saved, next
	return changed, err
}

// lost raises one condition for each subject, under a source that is not private if there is one. Unlike any other, it
// rests on a source that was not read.
func (j *judgement) lost(sources []*source) {
	chosen := map[redact.Text]*source{}
	for _, src := range sources {
		if src.dropped {
			j.Settled[src.key()] = true // so that its conditions end
		}
		l := src.summary.Lost
		if l == nil || l.Cycles < lostAfter || !src.covered {
			continue
		}
		if other := chosen[l.Subject]; other == nil || j.Private[other.key()] && !j.Private[src.key()] {
			chosen[l.Subject] = src
		}
	}
	for _, src := range chosen {
		j.Conditions = append(j.Conditions, finding.Condition{Finding: src.summary.Lost.finding(j.settings.Redactor, src), Basis: []string{src.key()}})
	}
}

func (l *loss) finding(r *redact.Redactor, src *source) finding.Finding {
	remedy := redact.Const("Check that it is still there, mounted and readable. If it is gone for good, take it out of the config, or exclude it.")
	if src.isConfigured() {
		remedy = redact.Const("Run snagwatch doctor to try it. If it is no longer needed, take it out of the config.")
	}
	name := l.Subject
	if name == r.Text(src.key()) {
		name = r.Text(filepath.Base(src.key())) // the evidence has its path
	}
	return finding.Finding{
		ID: finding.ID(finding.SourceLost, l.Subject.String()), Kind: finding.SourceLost, Severity: finding.Warning, Count: 1,
		Title: redact.Sprintf("%s can no longer be read", name), Remedy: remedy, FirstSeen: l.Since, LastSeen: l.Since,
		Evidence: []finding.Evidence{{Path: r.Text(src.key()), Time: l.Since, Text: l.Cause}},
	}
}
