package web

import (
	"bytes"
	"cmp"
	"html/template"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/diagnostics"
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
	page, p, err := pageOf(paramsOf(v.r), times)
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
	return v.show("Report of "+phrase.Stamp(at), template.HTML(html.String()))
}

func (v *visit) download() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	var html bytes.Buffer
	if err := Report(&html, rep, v.Render); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="snagwatch-`+rep.Now.Format(time.DateOnly)+`.html"`)
	_, _ = html.WriteTo(v.w) // only a client that has gone can fail it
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
	page, p, err := pageOf(paramsOf(v.r), rep.Sources)
	if err != nil {
		return err
	}
	return v.show("Sources", sourcesView{page, rep.Searched, p, v.inFleet()})
}
