package ledger

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/agent/internal/sqldb"
)

var errNoHost = errors.New("the fleet has forgotten this host, which joins again in its next cycle")

// mirror is what a host's rows of a table should be.
type mirror struct {
	table, host string
	// have holds their digests by origin, and beside is the digest of anything else that is sent with them.
	have   map[string]int64
	beside int64
}

// digestOf is never negative, so that Go and SQL agree on a sum modulo 2^63.
func digestOf(parts ...[]byte) int64 {
	hash := xxhash.New()
	for _, part := range parts {
		_, _ = hash.Write(part)
	}
	return int64(hash.Sum64() >> 1)
}

// send calls write with the origins at which the fleet's rows differ from m. Each of its transactions must [unsettle].
// If the sum of the digests is that of the last time, it costs one query.
func (l *Ledger) send(ctx context.Context, m mirror, write func(stale []string) error) error {
	sum, stored := 1+m.beside, int64(0)
	for _, digest := range m.have {
		sum += digest
	}
	err := l.db.QueryRowContext(ctx, `SELECT `+m.table+`_digest FROM hosts WHERE host = $1`, m.host).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) {
		return errNoHost
	} else if err != nil || stored == sum&math.MaxInt64 {
		return err
	}
	rows := ` FROM ` + m.table + ` WHERE host = $1 AND host <> '' AND origin <> '` + silenceOrigin + `'`
	missing := maps.Clone(m.have)
	var stale []string
	err = sqldb.Each(ctx, l.db, `SELECT origin, digest`+rows, []any{m.host}, func(row *sql.Rows) error {
		var origin string
		var digest int64
		err := row.Scan(&origin, &digest)
		if own, kept := m.have[origin]; !kept || own != digest {
			stale = append(stale, origin)
		}
		delete(missing, origin)
		return err
	})
	if err == nil {
		err = write(slices.AppendSeq(stale, maps.Keys(missing)))
	}
	if err != nil {
		return err
	}
	// The sum is of the rows as they are, so whatever changed on either side meanwhile is sent the next time.
	return l.applyBeside(ctx, "note what was sent", statement{
		`UPDATE hosts SET ` + m.table + `_digest = (SELECT (coalesce(sum(digest), 0) + 1 + $2::bigint) % 9223372036854775808` + rows + `) WHERE host = $1`,
		[]any{m.host, m.beside},
	})
}

// unsettle clears a host's sum, since its rows are about to change. It fails for a host that has been forgotten, whose
// rows nothing would ever delete.
func unsettle(ctx context.Context, tx sqldb.Executor, table, host string) error {
	found, err := column(ctx, tx, `UPDATE hosts SET `+table+`_digest = 0 WHERE host = $1 RETURNING host`, host)
	if err == nil && len(found) == 0 {
		return errNoHost
	}
	return err
}
