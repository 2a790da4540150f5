// Package sleep finds out for how long the machine has slept between two cycles, which may be different processes. It
// compares a clock that stops in suspend with one that does not, and both with the date, which may have been set.
package sleep

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
)

const (
	// maxSpans bounds the sleeps that are kept. The oldest makes room.
	maxSpans = 200
	// minSleep is well above the error of reading two clocks one after the other.
	minSleep = 5 * time.Second
)

// Clocks is one look at the machine's clocks. The zero Clocks means that they cannot be read.
type Clocks struct {
	Wall time.Time `json:"wall"`
	// Up is the time since boot, and Awake the part of it that was not spent asleep.
	Up    time.Duration `json:"up"`
	Awake time.Duration `json:"awake"`
}

// Read looks at the clocks now.
func Read() Clocks {
	up, awake, err := sinceBoot()
	if err != nil {
		return Clocks{}
	}
	return Clocks{Wall: time.Now().UTC(), Up: up, Awake: awake}
}

// Record is what is kept from cycle to cycle.
type Record struct {
	Last  Clocks             `json:"last"`
	Spans []diagnostics.Span `json:"spans"`
	Doubt Doubt              `json:"doubt,omitzero"`
}

// Advance adds the sleep since the last look. The clocks tell only its length, so it is taken to have just ended: that
// way it cannot be spent on the time before a session's last step.
func (r Record) Advance(now Clocks) Record {
	last, doubt := r.Last, r.doubt(now)
	switch {
	case now.Wall.IsZero():
		return r
	case last.Wall.IsZero():
		return Record{Last: now, Spans: r.Spans}
	case now.Up < last.Up || now.Wall.Add(-now.Up).After(last.Wall):
		last.Up, last.Awake = 0, 0 // it has booted since, and the time that it was off is no sleep
	}
	slept := min((now.Up-last.Up)-(now.Awake-last.Awake), now.Wall.Sub(last.Wall))
	if slept >= minSleep {
		r.Spans = append(slices.Clone(r.Spans[max(len(r.Spans)-maxSpans+1, 0):]), diagnostics.Span{From: now.Wall.Add(-slept), To: now.Wall})
	}
	return Record{Last: now, Spans: r.Spans, Doubt: doubt}
}
