package logs

// log.silent: a log that was to keep talking has stopped. The config says so with silent_after. Otherwise the log must
// have grown while it was watched, and never have paused for over 10 minutes in at least two days; then it takes six
// times its longest pause, and at least 30 minutes. Key: the log's name.
//
// Look-alikes: an old file seen for the first time, a log that rests at night, and a sleeping machine.

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	steadyHours, steadyGap = 48, 10 * time.Minute
	minSilence, gapFactor  = 30 * time.Minute, 6
)

// noteLast keeps the last line of a batch.
func (s *rates) noteLast(r *Reader) {
	if r.lead.added > 0 {
		s.Last = r.env.Evidence(r.line.Line, r.env.Modified, r.lead.line(r.lead.added-1))
	}
}

// allowedSilence returns 0 for a log that may be silent for ever.
func (s *rates) allowedSilence() time.Duration {
	longest := s.Window.Gap
	for _, h := range s.Hours {
		longest = max(longest, time.Duration(h.Gap)*time.Second)
	}
	if !s.Grown || len(s.Hours) < steadyHours || longest > steadyGap {
		return 0
	}
	return max(minSilence, gapFactor*longest)
}

// Silent returns the condition if it holds.
func (s *State) Silent(options Options, now time.Time, sleeps []fold.Span) (finding.Finding, bool) {
	allowed, last := cmp.Or(options.SilentAfter, s.Rates.allowedSilence()), s.Rates.Last
	if allowed == 0 || last.Time.IsZero() || fold.Awake(last.Time, now, sleeps) < allowed {
		return finding.Finding{}, false
	}
	last.Text = cmp.Or(last.Text, redact.Const("(the last line, whose text was not kept)"))
	return finding.Finding{
		ID: finding.ID(finding.LogSilent, options.Name.String()), Kind: finding.LogSilent, Severity: finding.Warning, Count: 1,
		Title:     redact.Sprintf("%s has said nothing for over %.0f minutes", options.Name, allowed.Minutes()),
		Remedy:    redact.Const("Check that its program is running, that it still writes to this file, and that the disk is not full."),
		FirstSeen: last.Time, LastSeen: last.Time, Evidence: []finding.Evidence{last},
	}, true
}
