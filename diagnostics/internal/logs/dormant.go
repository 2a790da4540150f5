package logs

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
)

// DormantAfter returns the instant after which, with no new line, the log has nothing for a cycle: its new warnings no
// longer await a review. It returns false if the log has been so steady that its silence would raise a condition.
func (s *State) DormantAfter() (after time.Time, ever bool) {
	for _, n := range s.Warnings.Novelties {
		after = fold.Later(after, n.Learned.Add(noveltyLife))
	}
	return after, s.Rates.allowedSilence() == 0
}

// Shrink drops all that only the reading of further lines needs. The state can still be judged, but not saved.
func (s *State) Shrink() {
	*s = State{
		Parser: record.Parser{Spread: s.Parser.Spread}, Warnings: Warnings{Novelties: s.Warnings.Novelties},
		Rates: s.Rates, Clock: s.Clock, Notes: s.Notes,
	}
}
