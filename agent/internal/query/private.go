package query

import (
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Shareable returns the open findings as they may leave this machine, worst first.
func (v *View) Shareable(private map[string]bool) []Entry {
	return slices.DeleteFunc(v.without(private), func(e Entry) bool { return !e.Open() })
}

// without adds the findings up anew, without any source total that was judged from a private source or that names a private
// source's session. One that has no other is left out.
func (v *View) without(private map[string]bool) []Entry {
	withheld := Withholds(v.sessions, private)
	var entries []Entry
	for _, entry := range v.entries {
		if slices.ContainsFunc(entry.sourceTotals, withheld) {
			shared := slices.DeleteFunc(slices.Clone(entry.sourceTotals), withheld)
			entry = v.entry(entry.Status, entry.Revision, shared).withLifecycle(entry.LastChange, nil, entry.Members)
		}
		if len(entry.sourceTotals) > 0 {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, worstFirst)
	return entries
}

// Withholds returns the test of whether a source total must stay on this machine.
func Withholds(known []finding.Session, private map[string]bool) func(ledger.SourceTotal) bool {
	sources, sessions := ledger.IDsOf(private), map[string]bool{}
	for _, session := range known {
		if private[session.Source] {
			sessions[session.ID] = true
		}
	}
	return func(s ledger.SourceTotal) bool {
		return sources[s.Source] ||
			slices.ContainsFunc(s.Basis, func(id ledger.SourceID) bool { return sources[id] }) ||
			slices.ContainsFunc(s.Finding.Sessions, func(id string) bool { return sessions[id] })
	}
}

// PublicSessions returns the sessions that may leave this machine.
func PublicSessions(sessions []finding.Session, private map[string]bool) []finding.Session {
	return publicSessions(slices.Clone(sessions), maps.Clone(private))
}

// publicSessions adds to private every source of a tree that has a private member, since a session's state, counts and
// note speak for its whole tree. It returns the sessions that are left.
func publicSessions(sessions []finding.Session, private map[string]bool) []finding.Session {
	transcripts := map[string]bool{}
	for known := -1; known != len(private); {
		known = len(private)
		withheld := wholeTrees(sessions, func(s finding.Session) bool { return private[s.Source] })
		for _, s := range sessions {
			if transcripts[s.Source] = true; withheld[s.ID] {
				private[s.Source] = true
			}
		}
	}
	hostMayBePrivate := false
	for source := range private {
		hostMayBePrivate = hostMayBePrivate || !transcripts[source]
	}
	sessions = slices.DeleteFunc(sessions, func(s finding.Session) bool { return private[s.Source] })
	for i, s := range sessions {
		if hostMayBePrivate && s.Agent == "copilot" { // its title may be from the files of the app that hosts it
			sessions[i].Title = redact.Text{}
		}
	}
	return sessions
}

// wholeTrees returns the ids of all the sessions in each tree that has a picked member.
func wholeTrees(sessions []finding.Session, picked func(finding.Session) bool) map[string]bool {
	ids := map[string]bool{}
	for known := -1; known != len(ids); {
		known = len(ids)
		for _, s := range sessions {
			if !ids[s.ID] && !ids[s.Parent] && !picked(s) {
				continue
			}
			if ids[s.ID] = true; s.Parent != "" {
				ids[s.Parent] = true
			}
		}
	}
	return ids
}
