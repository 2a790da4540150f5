package view

import (
	"io"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// WriteJSON writes a whole report, including the findings that it has no room for. It starts with the keys "schema" and
// "now", by which snagwatch recognises a saved report. Encoding it at once would be the peak of a scan's memory.
func WriteJSON(w io.Writer, rep *report.Report) error {
	findings := func(yield func(any, error) bool) {
		rep.Every()(func(f report.Finding, err error) bool { return yield(&f, err) })
	}
	sessions := func(yield func(any, error) bool) {
		for i := range rep.Sessions {
			if !yield(&rep.Sessions[i], nil) {
				return
			}
		}
	}
	frame := *rep
	frame.Findings, frame.Sessions = []report.Finding{}, rep.Sessions[:0]
	return render.StreamJSON(w, &frame, render.Array{Key: "findings", Elements: findings}, render.Array{Key: "sessions", Elements: sessions})
}

// FindingJSON returns a report that holds only f, its sessions and its incident.
func (v *View) FindingJSON(f report.Finding) *report.Report {
	one := *v.rep
	one.Findings, one.Sessions, one.Sources = []report.Finding{f}, v.Trees.RootsOf(f), one.Sources[:0]
	one.Incidents = slices.DeleteFunc(slices.Clone(one.Incidents), func(in finding.Incident) bool { return !slices.Contains(in.Findings, f.ID) })
	return &one
}

// SessionJSON returns the listing of one session and all below it.
func (v *View) SessionJSON(s finding.Session) report.Listing {
	return v.listingJSON(v.Trees.Members(s))
}

// JSON returns every session of the picked trees.
func (l Listing) JSON() report.Listing { return l.listingJSON(l.all()) }

func (v *View) listingJSON(sessions []finding.Session) report.Listing {
	needy := []string{}
	for _, s := range sessions {
		if v.NeedOf(s) != nil {
			needy = append(needy, s.ID)
		}
	}
	return report.Listing{Schema: report.Schema, Now: v.Now, Sessions: sessions, NeedsYou: needy, Resumes: resumesByVersion(sessions), Fleet: v.rep.Fleet}
}
