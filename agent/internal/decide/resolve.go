package decide

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Resolve closes findings until they return.
func Resolve(ctx context.Context, reader *query.Reader, o Order) (Outcome, error) {
	st := reader.State()
	out, ids, local, err := chooseIf(ctx, reader, o, false, func(r ledger.Record) bool { return r.Status != report.Resolved })
	if err != nil || o.DryRun {
		return out, err
	}
	decision := o.decision(st)
	out.Undo = func(ctx context.Context, st *state.State) (int, error) {
		var undone []string
		err := inLedgers(st, local, func(l *ledger.Ledger) error {
			reopened, err := l.UndoResolve(ctx, ids, decision)
			undone = append(undone, reopened...)
			return err
		})
		slices.Sort(undone)
		return len(ids) - len(slices.Compact(undone)), err
	}
	return out, inLedgers(st, local, func(l *ledger.Ledger) error { return l.Resolve(ctx, ids, decision) })
}

// Reopen takes a person's resolution back. It leaves a finding that resolved by itself, or whose condition has ended.
func Reopen(ctx context.Context, reader *query.Reader, o Order) (Outcome, error) {
	out, ids, local, err := chooseIf(ctx, reader, o, true, func(r ledger.Record) bool { return Reopenable(r.Finding) })
	if err != nil || o.DryRun {
		return out, err
	}
	return out, inLedgers(reader.State(), local, func(l *ledger.Ledger) error {
		_, err := l.Reopen(ctx, ids, o.Now)
		return err
	})
}

// Reopenable reports whether it was a person who resolved a finding, and it has not ended by itself since.
func Reopenable(f report.Finding) bool {
	return f.Resolution != nil && f.LastChange.Status == report.Resolved && !f.Ended
}

// chooseIf divides the findings of an order into those that it changes, whose ids it returns, and the others. local says
// that the change is for this host's own ledger alone.
func chooseIf(ctx context.Context, reader *query.Reader, o Order, closed bool, changes func(ledger.Record) bool) (out Outcome, ids []string, local bool, err error) {
	_, chosen, err := choose(ctx, reader, o, closed)
	if err != nil {
		return out, nil, false, err
	}
	for _, r := range chosen {
		if changes(r) {
			out.Changed = append(out.Changed, r.Finding)
			ids = append(ids, r.ID)
		} else if len(o.IDs) > 0 || r.Status == report.Resolved {
			out.Unchanged = append(out.Unchanged, r.Finding)
		}
	}
	into, err := ledgerFor(ctx, reader.State(), o, chosen)
	return out, ids, into == reader.State().Own, err
}

// inLedgers makes a change in the fleet's ledger, unless it is local, and in this host's, which alone knows some findings.
func inLedgers(st *state.State, local bool, change func(*ledger.Ledger) error) error {
	if !local {
		if err := change(st.Ledger); err != nil {
			return err
		}
	}
	return change(st.Own)
}
