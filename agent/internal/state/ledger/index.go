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
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// maxPlainTotals bounds the source totals of a plain finding.
	maxPlainTotals = 64
	// backfillPage is how many findings of an older ledger are indexed in one transaction.
	backfillPage = 2000
	// unknownKind is indexed for a fleet's findings, and for one with no readable source total, where reading it gives the error.
	unknownKind finding.Kind = "unknown"
)

// Places lists the sources of a plain finding: one that is made only of events, in no session. All that a report needs
// in order to count and rank it is in its own row. For any other finding it is empty, and so for all of a fleet's,
// whose selectors need to know each source total's host and path.
type Places string

// Sources returns the ids in the list.
func (p Places) Sources() (ids []SourceID) {
	for id := range strings.FieldsSeq(string(p)) {
		ids = append(ids, SourceID(id))
	}
	return ids
}

// index is the part of a finding's row that repeats what its source totals say.
type index struct {
	kind     finding.Kind
	lastSeen int64
	places   Places
}

// indexOf stops at the first source total that keeps the finding from being plain.
func indexOf(ctx context.Context, tx sqldb.Executor, id string) (index, error) {
	at, plain := index{kind: unknownKind, lastSeen: time.Time{}.UnixMicro()}, true
	var sources []string
	err := sqldb.Each(ctx, tx, `SELECT source, state, body FROM sightings WHERE finding = $1 ORDER BY host, source LIMIT $2`,
		[]any{id, maxPlainTotals + 1}, func(row *sql.Rows) error {
			if !plain {
				return nil
			}
			var (
				source string
				state  State
				body   sql.RawBytes
				seen   struct {
					Finding struct {
						Kind     finding.Kind `json:"kind"`
						LastSeen time.Time    `json:"last_seen"`
						Sessions []string     `json:"sessions"`
					} `json:"finding"`
				}
			)
			if err := row.Scan(&source, &state, &body); err != nil {
				return err
			}
			if plain = json.Unmarshal(body, &seen) == nil && seen.Finding.Kind != ""; plain {
				at.kind, at.lastSeen = seen.Finding.Kind, max(at.lastSeen, seen.Finding.LastSeen.UnixMicro())
				sources = append(sources, source)
				plain = state == Occurred && len(seen.Finding.Sessions) == 0 && len(sources) <= maxPlainTotals
			}
			return nil
		})
	if plain {
		slices.Sort(sources)
		at.places = Places(strings.Join(slices.Compact(sources), " "))
	}
	return at, err
}

// backfill indexes the findings that a release with no index recorded.
func (l *Ledger) backfill(ctx context.Context) error {
	for {
		ids, err := l.ids(ctx, `SELECT id FROM findings WHERE seen_in = '' AND kind = '' LIMIT $1`, backfillPage)
		if err != nil || len(ids) == 0 {
			return err
		}
		err = l.write(ctx, func(tx sqldb.Executor) error {
			for _, id := range ids {
				at, err := indexOf(ctx, tx, id)
				if err == nil {
					_, err = tx.ExecContext(ctx, `UPDATE findings SET kind = $2, last_seen = $3, seen_in = $4 WHERE id = $1`, id, at.kind, at.lastSeen, at.places)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("index the findings: %w", err)
		}
	}
}
