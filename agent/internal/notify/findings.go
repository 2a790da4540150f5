package notify

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// For flapWindow after a finding's return or escalation was sent, a further one must last for flapSettle first,
	// unless it is more severe or has a new value or session.
	flapWindow = 24 * time.Hour
	flapSettle = time.Hour
	// maxNamed bounds the sessions that a notice names for one finding.
	maxNamed = 8
)

func (c chooser) isNews(f ledger.Record) bool {
	if f.History || f.Severity < c.entry.Least() || f.Status == report.Ongoing && !c.first {
		return false
	}
	notified, known := c.notified[f.ID]
	if !known {
		return true
	}
	reborn := f.LastChange.Status == report.New && f.LastChange.At.After(notified.At) // it had been deleted, and its revisions with it
	if int64(f.Revision) <= notified.Revision && !reborn {
		return false
	}
	flaps := (notified.Revision > 1 || reborn) && c.now.Sub(notified.At) < flapWindow && f.Severity <= notified.Severity
	return !flaps || c.now.Sub(f.LastChange.At) >= flapSettle || f.Members.HasAfter(int(notified.Revision))
}

// findings makes one notice of all that is news in an incident.
func (c chooser) findings() (notices []outbox.Notice) {
	fresh := map[string]ledger.Record{}
	for _, f := range c.news.Findings.All() {
		if c.isNews(f) {
			fresh[f.ID] = f
			c.chosen[f.ID] = outbox.Notified{Revision: int64(f.Revision), Severity: f.Severity, At: c.now}
		}
	}
	linked := map[string][]string{}
	for _, incident := range c.news.Incidents {
		for _, id := range incident.Findings {
			linked[id] = incident.Findings
		}
	}
	for _, f := range c.news.Findings.All() {
		var group []ledger.Record
		for _, id := range append(slices.Clip(linked[f.ID]), f.ID) {
			if member, ok := fresh[id]; ok {
				group = append(group, member)
				delete(fresh, id)
			}
		}
		if len(group) > 0 {
			notices = append(notices, c.incident(group))
		}
	}
	return notices
}

// incident words one or more findings, the likely cause first.
func (c chooser) incident(group []ledger.Record) outbox.Notice {
	lead := group[0]
	notice := outbox.Notice{Status: string(lead.Status), Title: lead.Title, Command: c.command(fmt.Sprintf("show %.8s", lead.ID))}
	named := c.sessionsOf(lead)
	notice.Where, notice.Details = c.where(lead, named), []redact.Text{c.values(lead)}
	if len(named) > 0 {
		named = named[:1] // which is in Where
	}
	var others []redact.Text
	for i, f := range group {
		notice.Subjects, notice.Severity = append(notice.Subjects, f.ID), max(notice.Severity, f.Severity)
		for _, s := range c.sessionsOf(f) {
			if !slices.ContainsFunc(named, func(other finding.Session) bool { return other.ID == s.ID }) {
				named = append(named, s)
			}
		}
		if 0 < i && i <= maxLinked {
			others = append(others, redact.Join([]redact.Text{redact.Sprintf("Same incident: %s", f.Title), c.values(f)}, ". "))
		}
	}
	notice.Details = slices.Concat(notice.Details, c.alsoIn(named[min(len(c.sessionsOf(lead)), 1):]), others)
	if more := len(group) - 1 - maxLinked; more > 0 {
		notice.Details = append(notice.Details, redact.Sprintf("Same incident: %d more.", more))
	}
	if lead.Analysis != nil {
		notice.Details = append(notice.Details, redact.Sprintf("Model: %s", lead.Analysis.Cause))
	}
	notice.Details = append(notice.Details, lead.Remedy)
	return notice
}

// values names what this notifier has not heard of in a finding: its new values, or all that its title hides.
func (c chooser) values(f ledger.Record) redact.Text {
	news := f.News
	if notified, known := c.notified[f.ID]; known {
		news = f.WordsAfter(int(notified.Revision))
	}
	if len(news) > 0 {
		return redact.Sprintf("New: %s", finding.List(news))
	}
	if names := f.Names(); len(names) > 0 {
		return redact.Sprintf("Seen with: %s", finding.List(names))
	}
	return redact.Text{}
}

// sessionsOf returns the sessions of a finding that this notifier has not heard of, or else all of them.
func (c chooser) sessionsOf(f ledger.Record) []finding.Session {
	ids := f.Members.SessionsAfter(f.Finding.Finding, int(c.notified[f.ID].Revision))
	if len(ids) == 0 {
		ids = f.Sessions
	}
	return c.news.Sessions.Filter(func(s finding.Session) bool { return slices.Contains(ids, s.ID) }).All()
}

// alsoIn gives each further session a line.
func (c chooser) alsoIn(sessions []finding.Session) (lines []redact.Text) {
	for _, s := range sessions[:min(len(sessions), maxNamed-1)] {
		name := redact.Join([]redact.Text{c.Redactor.Text(s.Host), c.sessionName(s)}, ", ")
		lines = append(lines, redact.Sprintf("Also in %s, session %s", name, c.Redactor.Text(fmt.Sprintf("%.8s", s.ID))))
	}
	if more := len(sessions) - len(lines); more > 0 {
		lines = append(lines, redact.Sprintf("Also in %d more sessions.", more))
	}
	return lines
}

// where names the first of a finding's sessions, or else its file. A usage limit is the account's, and has no file.
func (c chooser) where(f ledger.Record, sessions []finding.Session) redact.Text {
	var hosts, place, among, times redact.Text
	if len(f.Hosts) > 1 {
		hosts = redact.Sprintf("%d hosts", len(f.Hosts))
	} else if len(f.Hosts) == 1 {
		hosts = c.Redactor.Text(f.Hosts[0].Name)
	}
	if len(sessions) > 0 {
		place = c.sessionName(sessions[0])
	} else if len(f.Evidence) > 0 && len(f.Sessions) < 2 && f.Kind != finding.SessionQuota {
		file := strings.ReplaceAll(f.Evidence[0].Path.String(), `\`, "/")
		_, name := path.Split(file)
		place = c.Redactor.Text(name)
	}
	if len(f.Sessions) > 1 {
		among = redact.Sprintf("%d sessions", len(f.Sessions))
	}
	if f.Count > 1 {
		times = redact.Sprintf("%d times", f.Count)
	}
	return redact.Join([]redact.Text{hosts, place, among, times}, ", ")
}
