package incident

import (
	"cmp"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// A finding is chronic if it began within a log's first chronicLines lines and has gone on for chronicHours. Its
// beginning is then only where the log begins.
const chronicLines, chronicHours = 200, 3

// A crash or an error line is sporadic if its run has lasted sporadicSpan, with on average over sporadicGap between
// occurrences. Otherwise, it is a burst if the run has burstCount of them.
const sporadicSpan, sporadicGap, burstCount = 5 * time.Minute, time.Minute, 10

// member is a finding that may be linked.
type member struct {
	*finding.Finding
	// onset is when its latest run of occurrences began.
	onset   time.Time
	chronic bool
	// inRun counts the occurrences since then.
	inRun int64
	group *[]*member
}

// newMember returns nil for a finding that is never linked.
func newMember(f *finding.Finding) *member {
	if f.Severity == finding.Info || len(f.Evidence) == 0 || f.Kind.Is(finding.Chronic) {
		return nil
	}
	m := &member{Finding: f, onset: f.FirstSeen, inRun: f.Count}
	m.group = &[]*member{m}
	// A run ends at an hour with no occurrence.
	start := len(f.Hours) - 1
	for start > 0 && f.Hours[start].Start.Sub(f.Hours[start-1].Start) <= time.Hour {
		start--
	}
	if start <= 0 {
		m.chronic = m.Kind.Is(finding.InLog) && len(f.Hours) >= chronicHours && f.Evidence[0].Line <= chronicLines
		return m
	}
	// Only the newest lines are kept, so the run may have begun before the first of them.
	m.onset, m.inRun = f.LastSeen, 0
	for _, evidence := range f.Evidence {
		if !evidence.Time.Before(f.Hours[start].Start) && evidence.Time.Before(m.onset) {
			m.onset = evidence.Time
		}
	}
	for _, hour := range f.Hours[start:] {
		m.inRun += hour.Count
	}
	// One that keeps coming back meets others by chance, unless this run is most of it.
	m.chronic = m.Kind == finding.LogError && len(f.Hours) > chronicHours && 2*m.inRun < f.Count
	return m
}

func (m *member) source() string { return m.Evidence[0].Path.String() }

// mayCoincide reports whether nearness in time may link it to another. A session's fault is linked only through its
// session, unless it is a fault of the hosting app and the other is an outage.
func (m *member) mayCoincide(other *member) bool {
	return len(m.Sessions) == 0 || m.Kind.Is(finding.InPolyPilot) && len(other.Sessions) == 0 && other.Kind.Is(finding.Outage)
}

func (m *member) sporadic() bool {
	span := m.LastSeen.Sub(m.onset)
	return (m.Kind == finding.Crash || m.Kind == finding.LogError) && span >= sporadicSpan && span/time.Duration(max(m.inRun-1, 1)) > sporadicGap
}

// untimedError reports whether it is an error line that may be much older than its time. A crash is likely to have been
// the last thing written, so the time of its file will do.
func (m *member) untimedError() bool { return m.Kind == finding.LogError && m.opening().Untimed }

func (m *member) burst() bool { return m.inRun >= burstCount && !m.sporadic() }

// opening is the line with which its latest run began, as far as that is kept.
func (m *member) opening() finding.Evidence { return m.telling(1)[0] }

// byOnset orders members. Within one tick of a clock, a source's own order decides.
func byOnset(a, b *member) int {
	if order := a.onset.Compare(b.onset); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.source(), b.source()), cmp.Compare(a.opening().Offset, b.opening().Offset), cmp.Compare(a.ID, b.ID))
}

// near guards a link by session against a finding that spans many sessions and days, and against PolyPilot's errors,
// which come and go in any long session.
func (m *member) near(later *member) bool {
	if m.Kind == finding.HostError && later.Kind == finding.HostError {
		return later.onset.Sub(m.LastSeen) <= sameMoment
	}
	return len(m.Sessions) == 1 && len(later.Sessions) == 1 || later.onset.Sub(m.onset) <= sameSession
}

// telling returns up to limit lines from its latest run. One with no time of its own takes the run's.
func (m *member) telling(limit int) (lines []finding.Evidence) {
	for _, evidence := range m.Evidence {
		if evidence.Time.IsZero() {
			evidence.Time = m.onset
		}
		if repeats := m.Kind.Is(finding.InLog) && len(lines) > 0; !evidence.Time.Before(m.onset) && len(lines) < limit && !repeats {
			evidence.Before = nil
			lines = append(lines, evidence)
		}
	}
	if len(lines) == 0 {
		return m.Evidence[:1]
	}
	return lines
}
