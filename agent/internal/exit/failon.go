package exit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// FailOn is the rule by which findings fail a command. The zero FailOn lets all of them pass.
type FailOn struct {
	// Severity names the least one that fails.
	Severity string
	// History also counts the findings of long inactive sessions.
	History bool
	// NewOnly counts only the findings whose status the report's own cycle changed.
	NewOnly bool
	// before holds the last changes of status by id, after Remember.
	before map[string]report.StatusChange
}

// Remember notes the findings' statuses before a cycle whose time is made up. A cycle dates each change with its own
// time, which does not tell its changes from those of an earlier cycle with the same time.
func (f *FailOn) Remember(ctx context.Context, reader *query.Reader, now time.Time) error {
	rep, err := reader.Report(ctx, query.Query{Now: now, Closed: true})
	if err != nil {
		return err
	}
	f.before = map[string]report.StatusChange{}
	for found, err := range rep.Every() {
		if err != nil {
			return err
		}
		f.before[found.ID] = found.LastChange
	}
	return nil
}

// Check returns an [ErrFailOn] if the report meets the rule.
func (f FailOn) Check(rep *report.Report) error {
	if f.Severity == "" {
		return nil
	}
	var least finding.Severity
	if err := least.UnmarshalText([]byte(f.Severity)); err != nil {
		return err
	}
	if f.NewOnly {
		return f.checkNew(rep, least)
	}
	met := rep.Count(func(c report.Class) bool { return c.Open() && c.Severity >= least && (f.History || !c.History) })
	if met > 0 {
		return fmt.Errorf("%w: %d of the open findings at %s or worse", ErrFailOn, met, least)
	}
	return nil
}

func (f FailOn) checkNew(rep *report.Report, least finding.Severity) error {
	met := 0
	for found, err := range rep.Every() {
		if err != nil {
			return err
		}
		changed := found.LastChange.At.UnixMilli() == rep.Now.UnixMilli() && found.LastChange != f.before[found.ID]
		if changed && found.Open() && found.Severity >= least && (f.History || !found.History) {
			met++
		}
	}
	if met > 0 {
		return fmt.Errorf("%w: this run made %d of the findings at %s or worse new, escalating or regressed", ErrFailOn, met, least)
	}
	return nil
}

// CheckScan is [FailOn.Check] for the report of a scan, which also fails if the fleet refused it or a source could not
// be read. A rule does not pass what was asked for and left unread, but with NewOnly an earlier run's gaps do not count.
func (f FailOn) CheckScan(rep *report.Report) error {
	if err := f.Check(rep); err != nil {
		return err
	}
	if rep.FleetStatus().Refused {
		return fmt.Errorf("the fleet was not told: %s", rep.Fleet.Error)
	}
	failed := 0
	for _, source := range rep.Sources {
		if !source.Error.IsZero() {
			failed++
		}
	}
	if failed > 0 {
		return Unreadable(failed)
	}
	if f.Severity == "" {
		return nil
	}
	unread := slices.DeleteFunc(slices.Clone(rep.Sources), func(source diagnostics.Reading) bool {
		return source.Unread == nil || f.NewOnly && source.Unread.Earlier
	})
	if len(unread) > 0 {
		return fmt.Errorf("%w: --fail-on did not see all of %d of its sources, such as %s: %s",
			ErrIncomplete, len(unread), unread[0].Path.OneLine(), unread[0].Unread.Reason)
	}
	return nil
}
