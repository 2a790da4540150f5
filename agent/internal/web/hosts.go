package web

import (
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
)

// maxHostChoices bounds the list to choose a host from. In a larger fleet its name is typed.
const maxHostChoices = 200

var hostStates = []string{report.HostReporting, report.HostDegraded, report.HostSilent, report.HostAway}

// chooser is the form that narrows a page to one host, and keeps its other parameters.
type chooser struct {
	Path  string
	Kept  url.Values
	Names []string
	// All is the same page for the whole fleet.
	All string
}

// chooser is nil unless the page can be narrowed, and the fleet has hosts.
func (v *visit) chooser() (*chooser, error) {
	if v.page.hosts != choosesHost || v.reader.FleetErr() != nil {
		return nil, nil //nolint:nilnil // there is nothing to choose
	}
	hosts, err := v.reader.State().Fleet.Hosts(v.r.Context())
	if err != nil || len(hosts) == 0 {
		return nil, err
	}
	c := &chooser{Path: v.r.URL.Path, Kept: maps.Clone(v.params.values), All: v.params.with("host", "")}
	c.Kept.Del("host")
	c.Kept.Del("offset")
	if len(hosts) <= maxHostChoices {
		for _, h := range hosts {
			c.Names = append(c.Names, h.Name)
		}
	}
	return c, nil
}

func (s *server) inFleet() bool { return s.Setup().Config.Fleet.On() }

// pickHosts returns the fleet's hosts, or those in the state that a request asks for.
func (s *server) pickHosts(r *http.Request, d *query.Reader, q *params) (all, picked []report.Host, err error) {
	state := q.choice("state", hostStates)
	all, err = d.State().Fleet.Hosts(r.Context())
	return all, slices.DeleteFunc(slices.Clone(all), func(h report.Host) bool { return state != "" && h.State != state }), err
}

type hostsView struct {
	Hosts   []report.Host
	Verdict string
	Paging  paging
	Choices []choice
	// InFleet is false without one, and Any says that it has hosts.
	InFleet, Any bool
}

func (v *visit) hosts() error {
	q := paramsOf(v.r.URL)
	all, picked, err := v.pickHosts(v.r, v.reader, q)
	if err != nil {
		return err
	}
	page, p, err := pageOf(q, triage.Hosts(picked))
	if err != nil {
		return err
	}
	choices := []choice{newChoice(q.values, "state", "State", "Any state", hostStates...)}
	verdict := view.Hosts(&report.HostList{Hosts: all}, v.rendering()).Title
	return v.show("Hosts", hostsView{page, verdict, p, choices, v.inFleet(), len(all) > 0})
}

func (s *server) listHosts(r *http.Request, d *query.Reader) (any, error) {
	q := paramsOf(r.URL)
	_, picked, err := s.pickHosts(r, d, q)
	if err != nil {
		return nil, err
	}
	page, p, err := pageOf(q, picked)
	return struct {
		listing
		Hosts []report.Host `json:"hosts"`
	}{listed(s.now(), p), page}, err
}

// fleetStatus is [report.Fleet] with its hosts counted, since there may be thousands.
type fleetStatus struct {
	Host            string `json:"host"`
	Error           string `json:"error"`
	Refused         bool   `json:"refused"`
	Reporting       int    `json:"reporting"`
	Degraded        int    `json:"degraded"`
	Silent          int    `json:"silent"`
	Away            int    `json:"away"`
	WithUnreadable  int    `json:"with_unreadable_sources"`
	SessionsLeftOut int    `json:"sessions_left_out"`
}

func statusOf(fleet *report.Fleet) *fleetStatus {
	if fleet == nil {
		return nil
	}
	status := &fleetStatus{Host: fleet.Host, Error: fleet.Error.String(), Refused: fleet.Refused, SessionsLeftOut: fleet.SessionsLeftOut}
	for _, h := range fleet.Hosts {
		switch h.State {
		case report.HostReporting:
			status.Reporting++
		case report.HostDegraded:
			status.Degraded++
		case report.HostSilent:
			status.Silent++
		default:
			status.Away++
		}
		status.WithUnreadable += min(h.Unreadable, 1)
		if h.Name != fleet.Host {
			status.SessionsLeftOut += h.SessionsLeftOut
		}
	}
	return status
}
