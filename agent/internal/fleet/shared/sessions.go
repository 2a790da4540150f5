package shared

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// MaxSharedSessions is how many of a host's sessions the fleet holds. The most recently active stay.
	MaxSharedSessions = 1000
	// MaxFleetSessions is the same for all the other hosts' sessions in a report.
	MaxFleetSessions = 10_000
	// SessionsPerWrite is how many one transaction takes.
	SessionsPerWrite = 100
)

// ShareSessions makes these the host's sessions in the fleet. leftOut counts those beyond [MaxSharedSessions].
func (cl *Client) ShareSessions(ctx context.Context, host string, sessions []finding.Session, leftOut int) error {
	have, puts := map[string]int64{}, map[string]sqldb.Statement{}
	for _, s := range sessions {
		body, err := json.Marshal(s)
		if err != nil {
			return err
		}
		origin := finding.ID("session", s.ID, s.Source)
		have[origin] = digestOf(body, []byte(origin))
		puts[origin] = sqldb.Stmt(
			`INSERT INTO sessions VALUES ($1, $2, `+sealed("$3::bigint", "$4::bigint, $5::text")+`, $4, $5)
			ON CONFLICT (host, origin) DO UPDATE SET digest = excluded.digest, last_active = $4, body = $5`,
			host, origin, have[origin], s.LastActive.UnixMilli(), string(body))
	}
	err := cl.send(ctx, mirror{table: sharedSessions, host: host, have: have, extra: int64(leftOut)}, func(stale []string) error {
		statements := []sqldb.Statement{sqldb.Stmt(`UPDATE hosts SET sessions_left_out = $2 WHERE host = $1`, host, leftOut)}
		for _, origin := range stale {
			put, kept := puts[origin]
			if !kept {
				put = sqldb.Stmt(`DELETE FROM sessions WHERE host = $1 AND origin = $2`, host, origin)
			}
			statements = append(statements, put)
		}
		for page := range slices.Chunk(statements, SessionsPerWrite) {
			err := cl.DB.WriteBeside(ctx, func(tx sqldb.Executor, _ sqldb.Locker) error {
				if err := lockHost(ctx, tx, host); err != nil {
					return err
				}
				return sqldb.Run(ctx, tx, page...)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return sqldb.Wrap(err, "share sessions")
}

// OthersSessions returns the sessions of the hosts of this name, or with no name of all, but for those of the host that
// looks. It also counts those that it has no room for, or cannot read.
func (cl *Client) OthersSessions(ctx context.Context, name string) (sessions []finding.Session, leftOut int, err error) {
	chosen, args := ledger.HostCondition(name, cl.identity.Host)
	chosen = ` FROM sessions WHERE host <> $1 AND ` + chosen
	err = sqldb.Each(ctx, cl.DB, fmt.Sprintf(`SELECT host, body%s ORDER BY last_active DESC, host, origin LIMIT %d`, chosen, MaxFleetSessions),
		args, func(row *sql.Rows) error {
			var (
				host string
				body sql.RawBytes
				s    finding.Session
			)
			if err := row.Scan(&host, &body); err != nil {
				return err
			}
			if cl.Redactor.Unmarshal(body, &s) == nil {
				s.Host = ledger.HostName(host)
				cleanSession(&s)
				sessions = append(sessions, s)
			} else {
				leftOut++
			}
			return nil
		})
	if err == nil && len(sessions)+leftOut == MaxFleetSessions {
		err = cl.DB.QueryRowContext(ctx, `SELECT count(*)`+chosen, args...).Scan(&leftOut)
		leftOut = max(leftOut-len(sessions), 0)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the fleet's sessions: %w", err)
	}
	return sessions, leftOut, nil
}

func cleanSession(s *finding.Session) {
	for _, field := range []*string{&s.ID, &s.Agent, &s.Parent, (*string)(&s.State), (*string)(&s.Health.Status)} {
		*field = ledger.SafeName(*field)
	}
}
