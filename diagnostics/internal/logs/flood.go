package logs

// log.flood: at least 20 MB in 10 minutes, which is 3 GB a day, and ten times the log's own baseline. Until a whole day
// is known it takes 200 MB. Key: the log's name.
//
// Look-alikes: a first sight, a backlog, a log that is always this busy, and its daily peak.

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	megabyte = 1_000_000
	minFlood = 20 * megabyte
)

func (s *rates) flood(r *Reader) {
	w, e := s.Window, s.Flood
	if w.Bulk == nil {
		return
	}
	if !e.continues(w.Start) {
		e = episode{Start: w.Start, Usual: s.usual(func(h hour) int64 { return h.PeakBytes })}
		if past := s.past(); (len(past) == 0 || hourNumber(w.Start)-past[0].Number < 24) && w.Bytes < surge*minFlood {
			return
		}
	}
	if w.Bytes < surge*e.Usual {
		return
	}
	e.Latest, e.Peak = w.Start, max(e.Peak, w.Bytes)
	key, f := e.finding(r, finding.LogFlood, w.Bulk)
	f.Title = redact.Sprintf("%s grew by %d MB in 10 minutes; it usually peaks at %.1f MB", r.options.Name, e.Peak/megabyte, float64(e.Usual)/megabyte)
	f.Remedy = redact.Const("Check the disk's free space. `snagwatch patterns` on the log shows which message repeats; stop its cause, or lower the log level.")
	s.Flood = e
	r.env.Put(key, f)
}
