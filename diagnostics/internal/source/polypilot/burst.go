package polypilot

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
)

// burstQuotes is how many of a burst's waiting events keep their line.
const burstQuotes = 2

// burst holds the newest events of a sort that matters only when several come close together.
type burst []mark

type mark struct {
	At      time.Time        `json:"at"`
	Counted bool             `json:"counted,omitempty"`
	Session []string         `json:"session,omitempty"`
	Quote   finding.Evidence `json:"quote,omitzero"`
}

// add notes one occurrence. If that makes at least threshold within the window, it returns true, and the occurrence
// widened by those before it that have not been counted.
func (b *burst) add(f finding.Finding, threshold int, window time.Duration) (finding.Finding, bool) {
	marks := slices.DeleteFunc(*b, func(m mark) bool { return f.LastSeen.Sub(m.At).Abs() > window })
	own := mark{At: f.LastSeen, Counted: len(marks)+1 >= threshold}
	if own.Counted {
		f = widen(f, marks)
	} else {
		own.Session, own.Quote = f.Sessions, f.Evidence[0]
	}
	*b = bounded.Append(marks, own, threshold-1)
	for i := range (*b)[:max(len(*b)-burstQuotes, 0)] {
		(*b)[i].Quote = finding.Evidence{}
	}
	return f, own.Counted
}

// widen adds the waiting marks to an occurrence, and notes that they are counted.
func widen(f finding.Finding, marks []mark) finding.Finding {
	var whole finding.Finding
	for i, m := range marks {
		if m.Counted {
			continue
		}
		earlier := f
		earlier.FirstSeen, earlier.LastSeen, earlier.Sessions, earlier.Evidence = m.At, m.At, m.Session, nil
		if !m.Quote.Text.IsZero() {
			earlier.Evidence = []finding.Evidence{m.Quote}
		}
		whole.Merge(earlier)
		marks[i] = mark{At: m.At, Counted: true}
	}
	whole.Merge(f)
	return whole
}
