package polypilot

// host.phantom-session: a listed name ends in "(previous)", "(previous 2)" or "(resumed)". The app makes such an
// entry, and logs nothing, when it replaces a session under the same name. All of them share one finding.
//
// Look-alikes: those words elsewhere in a name, and the plain "(2)" of a duplicate. There is no threshold.

import (
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var phantomName = lazy.MustCompile(`\((previous( \d+)?|resumed)\)( \(\d+\))*\s*$`)

func (h Home) phantom(e entry) finding.Condition {
	if !e.Phantom {
		return finding.Condition{}
	}
	return finding.Condition{Basis: basis(h.RosterSource), Finding: finding.Finding{
		ID: finding.ID(finding.HostPhantomSession), Kind: finding.HostPhantomSession, Severity: finding.Warning,
		Title: redact.Sprintf("PolyPilot lists a leftover duplicate session, '%s'", e.Name),
		Count: 1, FirstSeen: e.Updated, LastSeen: e.Updated, Sessions: []string{e.ID},
		Evidence: []finding.Evidence{{
			Path: h.Roster.Path, Offset: e.Offset, Line: e.Line, Time: e.Updated,
			Text: redact.Sprintf(`"DisplayName": "%s"`, e.Name),
		}},
		Remedy: redact.Const("Open the duplicate and compare it with its namesake, since it may hold turns that exist nowhere else. " +
			"Then close it in PolyPilot, or rename it to keep it."),
	}}
}
