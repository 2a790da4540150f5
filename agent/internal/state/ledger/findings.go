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
	"github.com/snagwatch/snagwatch/agent/report"
)

// MaxIDs bounds [Filter.IDs].
const MaxIDs = 64

// Filter chooses findings. The zero Filter takes all the open ones.
type Filter struct {
	// Prefix is how their present or former ids start.
	Prefix string
	// IDs, unless it is nil, stands in for Prefix. It holds up to [MaxIDs] present ids.
	IDs []string
	// Closed also takes those that are no longer open.
	Closed bool
	// Sources, unless it is nil, leaves out the source totals of other sources, and the findings that then have none.
	Sources map[SourceID]bool
	// Host, unless it is empty, does the same for the hosts of other names.
	Host string
}

// Findings returns the chosen findings in order of id, with their status as of now.
func (l *Ledger) Findings(ctx context.Context, now time.Time, filter Filter) ([]Record, error) {
	if strings.Trim(filter.Prefix, "0123456789abcdef") != "" || filter.IDs != nil && len(filter.IDs) == 0 {
		return nil, nil
	}
	records := slices.Grow([]Record(nil), len(filter.IDs))
	chosen := filter.statement()
	err := sqldb.Each(ctx, l.DB, chosen.Query+` ORDER BY f.id, s.host, s.source`, chosen.Args, func(row *sql.Rows) error {
		var (
			id, host, source string
			stored           Lifecycle
			state            State
			total            int64
			body             []byte
		)
		err := row.Scan(&id, &stored.status, &stored.changedAt, &stored.revision, &stored.resolution, &stored.members,
			&host, &source, &state, &total, &body)
		if err != nil || filter.Sources != nil && !filter.Sources[l.sourceID(host, source)] {
			return err
		}
		var s SourceTotal
		l.decoded.Add(1)
		if err := l.Redactor.Unmarshal(body, &s); err != nil {
			if host == "" {
				return fmt.Errorf("finding %s: %w", id, err)
			}
			s = unreadableTotal(total, time.UnixMilli(stored.changedAt).UTC())
		}
		s.Source = l.sourceID(host, source)
		s.State = state
		if host != "" {
			id, stored.status = SafeName(id), report.Status(SafeName(string(stored.status)))
			cleanFinding(&s.Finding)
			s = s.On(HostName(host))
			if host != l.host {
				s.Basis = nil
			}
		}
		if len(records) == 0 || records[len(records)-1].ID != id {
			record, err := l.record(id, stored, now)
			if err != nil && host == "" { // in a fleet, a reporter may have worded the resolution
				return fmt.Errorf("finding %s: %w", id, err)
			}
			records = append(records, record)
		}
		last := &records[len(records)-1]
		last.SourceTotals = append(last.SourceTotals, s)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read findings: %w", err)
	}
	for i, record := range records {
		record.unify()
		records[i] = record.With(record.SourceTotals)
	}
	return records, nil
}

func (f Filter) statement() sqldb.Statement {
	onHost, args := HostCondition(f.Host, f.Closed)
	query := `SELECT f.id, f.mark, f.marked_at, f.revision, f.resolution, f.members, s.host, s.source, s.state, s.total, s.body
		FROM findings f JOIN sightings s ON s.finding = f.id WHERE ($1 OR f.mark <> 'resolved') AND ` + onHost
	if f.IDs != nil {
		return sqldb.Listed(query+` AND f.id IN `, f.IDs, args...)
	}
	// An id is hexadecimal, so a prefix is a range of the index that ends before the letter g.
	query += fmt.Sprintf(` AND (f.id >= $%d AND f.id < $%d OR f.id IN (SELECT finding FROM aliases WHERE alias >= $%[1]d AND alias < $%[2]d))`,
		len(args)+1, len(args)+2)
	return sqldb.Stmt(query, append(args, f.Prefix, f.Prefix+"g")...)
}

// sourceID leaves another host's key in its sources' ids, so that none is taken for the file of that path here.
func (l *Ledger) sourceID(host, stored string) SourceID {
	if host == "" || host != l.host {
		return SourceID(stored)
	}
	id, _, _ := strings.Cut(strings.TrimPrefix(stored, host+"/"), "/")
	return SourceID(id)
}

// unify gives the record's id and title to the source totals of hosts that know it by a narrower template.
func (r Record) unify() {
	widest := slices.IndexFunc(r.SourceTotals, func(s SourceTotal) bool { return s.Finding.ID == r.ID })
	for i := range r.SourceTotals {
		f := &r.SourceTotals[i].Finding
		if f.ID != r.ID && widest >= 0 {
			f.Title = r.SourceTotals[widest].Finding.Title
		}
		f.ID = r.ID
	}
}

// Decoded counts the source totals that Findings has read in full, which is where a report's time goes.
func (l *Ledger) Decoded() int64 { return l.decoded.Load() }

func (l *Ledger) record(id string, stored Lifecycle, now time.Time) (Record, error) {
	record := Record{Revision: stored.revision, Members: decodeMembers(stored.members)}
	record.ID = id
	record.Status = stored.statusAt(now)
	record.LastChange = stored.lastChange()
	if stored.resolution == "" {
		return record, nil
	}
	record.Resolution = new(report.Decision)
	return record, l.Redactor.Unmarshal([]byte(stored.resolution), record.Resolution)
}

func (l Lifecycle) lastChange() report.StatusChange {
	return report.StatusChange{Status: l.status, At: time.UnixMilli(l.changedAt).UTC()}
}

// CountResolved returns how many of these findings are resolved.
func (l *Ledger) CountResolved(ctx context.Context, ids []string) (int, error) {
	resolved, err := sqldb.Pairs(ctx, l.DB, `SELECT id, mark FROM findings WHERE mark = 'resolved' AND id IN `, ids)
	if err != nil {
		return 0, fmt.Errorf("count resolved findings: %w", err)
	}
	return len(resolved), nil
}

func (l *Ledger) ids(ctx context.Context, query string, args ...any) ([]string, error) {
	ids, err := sqldb.Column(ctx, l.DB, query, args...)
	if err != nil {
		return nil, fmt.Errorf("list findings: %w", err)
	}
	return ids, nil
}

// OpenSessions returns, in order, the sessions that the open findings name.
func (l *Ledger) OpenSessions(ctx context.Context) (ids []string, err error) {
	err = sqldb.Each(ctx, l.DB, `SELECT s.body FROM findings f JOIN sightings s ON s.finding = f.id WHERE f.seen_in = '' AND f.mark <> 'resolved'`,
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

// OwnTotals lists this machine's source totals with no more than their ids and state, so that publishing one withdraws it.
func (l *Ledger) OwnTotals(ctx context.Context) (all []SourceTotal, err error) {
	err = sqldb.Read(ctx, l.DB, "list the sightings", `SELECT finding, source, state FROM sightings WHERE host = ''`, nil, func(row *sql.Rows) error {
		var s SourceTotal
		err := row.Scan(&s.Finding.ID, &s.Source, &s.State)
		all = append(all, s)
		return err
	})
	return all, err
}
