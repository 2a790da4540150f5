// Package incident links findings that are probably one event.
//
// It goes by when each finding last began, not by when it occurred: a chronic error coincides with everything. Links by
// time start from the earliest finding and do not chain, or a busy day would become one incident. Time
// alone links no sessions: several are often started together, and each needs its own attention.
package incident

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// sameSession is how far apart two findings of one session may be.
	sameSession = 30 * time.Minute
	// sameMoment is how far apart two may begin if one is loud, and sameInstant if both are mere error lines.
	sameMoment, sameInstant = 2 * time.Minute, 30 * time.Second
	// Two error lines of one log are one message if they are within sameBreath and breathLines of each other, or
	// breathBytes in a log that was read from the middle.
	sameBreath, breathLines, breathBytes = 2 * time.Second, 3, 512
	// probeDelay is how long an outage may have lasted before a probe met it. It is a little over the default schedule.
	probeDelay = 15 * time.Minute
	// maxFindings bounds an incident, and maxMoments its timeline. Further findings start another.
	maxFindings, maxMoments = 20, 24
)

// Link returns the incidents, oldest first.
func Link(findings []finding.Finding) []finding.Incident {
	var members []*member
	for i := range findings {
		if m := newMember(&findings[i]); m != nil {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, byOnset)
	linkSessions(members)
	linkMoments(members)

	var incidents []finding.Incident
	for _, m := range members {
		if group := *m.group; len(group) > 1 && group[0] == m {
			incidents = append(incidents, tell(group))
		}
	}
	return incidents
}

func linkSessions(members []*member) {
	latest := map[string]*member{}
	for _, m := range members {
		for _, id := range m.Sessions {
			earlier := latest[id]
			if earlier != nil && m.onset.Sub(earlier.LastSeen) <= sameSession && earlier.near(m) && !strangers(earlier, m) {
				join(earlier, m)
			}
			if earlier == nil || m.LastSeen.After(earlier.LastSeen) {
				latest[id] = m
			}
		}
	}
}

// strangers reports whether joining two groups would put the faults of two sessions together, with nothing between
// them but a finding that both share. A fault of the app that hosts both does explain them.
func strangers(a, b *member) bool {
	own := ""
	differ := false
	for _, m := range slices.Concat(*a.group, *b.group) {
		if m.Kind.Is(finding.InPolyPilot) && len(m.Sessions) > 1 {
			return false
		}
		if len(m.Sessions) == 1 {
			differ = differ || own != "" && own != m.Sessions[0]
			own = m.Sessions[0]
		}
	}
	return differ
}

func linkMoments(members []*member) {
	followers := map[*member]bool{}
	for i, first := range members {
		if followers[first] || first.chronic {
			continue
		}
		// Only so many are looked at, which keeps this linear when thousands begin at once.
		for _, m := range members[i+1 : min(i+1+4*maxFindings, len(members))] {
			if !followers[m] && !m.chronic && m.onset.Sub(first.onset) <= reach(first, m) {
				followers[m] = join(first, m)
			}
		}
	}
}

// reach returns how soon after first the second must begin to be linked to it. It is negative if it never is.
func reach(first, second *member) time.Duration {
	switch {
	case first.Evidence[0].Host != second.Evidence[0].Host:
		return -1 // in a large fleet, something begins in every minute
	case !first.mayCoincide(second) || !second.mayCoincide(first):
		return -1
	case first.Kind == finding.Crash && second.Kind == finding.Crash && first.source() == second.source():
		return -1 // two bugs in one program
	case first.Kind.Is(finding.InLog) != second.Kind.Is(finding.InLog) && !first.Kind.Is(finding.Outage) && !second.Kind.Is(finding.Outage):
		return -1 // a session's trouble and some log's error line
	case second.Kind == finding.ProbeDown && first.Kind != finding.ProbeDown:
		return probeDelay
	case first.source() != second.source() && (first.untimedError() || second.untimedError()):
		return -1 // any two logs that are in use last changed at about the same time
	case byChance(first, second):
		return -1
	case first.Kind == finding.LogError && second.Kind == finding.LogError && first.source() == second.source():
		return reachInOneLog(first, second)
	case first.sporadic() || second.sporadic(), first.Kind.Is(finding.InLog) && first.source() == second.source() && (first.Kind == finding.Crash || second.Kind == finding.Crash):
		return sameInstant
	case first.Kind.Is(finding.Outage) || second.Kind.Is(finding.Outage):
		return sameMoment
	case first.Kind.Is(finding.InLog) || first.Kind == second.Kind:
		return sameInstant
	}
	return -1
}

// byChance reports whether the first went on recurring out of step with the second. What comes now and then is near
// something sooner or later, so the second must have come as often, and they must also have last occurred together.
func byChance(first, second *member) bool {
	if !first.sporadic() || first.Kind == finding.Crash && !second.sporadic() {
		return false
	}
	lag := second.LastSeen.Sub(first.LastSeen)
	switch {
	case second.inRun < first.inRun:
		return true
	case first.Kind == second.Kind:
		return lag.Abs() > sameBreath
	case first.Kind == finding.Crash:
		return lag < 0 || lag > sameMoment
	}
	return lag.Abs() > sameInstant
}

// reachInOneLog is short, since a busy log has unrelated errors in every minute, unless the first of them is an outage.
func reachInOneLog(first, second *member) time.Duration {
	a, b := first.opening(), second.opening()
	apart, limit := b.Line-a.Line, int64(breathLines)
	if a.Line == 0 || b.Line == 0 {
		apart, limit = b.Offset-a.Offset, breathBytes
	}
	switch {
	case first.burst():
		return sameInstant
	case max(apart, -apart) <= limit:
		return sameBreath
	}
	return -1
}

// join puts two members in one group if there is room, and reports whether they are.
func join(a, b *member) bool {
	if a.group == b.group {
		return true
	}
	if len(*a.group)+len(*b.group) > maxFindings {
		return false
	}
	for _, m := range *b.group {
		*a.group, m.group = append(*a.group, m), a.group
	}
	return true
}

func tell(group []*member) finding.Incident {
	group = slices.SortedFunc(slices.Values(group), byOnset)
	// A probe meets an outage late, yet the outage explains the rest, unless a crash explains the outage.
	kind := func(kind finding.Kind) func(*member) bool { return func(m *member) bool { return m.Kind == kind } }
	if i := slices.IndexFunc(group, kind(finding.ProbeDown)); i > 0 && !slices.ContainsFunc(group[:i], kind(finding.Crash)) {
		group = slices.Concat(group[i:i+1], group[:i], group[i+1:])
	}
	var incident finding.Incident
	each := max(maxMoments/len(group), 1)
	for _, m := range group {
		incident.Findings = append(incident.Findings, m.ID)
		for _, evidence := range m.telling(min(each, 3)) {
			incident.Timeline = append(incident.Timeline, finding.Moment{Finding: m.ID, Evidence: evidence})
		}
	}
	slices.SortStableFunc(incident.Timeline, func(a, b finding.Moment) int { return a.Time.Compare(b.Time) })
	return incident
}
