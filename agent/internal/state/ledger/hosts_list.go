package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Hosts returns a fleet's hosts by name: the one of this name, or with none all. Of short-lived ones that share a name,
// the last to report speaks for all.
func (l *Ledger) Hosts(ctx context.Context, now time.Time, name string) ([]report.Host, error) {
	chosen, args := ofName(name)
	hosts, places := []report.Host{}, map[string]int{}
	err := sqldb.Each(ctx, l.db, `
		SELECT host, presence, release, seen_at, due_at, unreadable, sessions_left_out, login, reads, lost FROM hosts WHERE `+chosen+`
		ORDER BY seen_at`, args, func(row *sql.Rows) error {
		var (
			h              report.Host
			release, reads string
			seenAt, dueAt  int64
		)
		err := row.Scan(&h.Name, &h.Presence, &release, &seenAt, &dueAt, &h.Unreadable, &h.SessionsLeftOut, &h.Login, &reads, &h.Lost)
		h.Name, h.Presence, h.Version, h.LastSeen = hostName(h.Name), word(h.Presence), l.redactor.Text(release), time.UnixMilli(seenAt).UTC()
		h.Login, h.Reads = word(h.Login), formatCounts(reads)
		h.State = hostState(h, now.UnixMilli() > dueAt)
		if _, known := places[h.Name]; !known {
			places[h.Name], hosts = len(hosts), append(hosts, h)
		}
		hosts[places[h.Name]] = h
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the hosts: %w", err)
	}
	slices.SortFunc(hosts, func(a, b report.Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts, nil
}

// formatCounts decodes a host's reads column. It returns nil if that holds no counts, as any host may have written it.
func formatCounts(stored string) map[string]int {
	var counts map[string]int
	if json.Unmarshal([]byte(stored), &counts) != nil || counts == nil {
		return nil
	}
	tamed := make(map[string]int, len(counts))
	for format, n := range counts {
		tamed[word(format)] += n
	}
	return tamed
}

func hostState(h report.Host, late bool) string {
	switch {
	case !late && (h.ReadsNothing() || h.Lost > 0):
		return report.HostDegraded
	case !late:
		return report.HostReporting
	case h.Presence == "always":
		return report.HostSilent
	}
	return report.HostAway
}
