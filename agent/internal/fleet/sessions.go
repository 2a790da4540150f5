package fleet

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// recent returns the sessions that the fleet has room for, and counts the others.
func recent(sessions []finding.Session) (_ []finding.Session, leftOut int) {
	sessions = slices.SortedFunc(slices.Values(sessions), func(a, b finding.Session) int {
		return cmp.Or(b.LastActive.Compare(a.LastActive), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Source, b.Source))
	})
	kept := min(len(sessions), shared.MaxSharedSessions)
	return sessions[:kept], len(sessions) - kept
}
