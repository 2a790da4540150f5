package fix

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxPlaces is how many logs, and how many hosts, are named as where a fault was seen.
	maxPlaces = 3
	// recountAfter is how much later a fault must have occurred for its count on the forge to be written anew, unless
	// that has doubled. Each rewrite edits the pull request.
	recountAfter = time.Hour
)

// seenOf names logs without their folders, since the forge has more readers than this machine.
func (l *Lane) seenOf(f report.Finding) proposal.Seen {
	if f.Lesson != nil { // a transcript's name tells a reviewer nothing
		return proposal.Seen{Count: f.Count, First: f.FirstSeen, Last: f.LastSeen}
	}
	var sources []redact.Text
	for _, e := range f.Evidence {
		sources = append(sources, e.Path)
	}
	for _, slot := range f.Slots {
		if slot.Name == finding.SourceSlot && len(slot.Values) > 1 {
			sources = nil // the evidence is only a sample
			for _, value := range slot.Values {
				sources = append(sources, value.Text)
			}
		}
	}
	var logs, hosts []string
	for _, source := range sources {
		name := path.Base(strings.ReplaceAll(source.String(), `\`, "/"))
		if !source.IsZero() && !slices.Contains(logs, name) {
			logs = append(logs, name)
		}
	}
	for _, host := range f.Hosts {
		hosts = append(hosts, host.Name)
	}
	where := redact.Join([]redact.Text{l.firstPlaces(logs), l.firstPlaces(hosts)}, " on ")
	return proposal.Seen{Count: f.Count, First: f.FirstSeen, Last: f.LastSeen, Where: where}
}

func (l *Lane) firstPlaces(names []string) redact.Text {
	text := l.redactor.Text(strings.Join(names[:min(len(names), maxPlaces)], ", "))
	if len(names) > maxPlaces {
		return redact.Sprintf("%s and others", text)
	}
	return text
}

// recount brings up to date how often the faults of the fixes on the forge have been seen. It never lowers a count, as
// a cycle may cover only some sources.
func (l *Lane) recount(ctx context.Context, subjects []report.Finding) error {
	all, err := l.ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	for _, p := range all {
		i := slices.IndexFunc(subjects, func(s report.Finding) bool { return s.ID == p.Finding })
		if i < 0 || p.State != proposal.Pending && !p.Offered() {
			continue
		}
		was, is := p.Seen, l.seenOf(subjects[i])
		if is.Count <= was.Count || is.Count < 2*was.Count && is.Last.Sub(was.Last) < recountAfter {
			continue
		}
		if err := l.ledger.Amend(ctx, p.ID, func(p *proposal.Proposal) { p.Seen = is }); err != nil {
			return err
		}
	}
	return nil
}
