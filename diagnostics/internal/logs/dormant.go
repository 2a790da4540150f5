package logs

// MayFallSilent reports whether the log has been so steady that, with no new line, time alone would raise a condition.
func (s *State) MayFallSilent() bool { return s.Rates.allowedSilence() > 0 }
