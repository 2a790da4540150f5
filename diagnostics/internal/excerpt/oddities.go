package excerpt

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/scan"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// A session has ended oddly if at least minOddFailures of its calls failed, and they are at least half of them.
	minOddFailures = 3
	// An idle session counts as ended after idleEnds. No ending is of interest after endingLife.
	idleEnds, endingLife = 30 * time.Minute, 24 * time.Hour
	oddTitleBytes        = 200
)

// Oddity is something that no rule calls a fault, but that a model may be asked to look at.
type Oddity struct {
	// Finding is the observation that it would become. Its key is the warning's template, or the session's id.
	finding.Finding
	// Source is the key of where it stands.
	Source string
}

// Oddities returns the warnings that a log had never held until lately, and the sessions that ended in failing calls.
// It takes only the sources that the verdict covers and does not call private.
func Oddities(s *scan.Scan, verdict scan.Verdict) []Oddity {
	var oddities []Oddity
	open := func(key string) bool { return verdict.Covered[key] && !verdict.Private[key] }
	for _, src := range s.Sources() {
		log := logfile.Of(src)
		if log == nil || !open(src.Key()) {
			continue
		}
		for _, n := range log.Warnings.Recent(s.Config.Now) {
			f := observation(finding.ID(finding.ModelObservation, "warning", n.Template.String()), redact.Sprintf("New warning: %s", n.Template), n.First)
			f.CountAt(n.First.Time, n.Count)
			oddities = append(oddities, Oddity{f, src.Key()})
		}
	}
	for _, ended := range verdict.Sessions {
		if !open(ended.Source) || !endedOddly(ended, s.Config.Now) {
			continue
		}
		thread, err := s.Thread(ended)
		if err != nil {
			continue // the next cycle meets the same error, and reports it
		}
		title := redact.Sprintf("Session stopped with %d of its %d calls failed", ended.Health.Failures, ended.Health.Calls)
		f := observation(finding.ID(finding.ModelObservation, "session", ended.ID), title, thread.Last)
		f.Sessions = []string{ended.ID}
		f.CountAt(ended.LastActive, 1)
		oddities = append(oddities, Oddity{f, ended.Source})
	}
	return oddities
}

func endedOddly(s finding.Session, now time.Time) bool {
	quiet := now.Sub(s.LastActive)
	over := s.State == finding.Ended || s.State == finding.Idle && quiet >= idleEnds
	return over && quiet < endingLife && s.Parent == "" && s.Health.Failures >= minOddFailures && 2*s.Health.Failures >= s.Health.Calls
}

func observation(id string, title redact.Text, evidence finding.Evidence) finding.Finding {
	return finding.Finding{
		ID: id, Kind: finding.ModelObservation, Severity: finding.Info, Title: title.Clip(oddTitleBytes), Evidence: []finding.Evidence{evidence},
		Remedy: redact.Const("No rule covers this: a model thought it worth a look. Read its reason and the evidence. If it is expected, mute it."),
	}
}
