package sleep

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
)

const (
	// minJump is how far the date must have moved, beyond what the time since boot accounts for, to be doubted.
	minJump = 24 * time.Hour
	// probation is how long a new date must hold before it is believed.
	probation = 24 * time.Hour
	// likeGap is how many times longer than the last a gap may be, and still pass for a machine that is seldom on.
	likeGap = 4
)

// Doubt is a date that may be wrong: the clock was set, or the machine was off for long, and the two look alike. The
// zero Doubt is none.
type Doubt struct {
	Until time.Time `json:"until"`
	// Jump is negative if the date went back.
	Jump time.Duration `json:"jump"`
}

// doubt returns the doubt as of now. A jump that undoes the doubted one ends it. So does a second gap forward, or a
// machine that is on once a week would never be believed, unless that gap is out of all proportion to the first.
func (r Record) doubt(now Clocks) Doubt {
	if r.Last.Wall.IsZero() {
		return Doubt{}
	}
	switch jump := r.jump(now); {
	case r.Doubt.undoneBy(jump):
	case jump <= -minJump, jump >= minJump && jump/likeGap > r.Doubt.Jump:
		return Doubt{Until: now.Wall.Add(probation), Jump: jump}
	case now.Wall.Before(r.Doubt.Until):
		return r.Doubt
	}
	return Doubt{}
}

// jump is how far the date has moved since the last look, beyond what the time since boot accounts for.
func (r Record) jump(now Clocks) time.Duration {
	up := now.Up
	if up >= r.Last.Up {
		up -= r.Last.Up
	}
	return now.Wall.Add(-up).Sub(r.Last.Wall)
}

func (d Doubt) undoneBy(jump time.Duration) bool {
	return jump.Abs() >= minJump && (jump+d.Jump).Abs() < minJump
}

// Misdated returns the dates that have proved wrong, given that the doubt ends now: those of a clock that was behind
// and has been put right, or else all of the future.
func (r Record) Misdated(now Clocks) diagnostics.Span {
	if r.Doubt.Jump < 0 && r.Doubt.undoneBy(r.jump(now)) {
		// A cycle takes its time just before it looks at the clocks.
		return diagnostics.Span{From: r.Doubt.Until.Add(-probation - time.Minute), To: r.Doubt.Until}
	}
	return diagnostics.Span{From: now.Wall, To: now.Wall.AddDate(10_000, 0, 0)}
}
