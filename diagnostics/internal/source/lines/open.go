package lines

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// open opens the source after its cursor. It answers tail's questions about the content, which need the kinds' readers.
func (r Reader) open(p *source.Pass) (*tail.Reader, error) {
	c := p.Config
	split := func(sample []byte) bool { return holdsLogRecords(p, sample) }
	if p.Key() == source.Stdin {
		return tail.StreamRecords(c.Stdin, source.Stdin, split), nil
	}
	options := tail.Options{
		Now:      c.Now,
		All:      c.All || p.Summary.Document,
		AnyAge:   p.File.Named && p.File.Asked || transcripts.OnlyLooksOld(p),
		Rewrites: transcripts.Of(p.Source) != nil || p.Summary.Format == "" && agents.At(p.Key()) != nil,
		Whole:    func(last []byte) bool { return isWhole(p, last) },
		Dated:    func(sample []byte) bool { return logfile.IsDated(p, sample) },
		Split:    split,
		Watched:  r.Watched,
		Excluded: func(path string) bool { return offLimits(p, path) },
		Known:    r.Neighbours.known,
		Related:  func(other string) bool { return r.Neighbours.mayTakeCursor(p, other) },
	}
	if p.Summary.Document {
		return tail.Open(*p.File, tail.Cursor{}, options)
	}
	return tail.Open(*p.File, p.Cursor, options)
}

// openFailed handles the error of opening a file. It returns nil for a named log that awaits its new file.
func openFailed(p *source.Pass, err error) error {
	rotated := errors.Is(err, tail.ErrRotated)
	if rotated && p.File.Named {
		p.Settled = true
		return nil
	}
	deleted := errors.Is(err, fs.ErrNotExist) && !rotated
	if deleted && !p.File.Named && p.File.Asked && logfile.Is(p.Source) && p.Summary.Lost == nil {
		p.Summary.Lost = &source.Loss{Since: p.Config.Now} // saved with the news that it is gone
	}
	return err
}

// isWhole reports whether a last line with no newline counts at once. A NUL ends only a transcript's: a log's writer
// may go on after one, and the second half of a secret could not be recognised.
func isWhole(p *source.Pass, last []byte) bool {
	isTranscript := mayBeTranscript(p)
	if p.Summary.Document || transcript.Whole(last) && (isTranscript || !slices.Contains(last, 0)) {
		return true
	}
	return p.Config.Gate && !isTranscript && logfile.ShowsFault(p, last)
}

// offLimits reports whether a path must not be read as a part of this source: it is excluded, or more private.
func offLimits(p *source.Pass, path string) bool {
	policy := &p.Config.Policy
	return policy.Ignores(path) || policy.Private.HasPath(path) && !policy.Private.HasPath(p.Key())
}

// Neighbours holds the logs as they were when the cycle began, so that one which was moved keeps its cursor.
type Neighbours struct {
	known *tail.Known
	// outside holds, for each log that the cycle does not cover, its folder and that of its link's target. They are
	// redacted, as targets are.
	outside map[string][]string
}

// NewNeighbours notes the cursors of the logs among the sources.
func NewNeighbours(sources source.Set, r *redact.Redactor) Neighbours {
	cursors, outside := map[string]tail.Cursor{}, map[string][]string{}
	for key, src := range sources {
		if !logfile.Is(src) && polypilot.Of(src).Log == nil {
			continue
		}
		cursors[key] = src.Cursor
		if src.Covered {
			continue
		}
		outside[key] = []string{filepath.Dir(r.Text(key).String())}
		if targets := src.Summary.Targets; len(targets) > 0 {
			outside[key] = append(outside[key], filepath.Dir(targets[len(targets)-1].String()))
		}
	}
	return Neighbours{tail.NewKnown(cursors), outside}
}

// mayTakeCursor reports whether the source may take over another's cursor. A report leaves out the findings of a log
// that the cycle does not cover, so such a log must at least be of the same folder, and a gate reads its lines again.
func (n Neighbours) mayTakeCursor(p *source.Pass, other string) bool {
	folders, outside := n.outside[other]
	return !outside || !p.Config.Gate && slices.Contains(folders, filepath.Dir(p.Reading.Path.String()))
}
