package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed style.css
	style string
	//go:embed icon.svg
	icon string
	//go:embed page.js
	script string
)

// parsed is only ever cloned, since each screen binds functions of its own. Commands that write no HTML never parse it.
var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(screen{}.functions(nil)).ParseFS(templateFiles, "templates/*.html"))
})

// screen is one HTML document.
type screen struct {
	// Template names the one that writes Body.
	Template, Title string
	Body            any
	// Now is the instant from which ages are counted.
	Now time.Time
	// File says that it stands alone: it holds its style, and has no form and no link but to its own parts.
	File bool
	// The rest is for a browser that is signed in.
	Tabs []tab
	// Address is the page's own, and Version its entity tag. Still says that only its header is kept current.
	CSRF, Address, Version string
	Still                  bool
	// Needed counts what needs a person.
	Needed    int
	Outcome   outcome
	RunStatus *query.RunStatus
	// Host is the one that the page is narrowed to, if any, and NoFleet why the fleet cannot be used.
	Host, NoFleet string
	Chooser       *chooser
}

func withHost(address, host string) string {
	switch {
	case host == "":
		return address
	case strings.Contains(address, "?"):
		return address + "&host=" + url.QueryEscape(host)
	}
	return address + "?host=" + url.QueryEscape(host)
}

func (s screen) functions(set *template.Template) template.FuncMap {
	return template.FuncMap{
		"ago":         func(t time.Time) string { return phrase.Ago(s.Now, t) },
		"stamp":       phrase.Stamp,
		"sessionName": view.SessionName,
		"fixStatus":   view.FixStatus, "cost": view.Cost, "effect": view.Effect,
		"hostSources": view.HostSources,
		"file":        func() bool { return s.File },
		"csrf":        func() string { return s.CSRF },
		"address":     func() string { return s.Address },
		"once":        rand.Text,
		"typed":       s.Outcome.Typed.Get,
		"muteText":    func(m report.Mute) string { return view.MuteText(s.Now, m) },
		"reopenable":  decide.Reopenable,
		"maxReason":   func() int { return report.MaxReason },
		"count":       phrase.Count[int],
		"sentence":    sentence,
		"indent":      indent,
		"style":       func() template.CSS { return template.CSS(style) },
		"body": func() (template.HTML, error) {
			var escaped strings.Builder
			err := set.ExecuteTemplate(&escaped, s.Template, s.Body)
			return template.HTML(escaped.String()), err
		},
		"filePolicy": filePolicy,
		"finding": func(id string) string {
			if s.File {
				return "#f-" + id
			}
			return withHost("/findings/"+id, s.Host)
		},
		"link":      func(parts ...string) string { return withHost(strings.Join(parts, ""), s.Host) },
		"host":      func() string { return s.Host },
		"maxShares": func() int { return view.MaxHostShares },
		"comma":     humanize.Comma,
		"bytes":     func(n int64) string { return humanize.IBytes(uint64(max(n, 0))) },
		"capital":   render.Capital,
		"lower":     strings.ToLower,
		"spans":     spans,
		"diff":      diffLines,
		"iso":       func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"isURL": func(text string) bool {
			return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
		},
	}
}

func (s screen) write(w io.Writer) error {
	set, err := parsed().Clone()
	if err != nil {
		return err
	}
	return set.Funcs(s.functions(set)).ExecuteTemplate(w, "layout", s)
}

// send writes all of a screen or none of it, so that half a diff is never offered for approval.
func send(w http.ResponseWriter, status int, s screen) {
	var html bytes.Buffer
	if err := s.write(&html); err != nil {
		writeError(w, http.StatusInternalServerError, fmt.Sprintf("the page could not be drawn: %v; please report this", err))
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // only a client that has gone can fail it
}

var problemTitles = map[int]string{
	http.StatusNotFound: "Not found", http.StatusGone: "No longer there", http.StatusInternalServerError: "Something went wrong",
	http.StatusServiceUnavailable: "Not available now",
}

func (s *server) sendProblem(w http.ResponseWriter, err error, frame screen) {
	status, message := s.explain(err)
	frame.Template, frame.Title = "problem", cmp.Or(problemTitles[status], "That could not be done")
	frame.Body = render.Note{Label: frame.Title, Text: message}
	send(w, status, frame)
}

func asset(contentType, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, content)
	}
}
