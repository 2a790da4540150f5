package web

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"math"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// filePolicy lets a file use the style that it holds, and nothing else.
func filePolicy() string {
	sum := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; form-action 'none'; base-uri 'none'"
}

type fileView struct {
	Overview overviewView
	Details  []findingView
}

// Report writes a report as one HTML file that needs nothing else: the overview, and then each finding in full.
func Report(w io.Writer, rep *report.Report, opt view.Options) error {
	ranked := view.New(rep, opt)
	body := fileView{Overview: overviewOf(rep, ranked, opt, overviewLimits{math.MaxInt, math.MaxInt, math.MaxInt})}
	for _, f := range rep.Findings {
		if !f.History || opt.History || !f.Open() {
			body.Details = append(body.Details, findingOf(ranked, query.DetailOf(f)))
		}
	}
	return screen{Template: "file", Title: body.Overview.Doc.Title, File: true, Now: rep.Now, Body: body}.write(w)
}

// Finding writes one finding as such a file.
func Finding(w io.Writer, ranked *view.View, f report.Finding) error {
	doc, body := ranked.Finding(f), findingOf(ranked, query.DetailOf(f))
	body.Scope = doc.Scope
	body.addIncident(ranked)
	return screen{Template: "finding", Title: doc.Title, File: true, Now: ranked.Now, Body: body}.write(w)
}

// Sessions writes the trees of sessions as such a file.
func Sessions(w io.Writer, ranked *view.View, sel view.Selection) error {
	list := ranked.Sessions(sel)
	doc := list.Document()
	body := sessionsView{Trees: treesOf(ranked, list.Roots()), Verdict: doc.Title, Scope: doc.Scope, Filtered: len(ranked.Trees.Roots) > 0}
	return screen{Template: "sessions", Title: "Sessions", File: true, Now: ranked.Now, Body: body}.write(w)
}

// Session writes one session as such a file.
func Session(w io.Writer, ranked *view.View, s finding.Session) error {
	body := sessionOf(ranked, s, nil)
	return screen{Template: "session", Title: body.Doc.Title, File: true, Now: ranked.Now, Body: body}.write(w)
}
