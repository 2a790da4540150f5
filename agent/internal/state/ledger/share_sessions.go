package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// MaxSharedSessions is how many of a host's sessions the fleet holds, and maxFleetSessions how many of all other
	// hosts' a report does. The most recently active stay.
	MaxSharedSessions = 1000
	maxFleetSessions  = 10_000
	// sessionPage is how many one transaction takes.
	sessionPage = 100
)

// OpenSessions returns, in order, the sessions that the open findings name.
func (l *Ledger) OpenSessions(ctx context.Context) (ids []string, err error) {
	err = sqldb.Each(ctx, l.db, `SELECT s.body FROM findings f JOIN sightings s ON s.finding = f.id WHERE f.seen_in = '' AND f.mark <> 'resolved'`,
		nil, func(row *sql.Rows) error {
			var body sql.RawBytes
			var s struct {
				Finding struct {
					Sessions []string `json:"sessions"`
				} `json:"finding"`
			}
			err := row.Scan(&body)
			if err == nil {
				err = json.Unmarshal(body, &s)
			}
			ids = append(ids, s.Finding.Sessions...)
			return err
		})
	if err != nil {
		return nil, fmt.Errorf("list the findings' sessions: %w", err)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// ShareSessions makes these the host's sessions in the fleet. leftOut counts those beyond [MaxSharedSessions].
func (l *Ledger) ShareSessions(ctx context.Context, host string, sessions []finding.Session, leftOut int) error {
	have, puts := map[string]int64{}, map[string]statement{}
	for _, s := range sessions {
		body, err := json.Marshal(s)
		if err != nil {
			return err
		}
		origin := finding.ID("session", s.ID, s.Source)
		have[origin] = digestOf(body, []byte(origin))
		puts[origin] = statement{
			`INSERT INTO sessions VALUES ($1, $2, ` + sealed("$3::bigint", "$4::bigint, $5::text") + `, $4, $5)
			ON CONFLICT (host, origin) DO UPDATE SET digest = excluded.digest, last_active = $4, body = $5`,
			[]any{host, origin, have[origin], s.LastActive.UnixMilli(), string(body)},
		}
	}
	err := l.send(ctx, mirror{table: sharedSessions, host: host, have: have, beside: int64(leftOut)}, func(stale []string) error {
		statements := []statement{{`UPDATE hosts SET sessions_left_out = $2 WHERE host = $1`, []any{host, leftOut}}}
		for _, origin := range stale {
			put, kept := puts[origin]
			if !kept {
				put = statement{`DELETE FROM sessions WHERE host = $1 AND origin = $2`, []any{host, origin}}
			}
			statements = append(statements, put)
		}
		for page := range slices.Chunk(statements, sessionPage) {
			err := l.writeBeside(ctx, func(tx sqldb.Executor, _ locker) error {
				if err := lockHost(ctx, tx, host); err != nil {
					return err
				}
				return run(ctx, tx, page...)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("share sessions: %w", err)
	}
	return nil
}

// OthersSessions returns the sessions of the hosts of this name, or with no name of all, but for those of the host that
// looks. It also counts those that it has no room for, or cannot read.
func (l *Ledger) OthersSessions(ctx context.Context, name string) (sessions []finding.Session, leftOut int, err error) {
	chosen, args := ofName(name, l.identity.Host)
	chosen = ` FROM sessions WHERE host <> $1 AND ` + chosen
	err = sqldb.Each(ctx, l.db, fmt.Sprintf(`SELECT host, body%s ORDER BY last_active DESC, host, origin LIMIT %d`, chosen, maxFleetSessions),
		args, func(row *sql.Rows) error {
			var (
				host string
				body sql.RawBytes
				s    finding.Session
			)
			if err := row.Scan(&host, &body); err != nil {
				return err
			}
			if l.redactor.Unmarshal(body, &s) == nil {
				s.Host = hostName(host)
				tameSession(&s)
				sessions = append(sessions, s)
			} else {
				leftOut++
			}
			return nil
		})
	if err == nil && len(sessions)+leftOut == maxFleetSessions {
		err = l.db.QueryRowContext(ctx, `SELECT count(*)`+chosen, args...).Scan(&leftOut)
		leftOut = max(leftOut-len(sessions), 0)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the fleet's sessions: %w", err)
	}
	return sessions, leftOut, nil
}
