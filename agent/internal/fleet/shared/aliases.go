package shared

import (
	"cmp"
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// shareAliases joins in the fleet what a host has joined, with the source totals of hosts that have not. An id keeps the
// first target that any host gave it.
func (cl *Client) shareAliases(ctx context.Context, now time.Time, page []offered) error {
	for _, o := range page {
		if len(o.aliases) == 0 {
			continue
		}
		parts, _, err := cl.unjoined(ctx, cl.DB, o)
		if err == nil && len(parts) > 0 { // only then is it worth the whole fleet's lock
			err = cl.DB.Write(ctx, func(tx sqldb.Executor) error { return cl.absorbAll(ctx, tx, now, o) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unjoined returns the former ids of a host's finding that this login has yet to join, and the fleet's id of the whole.
func (cl *Client) unjoined(ctx context.Context, q sqldb.Querier, o offered) (parts []string, whole string, err error) {
	known, err := cl.follow(ctx, q, append([]string{o.id}, o.aliases...))
	if err != nil {
		return nil, "", err
	}
	whole = cmp.Or(known[o.id], o.id)
	for _, part := range o.aliases {
		if known[part] != "" || part == whole {
			continue
		}
		may, err := cl.mayJoin(ctx, q, part, whole)
		if err != nil {
			return nil, "", err
		}
		if may {
			parts = append(parts, part)
		}
	}
	return parts, whole, nil
}

func (cl *Client) absorbAll(ctx context.Context, tx sqldb.Executor, now time.Time, o offered) error {
	parts, whole, err := cl.unjoined(ctx, tx, o)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if err := ledger.Absorb(ctx, tx, part, whole, cl.aliasLogin(), now); err != nil {
			return err
		}
		// No host may have shown it yet, and one may later.
		if err := sqldb.Run(ctx, tx, ledger.PutAlias(part, whole, cl.aliasLogin(), now)); err != nil {
			return err
		}
	}
	return ledger.Advance(ctx, tx, now, whole)
}

// follow returns the present ids of those that are aliases. It passes over the aliases of other reporters, who could
// otherwise file a fault that is still to come under a muted one.
func (cl *Client) follow(ctx context.Context, q sqldb.Querier, ids []string) (map[string]string, error) {
	return ledger.FollowAliases(ctx, q, cl.aliasLogin(), ids)
}

// aliasLogin is the login under which this ledger's new aliases are kept, and whose aliases it follows beside everybody's.
func (cl *Client) aliasLogin() string {
	if cl.Decides() {
		return ""
	}
	return cl.Server.Login
}

// mayJoin reports whether this login may make one finding a part of another. A reporter may if no other login shows
// either or has an alias for the first. If it may not, see [Client.placeOf].
func (cl *Client) mayJoin(ctx context.Context, q sqldb.Querier, from, to string) (may bool, err error) {
	if cl.Decides() {
		return true, nil
	}
	err = q.QueryRowContext(ctx, `SELECT `+ownFinding("$1")+` AND `+ownFinding("$2")+`
		AND NOT EXISTS (SELECT 1 FROM aliases WHERE alias = $1)`, from, to).Scan(&may)
	return may, err
}

// placeOf returns the fleet's id for the source totals of a host's finding, given the aliases that this login follows.
//
// Where a reporter could not join a former id to it, they stay under that one, which keeps its status, mute and answer.
// They move only if the fleet has the wider finding already, and that would end no mute.
func (cl *Client) placeOf(ctx context.Context, q sqldb.Querier, now time.Time, o offered, aliases map[string]string) (string, error) {
	whole := cmp.Or(aliases[o.id], o.id)
	if cl.Decides() || len(o.aliases) == 0 {
		return whole, nil
	}
	muted, err := sqldb.Pairs(ctx, q, `SELECT id, (id IN (SELECT target FROM mutes WHERE ends_at > $1))::text FROM findings WHERE id IN `,
		append([]string{whole}, o.aliases...), now.UnixMilli())
	for _, former := range o.aliases {
		if muted[former] == "true" && muted[whole] != "true" {
			return former, err
		}
	}
	for _, former := range o.aliases {
		if muted[former] != "" && muted[whole] == "" {
			return former, err
		}
	}
	return whole, err
}
