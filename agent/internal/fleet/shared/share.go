package shared

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// FindingsPerWrite is how many findings one transaction takes. It is small, since a far host holds their locks for several
// round trips each.
const FindingsPerWrite = 25

// Share makes this ledger's copy of a host's source totals equal to its offer, and returns how many findings that changed.
//
// It keeps no queue. It compares digests and sends the difference, so joining, catching up, a source that became
// private, rows that somebody changed, and a database or state folder restored from a backup are all the same case.
func (cl *Client) Share(ctx context.Context, now time.Time, offer Offer) (int, error) {
	changed, err := cl.share(ctx, now, offer)
	return changed, sqldb.Wrap(err, "share findings")
}

func (cl *Client) share(ctx context.Context, now time.Time, offer Offer) (int, error) {
	have, err := offer.digests(ctx)
	if err != nil {
		return 0, err
	}
	var done int
	err = cl.send(ctx, mirror{table: sharedTotals, host: offer.Host, have: have}, func(stale []string) error {
		groups, err := offer.byFinding(ctx, stale)
		if err != nil {
			return err
		}
		pages, err := cl.pages(ctx, slices.Sorted(maps.Keys(groups)))
		if err != nil {
			return err
		}
		for _, ids := range pages {
			page, err := offer.read(ctx, ids, groups)
			if err == nil {
				err = cl.shareAliases(ctx, now, page)
			}
			if err == nil {
				err = cl.writePage(ctx, now, offer, page)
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

// pages keeps together the ids that are one finding in the fleet, so that counts which move between them, as when a state
// folder is restored from before they were joined, are never there twice or not at all.
func (cl *Client) pages(ctx context.Context, ids []string) (pages [][]string, err error) {
	aliases, err := cl.follow(ctx, cl.DB, ids)
	parts := map[string][]string{}
	for _, id := range ids {
		whole := cmp.Or(aliases[id], id)
		parts[whole] = append(parts[whole], id)
	}
	for wholes := range slices.Chunk(slices.Sorted(maps.Keys(parts)), FindingsPerWrite) {
		var page []string
		for _, whole := range wholes {
			page = append(page, parts[whole]...)
		}
		pages = append(pages, page)
	}
	return pages, err
}

// writePage stores one page of a host's findings in one transaction.
func (cl *Client) writePage(ctx context.Context, now time.Time, offer Offer, page []offered) error {
	var ids, origins []string
	for _, o := range page {
		ids = append(ids, o.id)
		for _, c := range o.copies {
			origins = append(origins, c.origin)
		}
	}
	return cl.DB.WriteBeside(ctx, func(tx sqldb.Executor, lock sqldb.Locker) error {
		aliases, err := cl.follow(ctx, tx, ids)
		if err != nil {
			return err
		}
		// A row stays with the finding that it has been moved to, even once that alias is forgotten.
		const rows = ` FROM sightings WHERE host = $1 AND host <> '' AND `
		placed, err := sqldb.Pairs(ctx, tx, `SELECT origin, finding`+rows+wellPlaced+` AND origin IN `, origins, offer.Host)
		if err != nil {
			return err
		}
		strays, err := sqldb.Pairs(ctx, tx, `SELECT origin, finding`+rows+`NOT `+wellPlaced+` AND origin IN `, origins, offer.Host)
		if err != nil {
			return err
		}
		touched := slices.AppendSeq(slices.Collect(maps.Values(placed)), maps.Values(strays))
		places := map[string]string{}
		for _, o := range page {
			places[o.id], err = cl.placeOf(ctx, tx, now, o, aliases)
			if err != nil {
				return err
			}
			touched = append(touched, places[o.id])
		}
		if err := lock(touched...); err != nil {
			return err
		}
		if err := lockHost(ctx, tx, offer.Host); err != nil {
			return err
		}
		for origin, id := range strays {
			if err := errors.Join(putCopy(ctx, tx, id, offer.Host, copied{origin: origin}), ledger.Advance(ctx, tx, now, id)); err != nil {
				return err
			}
		}
		return cl.putPage(ctx, tx, now, offer, page, placed, places)
	})
}

// putPage writes a page's rows, and advances their findings. A row goes to the finding that placed gives for its origin,
// or else to the one that places gives for the host's id.
func (cl *Client) putPage(ctx context.Context, tx sqldb.Executor, now time.Time, offer Offer, page []offered, placed, places map[string]string) error {
	atHost, changed := map[string]ledger.Lifecycle{}, map[string][]ledger.SourceTotal{} // by the fleet's id
	for _, o := range page {
		bearsOn := map[string]bool{}
		for _, c := range o.copies {
			id := cmp.Or(placed[c.origin], places[o.id])
			bearsOn[id] = true
			changed[id] = append(changed[id], c.SourceTotal)
			if err := putCopy(ctx, tx, id, offer.Host, c); err != nil {
				return err
			}
		}
		for id := range bearsOn {
			atHost[id] = atHost[id].Join(o.own)
		}
	}
	for id, own := range atHost {
		sent := ledger.HostChange{Totals: changed[id], Own: own, Login: cl.aliasLogin(), Joining: offer.Joining, Ahead: cl.Server.Ahead()}
		if err := ledger.AdvanceFromHost(ctx, tx, id, now, sent); err != nil {
			return err
		}
	}
	return nil
}

// putCopy stores a host's source total under the finding id, or deletes it if its count is 0.
func putCopy(ctx context.Context, tx sqldb.Executor, id, host string, c copied) error {
	if c.Finding.Count == 0 {
		_, err := tx.ExecContext(ctx, `DELETE FROM sightings WHERE host = $1 AND host <> '' AND origin = $2`, host, c.origin)
		return err
	}
	body, err := json.Marshal(c.SourceTotal)
	if err != nil {
		return err
	}
	source := host + "/" + string(c.Source)
	if c.Finding.ID != id { // the source may have shown both
		source += "/" + c.Finding.ID
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO sightings (finding, host, source, origin, state, severity, total, body, digest, unread)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, `+sealed("$9::bigint", "$5::text, $6::bigint, $7::bigint, $10::bigint, $8::text")+`, $10)
		ON CONFLICT (host, origin) WHERE host <> ''
		DO UPDATE SET state = $5, severity = $6, total = $7, body = $8, digest = excluded.digest, unread = $10`,
		id, host, source, c.origin, c.State, int64(c.Finding.Severity), c.Finding.Count, string(body), c.digest, c.unread)
	return err
}
