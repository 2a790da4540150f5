package web

import (
	"net/http"
	"strings"
)

// page is a row of the table of pages. To add one, write its row and its handler, and define its template in any file
// under templates.
type page struct {
	// pattern is for [http.ServeMux].
	pattern string
	serve   func(*visit) error
	// template draws what serve passes to [visit.show].
	template string
	// tab is the page's name in the navigation, if it is there.
	tab   string
	hosts hostScope
}

// hostScope says what a page makes of a fleet's hosts.
type hostScope int

const (
	// allHosts ignores ?host=.
	allHosts hostScope = iota
	// fleetOnly is allHosts for a page whose tab is hidden outside a fleet.
	fleetOnly
	// keepsHost is narrowed by ?host=, and keeps it in links.
	keepsHost
	// choosesHost also has the form that picks a host.
	choosesHost
)

func (h hostScope) takesHost() bool { return h == keepsHost || h == choosesHost }

// pages lists all that a signed-in browser can ask for. Tabs appear in this order.
func pages() []page {
	return []page{
		{"GET /{$}", (*visit).overview, "overview", "Overview", choosesHost},
		{"GET /report.html", (*visit).download, "", "", keepsHost},
		{"GET /findings", (*visit).findings, "findings", "Findings", choosesHost},
		{"GET /findings/{id}", (*visit).finding, "finding", "", choosesHost},
		{"POST /findings/{id}", (*visit).decideFinding, "", "", keepsHost},
		{"GET /sessions", (*visit).sessions, "sessions", "Sessions", choosesHost},
		{"GET /sessions/{id}", (*visit).session, "session", "", keepsHost},
		{"GET /sessions/{id}/checkpoint", (*visit).checkpoint, "checkpoint", "", keepsHost},
		{"GET /hosts", (*visit).hosts, "hosts", "Hosts", fleetOnly},
		{"GET /fixes", (*visit).fixes, "fixes", "Fixes", allHosts},
		{"GET /fixes/{id}", (*visit).fix, "fix", "", allHosts},
		{"POST /fixes", (*visit).decideFix, "", "", allHosts},
		{"GET /digest", (*visit).digest, "digest", "Digest", allHosts},
		{"GET /reports", (*visit).savedReports, "reports", "Reports", allHosts},
		{"GET /reports/{time}", (*visit).savedReport, "report", "", allHosts},
		{"GET /sources", (*visit).sources, "sources", "Sources", allHosts},
		{"POST /logout", (*visit).logout, "", "", allHosts},
		{"/", (*visit).notFound, "", "", allHosts},
	}
}

func (*visit) notFound() error { return refusal{http.StatusNotFound, "There is no such page."} }

// serve reads ?host= if the page takes it, and then runs the page's handler.
func (v *visit) serve() error {
	if v.page.hosts.takesHost() {
		v.params = paramsOf(v.r)
		v.host = v.params.host()
		if v.params.mistake != "" && v.params.values.Has("host") {
			return v.params.done()
		}
	}
	return v.page.serve(v)
}

type tab struct {
	Name, Path string
	Current    bool
}

// tabs returns the navigation for the page at path. The tabs that can be narrowed to a host keep it.
func (s *server) tabs(path, host string) (list []tab) {
	for _, p := range pages() {
		if p.tab == "" || p.hosts == fleetOnly && !s.inFleet() {
			continue
		}
		address, exact := strings.CutSuffix(strings.TrimPrefix(p.pattern, "GET "), "{$}")
		current := path == address || !exact && strings.HasPrefix(path, address)
		if p.hosts.takesHost() {
			address = withHost(address, host)
		}
		list = append(list, tab{p.tab, address, current})
	}
	return list
}
