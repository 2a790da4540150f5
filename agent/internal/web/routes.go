package web

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// routes holds all that docs/reference/openapi.yaml describes. None changes anything.
func (s *server) routes() map[string]http.Handler {
	return map[string]http.Handler{
		"/healthz":           http.HandlerFunc(s.healthz),
		"/metrics":           s.bearer(http.HandlerFunc(s.metrics)),
		"/v1/status":         s.route(s.status),
		"/v1/findings":       s.route(whole(s.listFindings)),
		"/v1/findings/{id}":  s.route(whole(s.oneFinding)),
		"/v1/sessions":       s.route(whole(s.listSessions)),
		"/v1/hosts":          s.route(s.listHosts),
		"/v1/proposals":      s.route(s.listProposals),
		"/v1/proposals/{id}": s.route(s.oneProposal),
	}
}

type answerer func(*http.Request, *query.Reader) (any, error)

// whole fails while the fleet is away, since a program would take this host's part for all.
func whole(answer answerer) answerer {
	return func(r *http.Request, d *query.Reader) (any, error) {
		if err := d.FleetErr(); err != nil {
			return nil, err
		}
		return answer(r, d)
	}
}

func (s *server) route(answer answerer) http.Handler {
	return s.bearer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body any
		err := s.withReader(r.Context(), func(d *query.Reader) (err error) {
			body, err = answer(r, d)
			return err
		})
		if err != nil {
			status, message := s.explain(err)
			writeError(w, status, message)
			return
		}
		writeJSON(w, http.StatusOK, body)
	}))
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // only a client that has gone can fail it
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, struct {
		Error string `json:"error"`
	}{message})
}

func noRoute(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		writeError(w, http.StatusMethodNotAllowed, "the routes only read; decide on the page or the command line")
		return
	}
	writeError(w, http.StatusNotFound, "there is no such route; there are /v1/status, /v1/findings, /v1/sessions, /v1/proposals and /v1/hosts")
}

// healthz needs no token, so it says one word and costs the fleet nothing.
func (s *server) healthz(w http.ResponseWriter, r *http.Request) {
	var runStatus query.RunStatus
	err := s.withOwnReader(r.Context(), func(d *query.Reader) (err error) {
		runStatus, err = d.RunStatus(r.Context(), time.Now(), s.Setup().Config)
		return err
	})
	if err != nil {
		runStatus.Cycles = "unknown"
	}
	status := http.StatusOK
	if !runStatus.Healthy() {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, struct {
		Cycles string `json:"cycles"`
	}{runStatus.Cycles})
}

// heading starts every answer, as it does a report.
type heading struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
}

// listing starts an answer that is one page of a list.
type listing struct {
	heading
	Total int `json:"total"`
	// Next is the path and query of the next page, or null.
	Next *string `json:"next"`
}

func listed(now time.Time, p paging) listing {
	l := listing{heading: heading{report.Schema, now}, Total: p.Total}
	if p.Next != "" {
		l.Next = &p.Next
	}
	return l
}

type statusAnswer struct {
	listing
	query.RunStatus
	OpenFindings int               `json:"open_findings"`
	Unreadable   int               `json:"unreadable_sources"`
	ModelError   redact.Text       `json:"model_error"`
	Sessions     []finding.Session `json:"sessions"`
	Fleet        *fleetStatus      `json:"fleet,omitempty"`
}

// reportFor reads the report of the host that a query names, or of all.
func (s *server) reportFor(r *http.Request, d *query.Reader, q *params) (*report.Report, error) {
	host := q.host()
	if q.mistake != "" {
		return nil, q.done()
	}
	return d.Report(r.Context(), query.Query{Now: s.now(), Host: host})
}

func (s *server) status(r *http.Request, d *query.Reader) (any, error) {
	q := paramsOf(r.URL)
	rep, err := s.reportFor(r, d, q)
	if err != nil {
		return nil, err
	}
	runStatus, err := d.RunStatus(r.Context(), time.Now(), s.Setup().Config)
	if err != nil {
		return nil, err
	}
	live, p, err := pageOf(q, query.Live(rep.Sessions, rep.Now))
	return statusAnswer{listed(rep.Now, p), runStatus, rep.Count(nil), unreadable(rep), rep.Model.Error, live, statusOf(rep.Fleet)}, err
}

func unreadable(rep *report.Report) (n int) {
	for _, source := range rep.Sources {
		if !source.Error.IsZero() {
			n++
		}
	}
	return n
}

func (s *server) listFindings(r *http.Request, d *query.Reader) (any, error) {
	q := paramsOf(r.URL)
	search := q.search()
	search.Host = q.host()
	found, p, err := s.search(r.Context(), d, q, search)
	if err != nil {
		return nil, err
	}
	return struct {
		listing
		Findings []report.Finding `json:"findings"`
	}{listed(found.Report.Now, p), found.Page}, nil
}

func (s *server) oneFinding(r *http.Request, d *query.Reader) (any, error) {
	now, q := s.now(), paramsOf(r.URL)
	host := q.host()
	if err := q.done(); err != nil && q.values.Has("host") {
		return nil, err
	}
	f, err := d.FindingOn(r.Context(), now, host, r.PathValue("id"))
	return struct {
		heading
		Finding report.Finding `json:"finding"`
	}{heading{report.Schema, now}, f}, err
}

func (s *server) listSessions(r *http.Request, d *query.Reader) (any, error) {
	q := paramsOf(r.URL)
	rep, err := s.reportFor(r, d, q)
	if err != nil {
		return nil, err
	}
	filter := q.sessionFilter()
	page, p, err := pageOf(q, slices.DeleteFunc(rep.Sessions, func(session finding.Session) bool { return !filter.Matches(session) }))
	return struct {
		listing
		Sessions []finding.Session `json:"sessions"`
	}{listed(rep.Now, p), page}, err
}

func (s *server) listProposals(r *http.Request, d *query.Reader) (any, error) {
	list, err := fix.List(r.Context(), d.State(), s.now())
	if err != nil {
		return nil, err
	}
	q := paramsOf(r.URL)
	page, p, err := pageOf(q, q.fixesInState(list.Fixes))
	return struct {
		listing
		Proposals []report.Fix  `json:"proposals"`
		Branch    report.Branch `json:"branch"`
	}{listed(list.Now, p), page, list.Branch}, err
}

func (s *server) oneProposal(r *http.Request, d *query.Reader) (any, error) {
	rep, err := fix.Show(r.Context(), d.State(), s.now(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	return struct {
		heading
		Proposal report.FixDetail `json:"proposal"`
		Branch   report.Branch    `json:"branch"`
	}{heading{report.Schema, rep.Now}, rep.Fix, rep.Branch}, nil
}
