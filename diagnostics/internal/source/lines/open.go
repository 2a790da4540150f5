package lines

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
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
