package logs

// log.spike: at least 20 error lines in 10 minutes, and ten times the log's own baseline. Key: the log's name.
//
// Look-alikes: a first sight, a backlog, a nightly job, and the morning's traffic. Until a whole day is known, that last
// one is told by the share of lines that are errors, which must have grown fivefold too.

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	minSpike    = 20
	shareFactor = 5
)

func (s *rates) spike(r *Reader) {
	w, e := s.Window, s.Spike
	if w.Errors < minSpike {
		return
	}
	if !e.continues(w.Start) {
		e = episode{Start: w.Start, Usual: s.usual(func(h hour) int64 { return h.PeakErrors })}
		if len(s.past()) < minHours || !s.unexplainedByTraffic() {
			return
		}
	}
	if w.Errors < surge*e.Usual {
		return
	}
	e.Latest, e.Peak = w.Start, max(e.Peak, w.Errors)
	key, f := e.finding(r, finding.LogSpike, w.Error)
	f.Title = redact.Sprintf("%s logged %d errors in 10 minutes; it usually peaks at %d", r.options.Name, e.Peak, e.Usual)
	f.Remedy = redact.Sprintf("Find out what changed around %s UTC: a deployment, a setting or something that it depends on. Its error findings say which errors.",
		r.env.Redactor.Text(e.Start.Format("Jan 2 15:04")))
	s.Spike = e
	r.env.Put(key, f)
}

func (s *rates) unexplainedByTraffic() bool {
	past := s.past()
	if hourNumber(s.Window.Start)-past[0].Number >= 24 {
		return true
	}
	// One more error than was seen, since a quiet night may have had too few lines to show any.
	lines, errors := int64(0), int64(1)
	for _, h := range past {
		lines, errors = lines+h.Lines, errors+h.Errors
	}
	usualShare, share := float64(errors)/float64(lines), float64(s.Window.Errors)/float64(s.Window.Lines)
	return share >= shareFactor*usualShare
}
