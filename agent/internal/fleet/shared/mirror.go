package shared

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

// ErrForgotten is the error for a host that was forgotten while it reported.
var ErrForgotten = errors.New("the fleet has forgotten this host, which joins again in its next cycle")

// sharedTable is a table of which each host has a share, with a row for each origin.
type sharedTable struct {
	name string
	// digest is SQL for the digest that a row was sent with. It gives another if the row has been changed since.
	digest string
	// extra is SQL for the value in the host's row that is sent with these.
	extra string
}

var (
	sharedTotals = sharedTable{name: "sightings", extra: "0", digest: `
		CASE WHEN ` + wellPlaced + ` AND (state = 'copied' OR (SELECT true FROM findings WHERE id = finding))
		THEN ` + sealed("digest", "state, severity, total, unread, body") + ` ELSE 0 END`}
	sharedSessions = sharedTable{name: "sessions", extra: "sessions_left_out", digest: sealed("digest", "last_active, body")}
)

// wellPlaced is true of a source total that is filed as its origin, FINDING:SOURCE, says. Its source column is HOST/SOURCE,
// with a further part once it has been moved to a wider finding.
const wellPlaced = `(starts_with(source || '/', host || '/' || split_part(origin, ':', 2) || '/')
	AND (finding = split_part(origin, ':', 1) OR source LIKE '%/%/%'))`

// sealed returns SQL that mixes a hash of some values into a digest. Mixing the same in again takes it out, so a stored
// digest yields the one that was sent only while its row holds those values.
func sealed(digest, values string) string {
	return `((` + digest + ` # hashtextextended(concat_ws(' ', ` + values + `), 0)) & 9223372036854775807)`
}

// mirror is what a host's rows of a table should be.
type mirror struct {
	table sharedTable
	host  string
	// have holds their digests by origin, and extra is as in the table.
	have  map[string]int64
	extra int64
}

// digestOf is never negative, so that Go and SQL agree on a sum modulo 2^63.
func digestOf(parts ...[]byte) int64 {
	hash := xxhash.New()
	for _, part := range parts {
		_, _ = hash.Write(part)
	}
	return int64(hash.Sum64() >> 1)
}

// send calls write with the origins at which the fleet's rows differ from m. Each of its transactions must [lockHost].
// If the sums of the digests agree, it costs one query.
func (cl *Client) send(ctx context.Context, m mirror, write func(stale []string) error) error {
	sum, stored := m.extra, int64(0)
	for _, digest := range m.have {
		sum += digest + 1 // so that a row whose digest is 0 counts
	}
	rows := ` FROM ` + m.table.name + ` WHERE host = $1 AND host <> '' AND origin <> '` + silenceOrigin + `'`
	err := cl.DB.QueryRowContext(ctx, `
		SELECT (`+m.table.extra+` + (SELECT coalesce(sum(`+m.table.digest+`), 0) + count(*)`+rows+`)) % 9223372036854775808
		FROM hosts WHERE host = $1`, m.host).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrForgotten
	} else if err != nil || stored == sum&math.MaxInt64 {
		return err
	}
	missing := maps.Clone(m.have)
	var stale []string
	err = sqldb.Each(ctx, cl.DB, `SELECT origin, `+m.table.digest+rows, []any{m.host}, func(row *sql.Rows) error {
		var origin string
		var digest int64
		err := row.Scan(&origin, &digest)
		if own, kept := m.have[origin]; !kept || own != digest {
			stale = append(stale, origin)
		}
		delete(missing, origin)
		return err
	})
	if err != nil {
		return err
	}
	return write(slices.AppendSeq(stale, maps.Keys(missing)))
}

// lockHost holds a host's row while its share changes. It fails for a host that has been forgotten, whose rows nothing
// would ever delete.
func lockHost(ctx context.Context, tx sqldb.Executor, host string) error {
	found, err := sqldb.Column(ctx, tx, `SELECT host FROM hosts WHERE host = $1 FOR UPDATE`, host)
	if err == nil && len(found) == 0 {
		return ErrForgotten
	}
	return err
}
