package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// metrics reads the state anew for each scrape, so serve and watch give the same figures. All are gauges, and every
// label's values are a fixed set of the program's: no id, path or title.
func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	m := gauges{prometheus.NewRegistry()}
	if err := s.withReader(r.Context(), func(d *query.Reader) error { return s.measure(r, d, m) }); err != nil {
		status, message := s.explain(err)
		writeError(w, status, message)
		return
	}
	m.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	promhttp.HandlerFor(m, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

var healths = finding.HealthStatusNames()

type gauges struct{ *prometheus.Registry }

func (g gauges) by(name, help string, labels ...string) *prometheus.GaugeVec {
	vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "snagwatch", Name: name, Help: help}, labels)
	g.MustRegister(vec)
	return vec
}

// each starts every value at 0, so that an alert can tell none from no data.
func (g gauges) each(name, help, label string, values []string) *prometheus.GaugeVec {
	vec := g.by(name, help, label)
	for _, value := range values {
		vec.WithLabelValues(value)
	}
	return vec
}

func (g gauges) one(name, help string) prometheus.Gauge { return g.by(name, help).WithLabelValues() }

func (g gauges) flag(name, help string, on bool) {
	if gauge := g.one(name, help); on {
		gauge.Set(1)
	}
}

// fleet leaves the hosts out while they cannot be counted, since 0 silent ones would read as good news.
func (g gauges) fleet(status *fleetStatus) {
	if g.flag("fleet_reachable", "1 if the fleet's database can be used. At 0 the other gauges cover this host alone.", status.Error == ""); status.Error != "" {
		return
	}
	hosts := g.by("fleet_hosts", "The fleet's hosts.", "state")
	for state, n := range map[string]int{
		report.HostReporting: status.Reporting, report.HostDegraded: status.Degraded, report.HostSilent: status.Silent, report.HostAway: status.Away,
	} {
		hosts.WithLabelValues(state).Set(float64(n))
	}
	g.one("fleet_hosts_with_unreadable_sources", "Hosts whose last cycle could not read a source.").Set(float64(status.WithUnreadable))
}

func (g gauges) proposals(ctx context.Context, d *query.Reader, now time.Time) error {
	fixes, err := fix.List(ctx, d.State(), now)
	if err != nil {
		return err
	}
	proposals := g.each("proposals", "Proposed fixes.", "state", fixStates)
	for _, f := range fixes.Fixes {
		proposals.WithLabelValues(f.State).Inc()
	}
	return nil
}

// among keeps a label's values fixed, whatever another host of a fleet has written.
func among[T ~string](known []T, value T) string {
	if !slices.Contains(known, value) {
		return "other"
	}
	return string(value)
}

func (s *server) measure(r *http.Request, d *query.Reader, g gauges) error {
	rep, err := d.Report(r.Context(), query.Query{Now: s.now()})
	if err != nil {
		return err
	}
	runStatus, err := d.RunStatus(r.Context(), time.Now(), s.Setup().Config)
	if err != nil {
		return err
	}
	if fleet := statusOf(rep.Fleet); fleet != nil {
		g.fleet(fleet)
	}
	if d.FleetErr() == nil { // only the fleet knows its proposals
		if err := g.proposals(r.Context(), d, rep.Now); err != nil {
			return err
		}
	}
	g.flag("cycles_healthy", "1 while cycles finish on schedule, as /healthz says.", runStatus.Healthy())
	g.flag("last_cycle_failed", "1 if the last scheduled cycle failed.", runStatus.LastError != nil && runStatus.LastError.Current)
	if last := g.one("last_cycle_timestamp_seconds", "When a cycle last finished, or 0."); runStatus.LastCycle != nil {
		last.Set(float64(runStatus.LastCycle.Unix()))
	}

	open := g.each("open_findings", "Open findings that are not history.", "severity", severities)
	kinds := g.by("findings", "Open findings, history included.", "kind", "severity", "status")
	for f, n := range rep.Counts() {
		if kinds.WithLabelValues(among(finding.Kinds(), f.Kind), f.Severity.String(), string(f.Status)).Add(float64(n)); !f.History {
			open.WithLabelValues(f.Severity.String()).Add(float64(n))
		}
	}
	g.one("muted_findings", "Findings that a mute hides.").Set(float64(rep.Muted))

	sessions := g.by("sessions", "Known sessions.", "agent", "state")
	for _, session := range rep.Sessions {
		sessions.WithLabelValues(among(agents, session.Agent), among(sessionStates, string(session.State))).Inc()
	}
	health := g.each("live_sessions", "Sessions that are open and have moved within 24 hours.", "health", healths)
	for _, session := range query.Live(rep.Sessions, rep.Now) {
		health.WithLabelValues(among(healths, string(session.Health.Status))).Inc()
	}

	read := g.one("last_cycle_read_bytes", "New content that the last cycle took in.")
	skipped := g.one("last_cycle_skipped_bytes", "Content that the last cycle left unread.")
	for _, source := range rep.Sources {
		read.Add(float64(source.BytesRead))
		skipped.Add(float64(skippedBytes(source)))
	}
	g.one("unreadable_sources", "Sources that the last cycle could not read.").Set(float64(unreadable(rep)))
	g.one("last_cycle_model_calls", "Requests that the last cycle sent to the model.").Set(float64(rep.Model.Calls))
	g.one("last_cycle_model_tokens", "Tokens that the last cycle spent.").Set(float64(rep.Model.Tokens))
	g.flag("model_failing", "1 if an explanation is missing because of an error.", !rep.Model.Error.IsZero())
	return nil
}
