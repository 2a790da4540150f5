package sleep

import "time"

const (
	// minJump is how far the date must have moved, beyond what the time since boot accounts for, to be doubted.
	minJump = 24 * time.Hour
	// probation is how long a new date must hold before it is believed.
	probation = 24 * time.Hour
)

// Doubt is a date that may be wrong: the clock was set, or the machine was off for long, and the two look alike. The
// zero Doubt is none.
type Doubt struct {
	Until time.Time `json:"until"`
	// Jump is negative if the date went back.
	Jump time.Duration `json:"jump"`
}

// doubt returns the doubt as of now. A second gap forward ends one instead of renewing it, or a machine that is on
// once a week would never be believed.
func (r Record) doubt(now Clocks) Doubt {
	if r.Last.Wall.IsZero() {
		return Doubt{}
	}
	up := now.Up
	if up >= r.Last.Up {
		up -= r.Last.Up
	}
	switch jump := now.Wall.Add(-up).Sub(r.Last.Wall); {
	case jump <= -minJump, jump >= minJump && r.Doubt.Jump <= 0:
		return Doubt{Until: now.Wall.Add(probation), Jump: jump}
	case now.Wall.Before(r.Doubt.Until):
		return r.Doubt
	}
	return Doubt{}
}
