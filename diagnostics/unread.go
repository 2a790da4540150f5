package diagnostics

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Unread is content that the user asked for and that was not read, so that no finding proves nothing.
type Unread struct {
	Reason redact.Text
	// Earlier says that it was an earlier cycle that passed over it.
	Earlier bool
}

// unread returns the first of the pass's skips that leaves a gate in doubt, or nil. This cycle's come first.
func (p *pass) unread() *Unread {
	var earlier *Unread
	for _, skip := range p.reading.Skipped {
		switch {
		case !p.leavesDoubt(skip):
		case p.skippedEarlier(skip):
			earlier = &Unread{Reason: skip.Reason, Earlier: true}
		default:
			return &Unread{Reason: skip.Reason}
		}
	}
	return earlier
}

// leavesDoubt reports whether a skip may hide a fault in what the user asked for. The agents' folders are not asked for,
// and are expected to hold much that is old.
func (p *pass) leavesDoubt(skip Skip) bool {
	asked := p.isConfigured() || p.file != nil && p.file.Asked
	switch {
	case skip.Reason == backlog:
		return true
	case !asked, skip.Reason == crowded:
		return false
	case skip.Reason == unfinishedLine:
		return false // a gate reads it if it shows a fault
	case tail.Skip(skip).NoLog():
		return p.isConfigured() || p.file.Named || p.key() == stdin
	}
	return skip.Bytes > 0 || skip.Reason == oldSession || skip.Reason == spreadRecords
}

func (p *pass) skippedEarlier(skip Skip) bool {
	if skip.Reason == p.cursor.SkippedHead().Reason {
		return !p.skippedHead
	}
	return slices.ContainsFunc(p.summary.Skipped, func(s datedSkip) bool { return s.Skip == skip && s.At.Before(p.settings.Now) })
}

// unreadIn is unread for a path that the user's paths take in and that gives no source. A glob in the config may be
// waiting for its first file, while one on the command line that matches nothing is likelier mistyped.
func (s *Scan) unreadIn(left tail.Left) *Unread {
	if left.Skip.NoMatch() && s.settings.Complete || left.Skip.NoLog() && !left.Named {
		return nil
	}
	return &Unread{Reason: left.Skip.Reason}
}
