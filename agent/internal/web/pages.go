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
	// A page has serve, and a form that changes the state has decide.
	serve  func(*visit) error
	decide func(*visit) (outcome, error)
	// template draws what serve passes to [visit.show].
	template string
	// tab is the page's name in the navigation, if it is there.
	tab   string
	hosts hostScope
	// still says that the script does not draw it again as the state changes.
	still bool
}

// hostScope says what a page makes of a fleet's hosts. The zero hostScope ignores ?host=.
type hostScope int

const (
	// fleetOnly ignores ?host=, and has its tab hidden outside a fleet.
	fleetOnly hostScope = iota + 1
	// keepsHost is narrowed by ?host=, and keeps it in links.
	keepsHost
	// choosesHost also has the form that picks a host.
	choosesHost
)

func (h hostScope) takesHost() bool { return h == keepsHost || h == choosesHost }

// pages lists all that a signed-in browser can ask for. Tabs appear in this order.
func pages() []page {
	return []page{
		{pattern: "GET /{$}", serve: (*visit).overview, template: "overview", tab: "Overview", hosts: choosesHost},
		{pattern: "GET /report.html", serve: (*visit).download, hosts: keepsHost},
		{pattern: "GET /findings", serve: (*visit).findings, template: "findings", tab: "Findings", hosts: choosesHost},
		{pattern: "GET /findings/{id}", serve: (*visit).finding, template: "finding", hosts: choosesHost},
		{pattern: "GET /sessions", serve: (*visit).sessions, template: "sessions", tab: "Sessions", hosts: choosesHost},
		{pattern: "GET /sessions/{id}", serve: (*visit).session, template: "session", hosts: keepsHost},
		{pattern: "GET /sessions/{id}/checkpoint", serve: (*visit).checkpoint, template: "checkpoint", hosts: keepsHost, still: true},
		{pattern: "GET /sessions/{id}/checkpoint.md", serve: (*visit).downloadCheckpoint, hosts: keepsHost},
		{pattern: "GET /hosts", serve: (*visit).hosts, template: "hosts", tab: "Hosts", hosts: fleetOnly},
		{pattern: "GET /fixes", serve: (*visit).fixes, template: "fixes", tab: "Fixes"},
		{pattern: "GET /fixes/{id}", serve: (*visit).fix, template: "fix"},
		{pattern: "GET /digest", serve: (*visit).digest, template: "digest", tab: "Digest"},
		{pattern: "GET /reports", serve: (*visit).savedReports, template: "reports", tab: "Reports"},
		{pattern: "GET /reports/{time}", serve: (*visit).savedReport, template: "report", still: true},
		{pattern: "GET /sources", serve: (*visit).sources, template: "sources", tab: "Sources"},
		{pattern: "GET /header", serve: (*visit).header, template: "empty"},
		{pattern: "POST /findings", decide: (*visit).decideFindings},
		{pattern: "POST /findings/{id}", decide: (*visit).decideFindings},
		{pattern: "POST /rules", decide: (*visit).endRule},
		{pattern: "POST /undo", decide: (*visit).undo},
		{pattern: "POST /fixes", decide: (*visit).decideFix},
		{pattern: "POST /sync", decide: (*visit).sync},
		{pattern: "POST /logout", serve: (*visit).logout},
		{pattern: "/", serve: (*visit).notFound},
	}
}

func (*visit) notFound() error { return refusal{http.StatusNotFound, "There is no such page."} }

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
