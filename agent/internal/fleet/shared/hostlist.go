package shared

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Hosts returns a fleet's hosts by name: the one of this name, or with none all. Of short-lived ones that share a name,
// the last to report speaks for all.
func (cl *Client) Hosts(ctx context.Context, now time.Time, name string) ([]report.Host, error) {
	chosen, args := ledger.HostCondition(name)
	byName := map[string]report.Host{}
	err := sqldb.Each(ctx, cl.DB, `
		SELECT host, presence, release, seen_at, due_at, unreadable, sessions_left_out, login, reads, lost FROM hosts WHERE `+chosen+`
		ORDER BY seen_at`, args, func(row *sql.Rows) error {
		var (
			h              report.Host
			release, reads string
			seenAt, dueAt  int64
		)
		err := row.Scan(&h.Name, &h.Presence, &release, &seenAt, &dueAt, &h.Unreadable, &h.SessionsLeftOut, &h.Login, &reads, &h.Lost)
		h.Name = ledger.HostName(h.Name)
		h.Presence = ledger.SafeName(h.Presence)
		h.Version = cl.Redactor.Text(release)
		h.LastSeen = time.UnixMilli(seenAt).UTC()
		h.Login = ledger.SafeName(h.Login)
		h.Reads = formatCounts(reads)
		h.State = hostState(h, now.UnixMilli() > dueAt)
		byName[h.Name] = h
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("list the hosts: %w", err)
	}
	hosts := slices.AppendSeq([]report.Host{}, maps.Values(byName))
	slices.SortFunc(hosts, func(a, b report.Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts, nil
}

// formatCounts decodes a host's reads column. It returns nil if that holds no counts, as any host may have written it.
func formatCounts(stored string) map[string]int {
	var counts map[string]int
	if json.Unmarshal([]byte(stored), &counts) != nil || counts == nil {
		return nil
	}
	safe := make(map[string]int, len(counts))
	for format, n := range counts {
		safe[ledger.SafeName(format)] += n
	}
	return safe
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
