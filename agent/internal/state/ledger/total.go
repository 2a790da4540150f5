package ledger

import (
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// SourceID stands for a source's path.
type SourceID string

// IDOf returns the id of the source with this key.
func IDOf(source string) SourceID { return SourceID(finding.ID("source", source)) }

// IDsOf returns the ids of a set of sources. It is never nil.
func IDsOf(sources map[string]bool) map[SourceID]bool {
	ids := make(map[SourceID]bool, len(sources))
	for source, in := range sources {
		ids[IDOf(source)] = in
	}
	return ids
}

// State says how a source total bears on its finding.
type State string

// The states of a source total.
const (
	// Occurred is made of events, which are over when they have been quiet for long enough.
	Occurred State = "occurred"
	// Live is a condition that holds, and Ended is one that no longer does.
	Live  State = "live"
	Ended State = "ended"
	// Copied is made only of events that another source had first. It adds nothing to the count.
	Copied State = "copied"
)

// SourceTotal is all that one source has shown of one finding. A Count of 0 withdraws it.
type SourceTotal struct {
	Finding finding.Finding `json:"finding"`
	Source  SourceID        `json:"source"`
	State   State           `json:"state"`
	// Basis holds the other sources that a condition was judged from, and may quote.
	Basis []SourceID `json:"basis,omitempty"`
	// Host is set in a fleet. There Path names the source, since only its own host knows what its id stands for.
	Host string      `json:"-"`
	Path redact.Text `json:"path,omitzero"`
	// Absorbs holds the findings that have become a part of this one. Their counts are in the source totals of the same call.
	Absorbs []string `json:"-"`
}

// On returns the source total as one of this host.
func (s SourceTotal) On(host string) SourceTotal {
	s.Host, s.Finding.Evidence = host, slices.Clone(s.Finding.Evidence)
	for i := range s.Finding.Evidence {
		s.Finding.Evidence[i].Host = host
	}
	return s
}

// Merge adds up source totals of one finding, and reports whether they are all ended conditions. Beside anything current,
// an ended condition lends only its count and its start. A copy speaks only where its original is not among them.
func Merge(sourceTotals []SourceTotal) (merged finding.Finding, ended bool) {
	var past, copied finding.Finding
	for _, s := range sourceTotals {
		switch s.State {
		case Ended:
			past.Merge(s.Finding)
		case Copied:
			if s.Finding.Count > copied.Count {
				copied = s.Finding
			}
		default:
			merged.Merge(s.Finding)
		}
	}
	if merged.Count == 0 {
		merged = copied
	}
	if merged.Count == 0 {
		return past, true
	}
	merged.Count += past.Count
	if past.Count > 0 && past.FirstSeen.Before(merged.FirstSeen) {
		merged.FirstSeen = past.FirstSeen
	}
	return merged, false
}
