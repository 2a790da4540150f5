package shared

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Offer is what a host shares of its own ledger.
type Offer struct {
	Host string
	Own  *ledger.Ledger
	// Withheld, unless it is nil, picks the source totals that must not leave the host.
	Withheld func(ledger.SourceTotal) bool
	// Unread holds the sources whose silence proves nothing.
	Unread map[ledger.SourceID]bool
	// Path names a source, for the selectors of other hosts.
	Path func(ledger.SourceID) redact.Text
	// Joining is set until the host has once shared all that it has with this fleet.
	Joining bool
}

// offered is the changed part of one finding in a host's own ledger.
type offered struct {
	id      string
	own     ledger.Lifecycle
	aliases []string
	copies  []copied
}

// copied is a source total on its way to the fleet.
type copied struct {
	ledger.SourceTotal
	origin         string
	digest, unread int64
}

// each yields the own source totals that may leave. Unless decode is set, it may leave their SourceTotal empty.
func (o Offer) each(ctx context.Context, where string, args []any, decode bool, yield func(copied)) error {
	return sqldb.Each(ctx, o.Own.DB, `SELECT finding, source, body FROM sightings WHERE host = ''`+where, args, func(row *sql.Rows) error {
		var (
			id     string
			source ledger.SourceID
			body   sql.RawBytes
			c      copied
		)
		if err := row.Scan(&id, &source, &body); err != nil {
			return err
		}
		if o.Unread[source] {
			c.unread = 1
		}
		c.origin, c.digest = id+":"+string(source), digestOf(body, []byte{byte(c.unread)})
		if decode || o.Withheld != nil {
			if err := o.Own.Redactor.Unmarshal(body, &c.SourceTotal); err != nil {
				return fmt.Errorf("finding %s: %w", id, err)
			}
		}
		if o.Withheld == nil || !o.Withheld(c.SourceTotal) {
			yield(c)
		}
		return nil
	})
}

func (o Offer) digests(ctx context.Context) (map[string]int64, error) {
	digests := map[string]int64{}
	return digests, o.each(ctx, "", nil, false, func(c copied) { digests[c.origin] = c.digest })
}

// byFinding groups origins by their finding's present id, so that counts which have moved to a wider finding leave the
// narrow one in the same transaction.
func (o Offer) byFinding(ctx context.Context, origins []string) (map[string][]string, error) {
	ids := make([]string, len(origins))
	for i, origin := range origins {
		ids[i], _, _ = strings.Cut(origin, ":")
	}
	aliases, err := ledger.FollowAliases(ctx, o.Own.DB, "", ids)
	groups := map[string][]string{}
	for i, id := range ids {
		id = cmp.Or(aliases[id], id)
		groups[id] = append(groups[id], origins[i])
	}
	return groups, err
}

// read returns what stands at the origins of these findings. Where nothing does, the copy is a withdrawal.
func (o Offer) read(ctx context.Context, ids []string, origins map[string][]string) (page []offered, err error) {
	for _, id := range ids {
		found, next := map[string]copied{}, offered{id: id}
		if err := o.each(ctx, ` AND finding = $1`, []any{id}, true, func(c copied) { found[c.origin] = c }); err != nil {
			return nil, err
		}
		for _, origin := range origins[id] {
			c := found[origin]
			c.origin = origin
			if o.Path != nil {
				c.Path = o.Path(c.Source)
			}
			next.copies = append(next.copies, c)
		}
		if len(found) > 0 {
			next.own, err = ledger.LifecycleOf(ctx, o.Own.DB, id)
			if err != nil {
				return nil, err
			}
			next.aliases, err = sqldb.Column(ctx, o.Own.DB, `SELECT alias FROM aliases WHERE finding = $1 ORDER BY made_at, alias`, id)
			if err != nil {
				return nil, err
			}
		}
		page = append(page, next)
	}
	return page, nil
}
