package logs

import (
	"cmp"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

const (
	// window is the span over which a rate is measured.
	window = 10 * time.Minute
	// keptHours is a week and a day, so that a weekly job meets its own last run.
	keptHours = 8 * 24
	// minHours of the log's own past make a baseline.
	minHours = 3
	// surge is how many times the baseline a rate must be.
	surge = 10
)

// rates counts lines by the log's own timestamps, so a backlog or a sleeping machine changes no rate.
type rates struct {
	// First is when the file had last changed at first sight, and Grown says that it has changed since. Until it has,
	// its lines only make the baseline.
	First  time.Time `json:"first"`
	Grown  bool      `json:"grown,omitempty"`
	Window span      `json:"window,omitzero"`
	Hours  []hour    `json:"hours,omitempty"`
	// Newest is the latest time in the log.
	Newest time.Time `json:"newest,omitzero"`
	// Last is the last line, dated by when the file changed, which no time zone can shift. It has its text only in a
	// log that must keep talking.
	Last  finding.Evidence `json:"last,omitzero"`
	Spike episode          `json:"spike,omitzero"`
	Flood episode          `json:"flood,omitzero"`
}

// span is the window being filled.
type span struct {
	Start  time.Time `json:"start"`
	Lines  int64     `json:"lines"`
	Errors int64     `json:"errors,omitempty"`
	Bytes  int64     `json:"bytes"`
	// Gap is the longest pause between lines that ended in it.
	Gap time.Duration `json:"gap,omitempty"`
	// Watched says that a line of it came after the first sight.
	Watched bool `json:"watched,omitempty"`
	// Error and Bulk are the lines at which it became large enough for a spike and for a flood.
	Error *finding.Evidence `json:"error,omitempty"`
	Bulk  *finding.Evidence `json:"bulk,omitempty"`
}

// hour sums an hour in which the log had lines. The names are short because there are many.
type hour struct {
	// Number counts hours since 1970.
	Number int64 `json:"n"`
	Lines  int64 `json:"l"`
	Errors int64 `json:"e,omitempty"`
	// PeakErrors and PeakBytes are of its busiest windows, and Gap is its longest pause, in seconds.
	PeakErrors int64 `json:"pe,omitempty"`
	PeakBytes  int64 `json:"pb"`
	Gap        int64 `json:"g,omitempty"`
}

// episode is a run of windows above a baseline. It counts once, and the baseline stays as it was when it began.
type episode struct {
	Start time.Time `json:"start"`
	// Latest is the start of its newest window.
	Latest time.Time `json:"latest"`
	Usual  int64     `json:"usual"`
	Peak   int64     `json:"peak"`
}

func (s *rates) begin(env *fold.Env) {
	s.First = cmp.Or(s.First, env.Modified)
	s.Grown = s.Grown || !env.Modified.Equal(s.First)
}

func (s *rates) count(r *Reader, line *tail.Line, failed bool) {
	at, w := r.Clock, &s.Window
	// A line that is a little late belongs to the current window. An hour back is a clock that was set.
	if since := between(w.Start, at); since >= window || since <= -time.Hour {
		s.judgeWindow(r)
		s.closeWindow()
		*w = span{Start: at.Truncate(window)}
	}
	if pause := between(s.Newest, at); pause > 0 {
		if pause > w.Gap && !s.Newest.IsZero() {
			w.Gap = pause
		}
		s.Newest = at
	}
	w.Lines, w.Bytes, w.Watched = w.Lines+1, w.Bytes+int64(len(line.Text))+1, s.Grown
	if failed {
		if w.Errors++; w.Errors == minSpike {
			w.Error = new(r.env.Quote(*line, at))
		}
	}
	if w.Bulk == nil && w.Bytes >= minFlood {
		w.Bulk = new(r.env.Quote(*line, at))
	}
}

// between is to.Sub(from), without the costly check for overflow where there can be none. Every line needs two.
func between(from, to time.Time) time.Duration {
	if seconds := to.Unix() - from.Unix(); seconds == int64(int32(seconds)) {
		return time.Duration(seconds)*time.Second + time.Duration(to.Nanosecond()-from.Nanosecond())
	}
	return to.Sub(from)
}

func (s *rates) closeWindow() {
	w := s.Window
	if w.Lines == 0 {
		return
	}
	number := hourNumber(w.Start)
	s.Hours = slices.DeleteFunc(s.Hours, func(h hour) bool { return h.Number > number || h.Number <= number-keptHours })
	if len(s.Hours) == 0 || s.Hours[len(s.Hours)-1].Number != number {
		s.Hours = append(s.Hours, hour{Number: number})
	}
	h := &s.Hours[len(s.Hours)-1]
	h.Lines, h.Errors = h.Lines+w.Lines, h.Errors+w.Errors
	h.PeakErrors, h.PeakBytes, h.Gap = max(h.PeakErrors, w.Errors), max(h.PeakBytes, w.Bytes), max(h.Gap, int64(w.Gap.Seconds()))
}

func hourNumber(at time.Time) int64 { return at.Unix() / 3600 }

// judgeWindow may be called again as the window fills.
func (s *rates) judgeWindow(r *Reader) {
	if s.Window.Watched {
		s.spike(r)
		s.flood(r)
	}
}

// past returns the hours before the current window's. The one just before is left out, as a surge may have begun in it.
func (s *rates) past() []hour {
	end, _ := slices.BinarySearchFunc(s.Hours, hourNumber(s.Window.Start)-1, func(h hour, number int64) int { return int(h.Number - number) })
	return s.Hours[:end]
}

// usual returns the baseline: the peak that nine hours in ten stay under, or the peak around this time on an earlier
// day, whichever is more. So neither the working day nor a nightly job is a surge.
func (s *rates) usual(peak func(hour) int64) int64 {
	now, daily := hourNumber(s.Window.Start), int64(0)
	var peaks []int64
	for _, h := range s.past() {
		if peaks = append(peaks, peak(h)); now-h.Number >= 23 && (now-h.Number+1)%24 <= 2 {
			daily = max(daily, peak(h))
		}
	}
	if len(peaks) == 0 {
		return 0
	}
	slices.Sort(peaks)
	return max(peaks[(len(peaks)-1)*9/10], daily)
}

// continues reports whether a window that starts then is part of the episode, if it is high too. One quiet window may
// lie between.
func (e *episode) continues(start time.Time) bool {
	return !e.Start.IsZero() && start.Sub(e.Latest) <= 2*window
}

// finding returns the episode as one occurrence.
func (e *episode) finding(r *Reader, kind finding.Kind, evidence *finding.Evidence) (key string, f finding.Finding) {
	return e.Start.Format(time.RFC3339) + evidence.Path.String(), finding.Finding{
		ID: finding.ID(kind, r.options.Name.String()), Kind: kind, Severity: finding.Warning, Count: 1,
		FirstSeen: e.Start, LastSeen: r.Rates.Newest, Evidence: []finding.Evidence{*evidence},
	}
}
