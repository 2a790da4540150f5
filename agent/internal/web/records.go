package web

import (
	"cmp"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type savedRow struct {
	At      time.Time
	Verdict redact.Text
}

type savedView struct {
	Rows   []savedRow
	Paging paging
}

func (v *visit) savedReports() error {
	times, err := v.Reports.Times()
	if err != nil {
		return err
	}
	page, p, err := pageOf(paramsOf(v.r.URL), times)
	if err != nil {
		return err
	}
	body := savedView{Paging: p}
	for _, at := range page {
		verdict, err := v.reader.SavedVerdict(v.Reports, at)
		if err != nil { // as when it has just been pruned
			verdict = redact.Const("this one could not be read.")
		}
		body.Rows = append(body.Rows, savedRow{at, verdict})
	}
	return v.show("Reports", body)
}

// savedReport relies on the Markdown format to keep watched text inert. goldmark also drops any raw HTML.
func (v *visit) savedReport() error {
	at, err := time.Parse(time.RFC3339, v.r.PathValue("time"))
	if err != nil {
		return query.ErrNoReport
	}
	markdown, err := v.reader.SavedReport(v.Reports, at)
	if err != nil {
		return err
	}
	var html strings.Builder
	if err := goldmark.Convert([]byte(markdown.String()), &html); err != nil {
		return err
	}
	rep, err := v.report(true)
	if err != nil {
		return err
	}
	return v.show("Report of "+phrase.Stamp(at), template.HTML(withLinks(html.String(), rep)))
}

// shortID matches an id as a report gives it: in a command, or at the end of a finding's details.
var shortID = lazy.MustCompile(`(?m)(snagwatch [a-z ]+ |--resume[ =]|[ (]id |ago, |now, |UTC, )([0-9a-f][\w.:-]{7,})`)

// withLinks makes a link of each id in a saved report's HTML that a finding or a session still has.
func withLinks(html string, rep *report.Report) string {
	var pages []string
	for _, f := range rep.Findings {
		pages = append(pages, "/findings/"+f.ID)
	}
	for _, s := range rep.Sessions {
		pages = append(pages, "/sessions/"+s.ID)
	}
	for _, f := range rep.Fixes {
		pages = append(pages, "/fixes/"+f.ID)
	}
	slices.Sort(pages)
	return shortID.ReplaceAllStringFunc(html, func(match string) string {
		parts := shortID.FindStringSubmatch(match)
		for _, prefix := range []string{"/findings/" + parts[2], "/sessions/" + parts[2], "/fixes/" + parts[2]} {
			if i, _ := slices.BinarySearch(pages, prefix); i < len(pages) && strings.HasPrefix(pages[i], prefix) {
				return parts[1] + `<a href="` + template.HTMLEscapeString(pages[i]) + `">` + parts[2] + `</a>`
			}
		}
		return match
	})
}

func (v *visit) download() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	var html strings.Builder
	if err := Report(&html, rep, v.Render); err != nil {
		return err
	}
	v.attach("snagwatch-"+rep.Now.Format(time.DateOnly)+".html", "text/html", html.String())
	return nil
}

type sourcesView struct {
	Sources  []diagnostics.Reading
	Searched []redact.Text
	Paging   paging
	InFleet  bool
}

func skippedBytes(source diagnostics.Reading) (n int64) {
	for _, skip := range source.Skipped {
		n += skip.Bytes
	}
	return n
}

// sources lists what could not be read first, and then what was skipped.
func (v *visit) sources() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	trouble := func(s diagnostics.Reading) int {
		if !s.Error.IsZero() {
			return 2
		}
		return min(len(s.Skipped), 1)
	}
	slices.SortStableFunc(rep.Sources, func(a, b diagnostics.Reading) int {
		return cmp.Or(trouble(b)-trouble(a), cmp.Compare(a.Path.String(), b.Path.String()))
	})
	page, p, err := pageOf(paramsOf(v.r.URL), rep.Sources)
	if err != nil {
		return err
	}
	return v.show("Sources", sourcesView{page, rep.Searched, p, v.inFleet()})
}
