package web

import (
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
)

// A page that is open is drawn again at least every redrawEvery, as its ages grow. A fleet's database shows no sign of a
// change on this disk, so there it is every redrawInFleet.
const redrawEvery, redrawInFleet = time.Minute, 10 * time.Second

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
	// version is the page's entity tag.
	version string
	// outcome is that of the form which led here, if one did.
	outcome outcome
	// ranked is nil until the handler has read a report.
	ranked *view.View
}

// read serves a page. The script asks again with the version that it has, which costs a few stats while nothing changes.
func (v *visit) read() error {
	every := redrawEvery
	if v.inFleet() {
		every = redrawInFleet
	}
	sum := sha256.Sum256(fmt.Append(nil, state.Stamp(v.StateDir), time.Now().Truncate(every).Unix(), v.Setup().Lane, v.login.csrf))
	v.version = fmt.Sprintf(`"%x"`, sum[:12])
	switch v.r.Header.Get("If-None-Match") {
	case v.version:
		v.w.WriteHeader(http.StatusNotModified)
		return nil
	case "":
		v.outcome = v.login.take(v.r.URL.Path)
	}
	return v.withReader(v.r.Context(), func(d *query.Reader) error {
		v.reader = d
		if v.page.hosts.takesHost() {
			v.params = paramsOf(v.r.URL)
			v.host = v.params.host()
			if v.params.mistake != "" && v.params.values.Has("host") {
				return v.params.done()
			}
		}
		return v.page.serve(v)
	})
}

// address is the request's path and query, spelt so that a form may lead back to it.
func (v *visit) address() string {
	return strings.TrimSuffix(v.r.URL.EscapedPath()+"?"+v.r.URL.Query().Encode(), "?")
}

// rendering adds to the server's options whether a watch is running now.
func (v *visit) rendering() view.Options {
	opt := v.Render
	opt.Watched = state.Watched(v.StateDir)
	return opt
}

// report reads the report, and ranks it into v.ranked.
func (v *visit) report(closed bool) (*report.Report, error) {
	rep, err := v.reader.Report(v.r.Context(), query.Query{Now: v.now(), Closed: closed, Host: v.host})
	if err == nil {
		v.ranked = view.New(rep, v.rendering())
	}
	return rep, err
}

// show draws body with the template of the page.
func (v *visit) show(title string, body any) error {
	s := screen{Template: v.page.template, Title: title, Body: body, Now: v.now(), Outcome: v.outcome}
	runStatus, err := v.reader.RunStatus(v.r.Context(), time.Now(), v.Setup().Config)
	if err != nil {
		return err
	}
	if s.Chooser, err = v.chooser(); err != nil {
		return err
	}
	if v.ranked == nil {
		if _, err := v.report(false); err != nil {
			return err
		}
	}
	if err := v.reader.FleetErr(); err != nil {
		s.NoFleet = v.Setup().Redactor.Text(err.Error()).OneLine().String()
	}
	s.Tabs, s.CSRF, s.RunStatus, s.Host = v.tabs(v.r.URL.Path, v.host), v.login.csrf, &runStatus, v.host
	s.Address, s.Version, s.Still, s.Needed = v.address(), v.version, v.page.still, v.ranked.Needed()
	send(v.w, http.StatusOK, s)
	return nil
}

// header draws a page with no body, from which the script keeps the top of a still page current.
func (v *visit) header() error { return v.show("", nil) }

// attach sends a text for the browser to save.
func (v *visit) attach(name, mediaType, text string) {
	v.w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = io.WriteString(v.w, text) // only a client that has gone can fail it
}
