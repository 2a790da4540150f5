package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/sqlite"
	"github.com/snagwatch/snagwatch/agent/report"
)

// sharePage is how many findings one transaction takes. It is small, since a far host holds their locks for several
// round trips each.
const sharePage = 25

// Share makes this ledger's copy of a host's sightings equal to its offer, and returns how many findings that changed.
//
// It keeps no queue. It compares digests and sends the difference, so joining, catching up, a source that became
// private, and a database or state folder restored from a backup are all the same case.
func (l *Ledger) Share(ctx context.Context, now time.Time, offer Offer) (changed int, err error) {
	if changed, err = l.share(ctx, now, offer); err != nil {
		return changed, fmt.Errorf("share findings: %w", err)
	}
	return changed, nil
}

func (l *Ledger) share(ctx context.Context, now time.Time, offer Offer) (int, error) {
	have, err := offer.digests(ctx)
	if err != nil {
		return 0, err
	}
	var done int
	err = l.mirror(ctx, offer.Host, "sightings", have, func(stale []string) error {
		groups, err := offer.byFinding(ctx, stale)
		if err != nil {
			return err
		}
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(groups)), sharePage) {
			page, err := offer.read(ctx, ids, groups)
			if err == nil {
				err = errors.Join(l.shareAliases(ctx, now, page), l.sharePage(ctx, now, offer, page))
			}
			if err != nil {
				return err
			}
			done += len(ids)
		}
		return nil
	})
	return done, err
}

// mirror calls send with the origins at which a host's rows of a table differ from have, its digests by origin. If their
// sum is that of the last time, it costs one query.
func (l *Ledger) mirror(ctx context.Context, host, table string, have map[string]int64, send func(stale []string) error) error {
	sum, stored := int64(1), int64(0)
	for _, digest := range have {
		sum += digest
	}
	if err := l.db.QueryRowContext(ctx, `SELECT `+table+`_digest FROM hosts WHERE host = $1`, host).Scan(&stored); err != nil || stored == sum {
		return err
	}
	note := func(sum int64) error {
		_, err := l.db.ExecContext(ctx, `UPDATE hosts SET `+table+`_digest = $2 WHERE host = $1`, host, sum)
		return err
	}
	if err := note(0); err != nil {
		return err
	}
	missing := maps.Clone(have)
	var stale []string
	err := sqlite.Each(ctx, l.db, `SELECT origin, digest FROM `+table+` WHERE host = $1 AND host <> '' AND origin <> $2`,
		[]any{host, silenceOrigin}, func(row *sql.Rows) error {
			var origin string
			var digest int64
			err := row.Scan(&origin, &digest)
			if own, kept := have[origin]; !kept || own != digest {
				stale = append(stale, origin)
			}
			delete(missing, origin)
			return err
		})
	if err == nil {
		err = send(slices.AppendSeq(stale, maps.Keys(missing)))
	}
	if err != nil {
		return err
	}
	return note(sum)
}

// shareAliases joins in the fleet what a host has joined, with the sightings of hosts that have not. An id keeps the
// first target that any host gave it.
func (l *Ledger) shareAliases(ctx context.Context, now time.Time, page []offered) error {
	for _, o := range page {
		if len(o.aliases) == 0 {
			continue
		}
		known, err := follow(ctx, l.db, o.aliases)
		if err != nil {
			return err
		}
		if len(known) == len(o.aliases) {
			continue
		}
		if err := l.write(ctx, func(tx sqlite.Executor) error { return absorbAll(ctx, tx, now, o) }); err != nil {
			return err
		}
	}
	return nil
}

func absorbAll(ctx context.Context, tx sqlite.Executor, now time.Time, o offered) error {
	known, err := follow(ctx, tx, append([]string{o.id}, o.aliases...))
	if err != nil {
		return err
	}
	to := cmp.Or(known[o.id], o.id)
	for _, from := range o.aliases {
		if known[from] != "" || from == to {
			continue
		}
		if err := absorb(ctx, tx, from, to, now); err != nil {
			return err
		}
		// No host may have shown it yet, and one may later.
		if err := run(ctx, tx, putAlias(from, to, now)); err != nil {
			return err
		}
	}
	return advance(ctx, tx, to, now)
}

// follow returns the present ids of those that are aliases.
func follow(ctx context.Context, q sqlite.Querier, ids []string) (map[string]string, error) {
	return pairs(ctx, q, `SELECT alias, finding FROM aliases WHERE alias IN `, ids)
}

func (l *Ledger) sharePage(ctx context.Context, now time.Time, offer Offer, page []offered) error {
	var ids, origins []string
	for _, o := range page {
		ids = append(ids, o.id)
		for _, c := range o.copies {
			origins = append(origins, c.origin)
		}
	}
	return l.writeBeside(ctx, func(tx sqlite.Executor, lock locker) error {
		aliases, err := follow(ctx, tx, ids)
		if err != nil {
			return err
		}
		// A row stays with the finding that it has been moved to, even once that alias is forgotten.
		placed, err := pairs(ctx, tx, `SELECT origin, finding FROM sightings WHERE host = $1 AND host <> '' AND origin IN `, origins, offer.Host)
		if err != nil {
			return err
		}
		touched := slices.Collect(maps.Values(placed))
		for _, id := range ids {
			touched = append(touched, cmp.Or(aliases[id], id))
		}
		if err := lock(touched...); err != nil {
			return err
		}
		for _, o := range page {
			if err := o.put(ctx, tx, offer, cmp.Or(aliases[o.id], o.id), placed); err != nil {
				return err
			}
		}
		return advanceAll(ctx, tx, touched, now)
	})
}

// put writes a host's sightings of one finding, which the fleet knows as id.
func (o offered) put(ctx context.Context, tx sqlite.Executor, offer Offer, id string, placed map[string]string) error {
	first := true
	for _, c := range o.copies {
		first = first && placed[c.origin] == ""
		if err := putCopy(ctx, tx, cmp.Or(placed[c.origin], id), offer.Host, c); err != nil {
			return err
		}
	}
	// What a host has long known is no news: a finding that it brings keeps its standing, and one that is over there
	// reopens nothing.
	over := o.life.mark == report.Resolved
	if !first || !over && !offer.Joining {
		return nil
	}
	standing, err := lifeOf(ctx, tx, id)
	if err != nil || standing.mark != "" && !over {
		return err
	}
	return putLife(ctx, tx, id, standing.join(o.life))
}

// putCopy withdraws a sighting whose count is 0.
func putCopy(ctx context.Context, tx sqlite.Executor, id, host string, c copied) error {
	if c.Finding.Count == 0 {
		_, err := tx.ExecContext(ctx, `DELETE FROM sightings WHERE host = $1 AND host <> '' AND origin = $2`, host, c.origin)
		return err
	}
	body, err := json.Marshal(c.Sighting)
	if err != nil {
		return err
	}
	source := host + "/" + string(c.Source)
	if c.Finding.ID != id { // the source may have shown both
		source += "/" + c.Finding.ID
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO sightings (finding, host, source, origin, state, severity, total, body, digest, unread)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (host, origin) WHERE host <> ''
		DO UPDATE SET state = $5, severity = $6, total = $7, body = $8, digest = $9, unread = $10`,
		id, host, source, c.origin, c.State, int64(c.Finding.Severity), c.Finding.Count, string(body), c.digest, c.unread)
	return err
}
