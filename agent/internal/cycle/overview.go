package cycle

import (
	"cmp"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Overview is what only a look at all the sources can tell. It stands until the next cycle.
type Overview struct {
	// MayHaveSessions says that the cycle looked in the agents' places, or found a session elsewhere.
	MayHaveSessions bool

	// These are as in a [fleet.Update]. They give no path, since a private source is counted too.
	unread           map[ledger.SourceID]bool
	reads            map[string]int
	unreadable, lost int
}

func (c Cycle) overview(seen *observation) Overview {
	o := Overview{unread: unread(seen.verdict), reads: seen.verdict.Dormant.Formats()}
	o.MayHaveSessions = c.Settings.Home != "" || len(seen.verdict.Sessions) > 0 || len(seen.verdict.Dormant.Sources()) > 0
	for _, reading := range seen.Readings {
		switch {
		case !reading.Error.IsZero():
			o.unreadable++
		case reading.Format == "" && len(reading.Skipped) > 0: // such as a glob that matches no file
		default:
			o.reads[cmp.Or(reading.Format, "unknown")]++
		}
	}
	for _, condition := range seen.verdict.Conditions {
		if condition.Kind == finding.SourceLost {
			o.lost++
		}
	}
	return o
}
