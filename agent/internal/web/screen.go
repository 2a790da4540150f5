package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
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
	Tabs         []tab
	CSRF, Notice string
	RunStatus    *query.RunStatus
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
		"capital":   capital,
		"lower":     strings.ToLower,
		"spans":     spans,
		"diff":      diffLines,
		"since":     humanize.Time,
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

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// span is a stretch of prose, or of what stood between backticks.
type span struct {
	Text string
	Code bool
}

func spans(text string) (list []span) {
	parts := strings.Split(text, "`")
	if len(parts)%2 == 0 {
		return []span{{Text: text}}
	}
	for i, part := range parts {
		list = append(list, span{part, i%2 == 1})
	}
	return list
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

func (s *server) sendProblem(w http.ResponseWriter, err error, frame screen) {
	status, message := s.explain(err)
	frame.Template, frame.Title, frame.Body = "problem", http.StatusText(status), render.Note{Label: http.StatusText(status), Text: message}
	send(w, status, frame)
}

func asset(contentType, content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, content)
	}
}

// visit is one request of a browser that is signed in.
type visit struct {
	*server
	page   page
	w      http.ResponseWriter
	r      *http.Request
	login  *login
	reader *query.Reader
	// params and host are set only for a page that takes ?host=.
	params *params
	host   string
}

// rendering adds to the server's options whether a watch is running now.
func (v *visit) rendering() view.Options {
	opt := v.Render
	opt.Watched = state.Watched(v.StateDir)
	return opt
}

func (v *visit) report(closed bool) (*report.Report, error) {
	return v.reader.Report(v.r.Context(), query.Query{Now: v.now(), Closed: closed, Host: v.host})
}

// show draws body with the template of the page.
func (v *visit) show(title string, body any) error {
	s := screen{Template: v.page.template, Title: title, Body: body, Now: v.now()}
	runStatus, err := v.reader.RunStatus(v.r.Context(), time.Now(), v.Setup().Config)
	if err != nil {
		return err
	}
	if s.Chooser, err = v.chooser(); err != nil {
		return err
	}
	if err := v.reader.FleetErr(); err != nil {
		s.NoFleet = v.Setup().Redactor.Text(err.Error()).OneLine().String()
	}
	s.Tabs, s.CSRF, s.RunStatus, s.Host = v.tabs(v.r.URL.Path, v.host), v.login.csrf, &runStatus, v.host
	select {
	case s.Notice = <-v.login.notice:
	default:
	}
	send(v.w, http.StatusOK, s)
	return nil
}

// done ends a decision on the page that shows its outcome, so that reloading repeats nothing.
func (v *visit) done(path, notice string) error {
	select {
	case v.login.notice <- notice:
	default:
	}
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}
