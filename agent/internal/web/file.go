package web

import (
	"crypto/sha256"
	"encoding/base64"
	"io"
	"math"

	"github.com/snagwatch/snagwatch/agent/internal/render"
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
func Report(w io.Writer, rep *report.Report, opt render.Options) error {
	say := render.Present(rep, opt)
	view := fileView{Overview: overviewOf(rep, say, opt, math.MaxInt)}
	for _, f := range rep.Findings {
		if !f.History || opt.History || !f.Open() {
			view.Details = append(view.Details, findingOf(rep, f, nil))
		}
	}
	return screen{Template: "file", Title: view.Overview.Verdict, File: true, Say: say, Body: view}.write(w)
}

// Finding writes one finding as such a file.
func Finding(w io.Writer, rep *report.Report, f report.Finding, opt render.Options) error {
	say := render.Present(rep, opt)
	view := findingOf(rep, f, say.IncidentsWith(f))
	return screen{Template: "finding", Title: f.Title.OneLine().String(), File: true, Say: say, Body: view}.write(w)
}

// Sessions writes the trees of sessions as such a file.
func Sessions(w io.Writer, rep *report.Report, sel render.Selection, opt render.Options) error {
	say := render.Present(rep, opt)
	roots, verdict := say.Roots(sel)
	view := sessionsView{Roots: roots, Verdict: verdict, Filtered: len(rep.Sessions) > 0}
	return screen{Template: "sessions", Title: "Sessions", File: true, Say: say, Body: view}.write(w)
}

// Session writes one session as such a file.
func Session(w io.Writer, rep *report.Report, s finding.Session, opt render.Options) error {
	say := render.Present(rep, opt)
	return screen{Template: "session", Title: say.SessionName(s), File: true, Say: say, Body: s}.write(w)
}
