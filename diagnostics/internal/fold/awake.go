package fold

import "time"

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// Awake returns the time from since to now in which the machine was not asleep. Sleeps are in order of their start, and
// may overlap, since one sleep can have two witnesses.
func Awake(since, now time.Time, sleeps []Span) time.Duration {
	awake := now.Sub(since)
	for _, sleep := range sleeps {
		since = Later(since, sleep.From)
		if sleep.To.After(now) {
			sleep.To = now
		}
		if sleep.To.After(since) {
			awake, since = awake-sleep.To.Sub(since), sleep.To
		}
	}
	return awake
}

// Later returns the later of two times, or a if they are equal.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
