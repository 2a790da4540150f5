package source

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Reading says how the look at one source went.
type Reading struct {
	Path redact.Text `json:"path"`
	// Rotated is the newest of a log's rotated or compressed files, if there is no file at Path itself. The key is absent otherwise.
	Rotated redact.Text `json:"rotated,omitzero"`
	Format  string      `json:"format"`
	// BytesRead is the new content taken in during this cycle.
	BytesRead int64  `json:"bytes_read"`
	Skipped   []Skip `json:"skipped"`
	// Notes say what was assumed in reading it, such as that levels were inferred. The key is absent if nothing was.
	Notes []redact.Text `json:"notes,omitempty"`
	// Error is why the source could not be read, or empty.
	Error redact.Text `json:"error"`
	// Unread is set if Skipped holds something that was asked for. It is not saved.
	Unread *Unread `json:"-"`
}

// Name returns the path by which a person knows the source.
func (r Reading) Name() redact.Text { return cmp.Or(r.Rotated, r.Path) }

// IsConfigured reports whether the source is a command or a probe, either of which may reach another machine.
func (r Reading) IsConfigured() bool {
	_, ok := ConfiguredName(r.Path.String())
	return ok
}

// SortReadings puts readings in the order of their paths.
func SortReadings(readings []Reading) {
	slices.SortStableFunc(readings, func(a, b Reading) int { return strings.Compare(a.Path.String(), b.Path.String()) })
}

// Skip counts content that was left out for one reason.
type Skip = tail.Skip

// The reasons for a skip that bear on [Pass.Unread].
var (
	Backlog        = redact.Const("not reached before the cycle's deadline; the next cycle goes on from there (cycle_timeout)")
	Crowded        = redact.Const("over 64 calls or 64 sub-agents ran at once in a session; all are counted, but only the newest are watched for faults")
	OldSessions    = redact.Const("sessions in a database that have not changed in the last 7 days; --all reads them")
	UnfinishedLine = redact.Const("the last line has no line end yet; it counts once it has one, or after 10 minutes")
	SpreadRecords  = redact.Const("JSON in a list or over several lines is not read as records; " +
		"put one on each line, with `jq -c '.[]'` for a list or else `jq -c .`")
)

// SkipsShownFor is how long content that was left out stays in reports.
const SkipsShownFor = 7 * 24 * time.Hour

// DatedSkip is a skip that is saved, with the time at which it last grew.
type DatedSkip struct {
	Skip
	At time.Time `json:"at"`
}

// RecentSkips returns the saved skips that reports still show.
func (s *Summary) RecentSkips(now time.Time) []DatedSkip {
	return slices.DeleteFunc(slices.Clone(s.Skipped), func(skip DatedSkip) bool { return now.Sub(skip.At) > SkipsShownFor })
}

// Recurring returns the skips that every read reports again, and which therefore are not saved.
func Recurring(skips []Skip) []Skip {
	return slices.DeleteFunc(slices.Clone(skips), func(skip Skip) bool { return !skip.Recurs() })
}

// AddSkips returns the saved skips with this cycle's added, but for the recurring ones.
func AddSkips(earlier []DatedSkip, added []Skip, now time.Time) []DatedSkip {
	all := slices.Clone(earlier)
	for _, skip := range added {
		if skip.Recurs() {
			continue
		}
		i := slices.IndexFunc(all, func(other DatedSkip) bool { return other.Reason == skip.Reason })
		if i < 0 {
			all = append(all, DatedSkip{Skip: skip, At: now})
			continue
		}
		all[i].Bytes += skip.Bytes
		all[i].At = now
	}
	return all
}

// Unread is content that the user asked for and that was not read, so that a lack of findings proves nothing.
type Unread struct {
	Reason redact.Text
	// Earlier says that it was an earlier cycle that left it out.
	Earlier bool
}

// Unread returns the first of the pass's skips that leaves a gate in doubt, or nil. This cycle's come first.
func (p *Pass) Unread() *Unread {
	var earlier *Unread
	for _, skip := range p.Reading.Skipped {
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
func (p *Pass) leavesDoubt(skip Skip) bool {
	asked := p.IsConfigured() || p.File != nil && p.File.Asked
	switch {
	case skip.Reason == Backlog:
		return true
	case !asked, skip.Reason == Crowded:
		return false
	case skip.Reason == UnfinishedLine:
		return false // a gate reads it if it shows a fault
	case skip.NoLog():
		return p.IsConfigured() || p.File.Named || p.Key() == Stdin
	}
	return skip.Bytes > 0 || skip.Reason == OldSessions || skip.Reason == SpreadRecords
}

func (p *Pass) skippedEarlier(skip Skip) bool {
	if skip.Reason == p.Cursor.SkippedHead().Reason {
		return !p.SkippedHead
	}
	return slices.ContainsFunc(p.Summary.Skipped, func(s DatedSkip) bool { return s.Skip == skip && s.At.Before(p.Config.Now) })
}
