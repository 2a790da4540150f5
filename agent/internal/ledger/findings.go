package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/sqlite"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Record is a finding's standing, and what each source has shown of it.
type Record struct {
	ID     string
	Status report.Status
	// Revision starts at 1, and rises each time that the finding escalates or regresses.
	Revision int
	// Turn is the last turn in its life.
	Turn report.Turn
	// Resolution is nil unless a person was the last to resolve it.
	Resolution *report.Decision
	Sightings  []Sighting
}

// MaxIDs bounds [Filter.IDs].
const MaxIDs = 64

// Filter chooses findings. The zero Filter takes all the open ones.
type Filter struct {
	// Prefix is how their present or former ids start.
	Prefix string
	// IDs, unless it is nil, stands in for Prefix. It holds from one to [MaxIDs] present ids.
	IDs []string
	// Closed also takes those that are no longer open.
	Closed bool
	// Sources, unless it is nil, leaves out the sightings of other sources, and the findings that then have none.
	Sources map[SourceID]bool
}

// Findings returns the chosen findings in order of id, with their status as of now.
func (l *Ledger) Findings(ctx context.Context, now time.Time, filter Filter) ([]Record, error) {
	var records []Record
	// An id is hexadecimal, so a prefix is a range of the index that ends before the letter g.
	where := `(f.id >= $2 AND f.id < $3 OR f.id IN (SELECT finding FROM aliases WHERE alias >= $2 AND alias < $3))`
	args := []any{filter.Closed, filter.Prefix, filter.Prefix + "g"}
	if filter.IDs != nil {
		marks := make([]string, len(filter.IDs))
		args = args[:1]
		for i, id := range filter.IDs {
			marks[i], args = "$"+strconv.Itoa(i+2), append(args, id)
		}
		where = `f.id IN (` + strings.Join(marks, ", ") + `)`
	}
	err := sqlite.Each(ctx, l.db, `
		SELECT f.id, f.mark, f.marked_at, f.revision, f.resolution, s.source, s.body FROM findings f JOIN sightings s ON s.finding = f.id
		WHERE ($1 OR f.mark <> 'resolved') AND `+where+` ORDER BY f.id, s.host, s.source`,
		args, func(row *sql.Rows) error {
			var (
				id       string
				standing life
				sighting Sighting
				body     []byte
			)
			if err := row.Scan(&id, &standing.mark, &standing.markedAt, &standing.revision, &standing.resolution, &sighting.Source, &body); err != nil {
				return err
			}
			if filter.Sources != nil && !filter.Sources[sighting.Source] {
				return nil
			}
			l.decoded.Add(1)
			if err := l.redactor.Unmarshal(body, &sighting); err != nil {
				return fmt.Errorf("finding %s: %w", id, err)
			}
			if len(records) == 0 || records[len(records)-1].ID != id {
				record, err := l.record(id, standing, now)
				if err != nil {
					return fmt.Errorf("finding %s: %w", id, err)
				}
				records = append(records, record)
			}
			last := &records[len(records)-1]
			last.Sightings = append(last.Sightings, sighting)
			return nil
		})
	if err != nil {
		return nil, fmt.Errorf("read findings: %w", err)
	}
	return records, nil
}

// Decoded counts the sightings that Findings has read in full, which is where a report's time goes.
func (l *Ledger) Decoded() int64 { return l.decoded.Load() }

func (l *Ledger) record(id string, standing life, now time.Time) (Record, error) {
	record := Record{
		ID: id, Status: standing.status(now), Revision: standing.revision,
		Turn: report.Turn{Status: standing.mark, At: time.UnixMilli(standing.markedAt).UTC()},
	}
	if standing.resolution == "" {
		return record, nil
	}
	record.Resolution = new(report.Decision)
	return record, l.redactor.Unmarshal([]byte(standing.resolution), record.Resolution)
}
