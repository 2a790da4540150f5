package ledger

import (
	"cmp"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Record is a finding with the source totals that it is the sum of. The ledger leaves Mute, History, News, Urgency,
// Analysis and Fix empty, and package query fills them in.
type Record struct {
	report.Finding
	// Revision starts at 1, and rises each time that the finding escalates, as by a new member, or regresses.
	Revision     int
	Members      Members
	SourceTotals []SourceTotal
	// Urgency orders the findings of one severity. It is above 0.
	Urgency float64
}

// With returns the record added up anew from other source totals. It keeps no text of the former ones.
func (r Record) With(totals []SourceTotal) Record {
	sum, ended := Merge(totals)
	sum.ID = r.ID
	r.Finding.Finding = sum.Numbered()
	r.SourceTotals = totals
	r.Ended = ended
	r.Hosts = hostShares(totals)
	r.Parts = parts(sum, totals)
	r.News = nil
	return r
}

// WordsAfter returns the values that came after this revision, the newest first. In a fleet they may be in a slot that has
// too many, once the hosts are added up.
func (r Record) WordsAfter(revision int) []finding.Word {
	f := r.Finding.Finding
	if len(r.Hosts) > 1 && slices.ContainsFunc(f.Slots, func(slot finding.Slot) bool { return slot.Many }) {
		f.Slots = slices.Clone(f.Slots)
		for _, s := range r.SourceTotals {
			f.Slots = append(f.Slots, s.Finding.Slots...)
		}
	}
	return r.Members.WordsAfter(f, revision)
}

// Row returns the columns that the record is ordered by.
func (r Record) Row() Row {
	return Row{Group: &Group{Class: r.Class()}, ID: r.ID, LastSeen: r.LastSeen, Count: r.Count, Urgency: r.Urgency}
}

// WorstFirst orders records as [Row.Compare] does rows.
func WorstFirst(a, b Record) int { return a.Row().Compare(b.Row()) }

// hostShares counts a finding by host, the most first. It returns nil outside a fleet.
func hostShares(totals []SourceTotal) []report.HostShare {
	if len(totals) == 0 || totals[0].Host == "" {
		return nil
	}
	byHost := map[string][]SourceTotal{}
	for _, s := range totals {
		byHost[s.Host] = append(byHost[s.Host], s)
	}
	var shares []report.HostShare
	for name, its := range byHost {
		sum, ended := Merge(its)
		shares = append(shares, report.HostShare{Name: name, Count: sum.Count, LastSeen: sum.LastSeen, Ended: ended})
	}
	slices.SortFunc(shares, func(a, b report.HostShare) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
	})
	return shares
}

// parts keeps what a sum over several sessions loses: which call, time and command belong to which of them.
func parts(sum finding.Finding, totals []SourceTotal) []report.Part {
	parts := []report.Part{}
	if len(sum.Sessions) < 2 {
		return parts
	}
	for _, s := range totals {
		f := s.Finding
		if s.State != Ended && len(f.Sessions) > 0 {
			parts = append(parts, report.Part{
				Host: s.Host, Sessions: f.Sessions, Severity: f.Severity, Title: f.Title, Count: f.Count,
				FirstSeen: f.FirstSeen, LastSeen: f.LastSeen, Remedy: f.Remedy, Command: f.Command,
			})
		}
	}
	return parts
}
