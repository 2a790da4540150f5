package logs

import "github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"

// MayFallSilent reports whether the log has been so steady that, with no new line, time alone would raise a condition.
func (s *State) MayFallSilent() bool { return s.Rates.allowedSilence() > 0 }

// Shrink drops all that only the reading of further lines needs. The state can still be judged, but not saved.
func (s *State) Shrink() {
	*s = State{Parser: record.Parser{Spread: s.Parser.Spread}, Rates: s.Rates, Clock: s.Clock, Notes: s.Notes}
}
