package query

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// MaxHeld bounds the log errors that a view holds, and apart from them the findings of all other kinds, so that noise
// never crowds out a crash or a stuck session.
const MaxHeld = 2000

// Hold says how much of the ledger a view keeps in memory.
type Hold int

const (
	// Worst holds the findings up to MaxHeld, and counts the rest.
	Worst Hold = iota
	// Whole holds every finding.
	Whole
	// Outlines holds every finding, without its evidence, hours and advice.
	Outlines
)

// fill reads the findings that the view's query asks for.
func (v *View) fill(ctx context.Context) error {
	limit := MaxHeld + 1
	if v.query.Hold != Worst {
		limit = math.MaxInt32
	}
	ids, err := v.state.Ledger.SomeIDs(ctx, v.span, limit)
	if err != nil {
		return err
	}
	if ids = v.withWithheld(ids); v.query.Hold == Worst && len(ids) > MaxHeld {
		return v.fillWorst(ctx)
	}
	v.entries = make([]Entry, 0, len(ids))
	for e, err := range v.load(ctx, slices.Values(ids)) {
		if err != nil {
			return err
		}
		v.admit(e)
	}
	slices.SortFunc(v.entries, worstFirst)
	return nil
}

func (v *View) admit(e Entry) {
	if e.Status == report.Muted {
		v.muted++
	}
	if v.shows(e.Class()) {
		v.entries = append(v.entries, e)
	}
}

func (v *View) shows(c report.Class) bool { return v.query.Closed || c.Open() }

// fillWorst decodes only the findings that it holds, and those that the ledger's index cannot speak for.
func (v *View) fillWorst(ctx context.Context) error {
	s, err := v.survey(ctx, false)
	if err != nil {
		return err
	}
	var held []ref
	pools := map[bool]int{}
	for _, r := range s.refs {
		if pool := r.Kind == finding.LogError; pools[pool] < MaxHeld {
			held = append(held, r)
			s.counts[*r.Class]--
			if pools[pool]++; pools[pool] == MaxHeld && v.leading == 0 {
				v.leading = len(held)
			}
		}
	}
	for class, n := range s.counts {
		if class.Status == report.Muted {
			v.muted += max(n, 0) // the held ones are counted as they are admitted
		}
		if n <= 0 || !v.shows(class) {
			delete(s.counts, class)
		}
	}
	v.beyond, v.entries = s.counts, make([]Entry, 0, len(held))
	for e, err := range v.load(ctx, idsOf(held)) {
		if err != nil {
			return err
		}
		v.admit(e)
	}
	slices.SortFunc(v.entries, worstFirst)
	return nil
}

// load reads findings a few at a time, and yields them in the order of ids, but for those that the view does not cover.
// No statement is open while it yields, so a slow consumer holds up no writer.
func (v *View) load(ctx context.Context, ids iter.Seq[string]) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		page := make([]string, 0, ledger.MaxIDs)
		flush := func() bool {
			records, err := v.records(ctx, ledger.Filter{IDs: page, Closed: v.query.Closed, Sources: v.scope})
			if err != nil {
				yield(Entry{}, err)
				return false
			}
			for _, id := range page {
				at := slices.IndexFunc(records, func(r ledger.Record) bool { return r.ID == id })
				if at < 0 {
					continue
				}
				if e := v.recorded(records[at]); v.picks(e) && !e.LastChange.At.Before(v.span.TurnedSince) && !yield(e, nil) {
					return false
				}
			}
			page = page[:0]
			return true
		}
		for id := range ids {
			if page = append(page, id); len(page) == cap(page) && !flush() {
				return
			}
		}
		if len(page) > 0 {
			flush()
		}
	}
}

func (v *View) picks(e Entry) bool { return v.pick == nil || v.pick(e) }

func (v *View) recorded(record ledger.Record) Entry {
	if v.query.Hold == Outlines {
		for i := range record.SourceTotals {
			f := &record.SourceTotals[i].Finding
			f.Evidence, f.Trace, f.Hours, f.Remedy, f.Command = nil, nil, nil, redact.Text{}, redact.Text{}
		}
	}
	return v.entry(record.Status, record.Revision, record.SourceTotals).withLifecycle(record.LastChange, record.Resolution, record.Members)
}

// anew returns a view of the same query that has read no findings yet.
func (v *View) anew() *View {
	other := *v
	other.entries, other.beyond, other.muted, other.leading = nil, nil, 0, 0
	return &other
}

// rest returns what stands for the findings that the view does not hold, or nil if there are none.
func (v *View) rest(ctx context.Context) (report.Counts, iter.Seq2[report.Finding, error]) {
	if len(v.beyond) == 0 {
		return nil, nil
	}
	return v.beyond, func(yield func(report.Finding, error) bool) {
		s, err := v.survey(ctx, true)
		if err != nil {
			yield(report.Finding{}, err)
			return
		}
		v.completed(ctx, s.refs)(yield)
	}
}

// completed yields findings as a report has them.
func (v *View) completed(ctx context.Context, refs []ref) iter.Seq2[report.Finding, error] {
	return func(yield func(report.Finding, error) bool) {
		complete, err := v.completer(ctx)
		if err != nil {
			yield(report.Finding{}, err)
			return
		}
		for e, err := range v.load(ctx, idsOf(refs)) {
			if (err != nil || v.shows(e.Class())) && !yield(complete(e), err) {
				return
			}
		}
	}
}

// News is like [View.Shareable]. Beyond what the view holds, it adds the worst of the findings that took a turn at the
// view's own time, so that a backlog of old ones hides no news.
func (v *View) News(ctx context.Context, private map[string]bool) ([]Entry, error) {
	if len(v.beyond) == 0 {
		return v.Shareable(private), nil
	}
	turned := v.anew()
	turned.span.TurnedSince = v.newsSince()
	if err := turned.fill(ctx); err != nil {
		return nil, err
	}
	turned.entries = append(turned.entries, v.entries...)
	slices.SortFunc(turned.entries, worstFirst)
	turned.entries = slices.CompactFunc(turned.entries, func(a, b Entry) bool { return a.ID == b.ID })
	return turned.Shareable(private), nil
}

// Shares reports whether a finding that the view covers, but may not hold, is open and may leave this machine.
func (v *View) Shares(ctx context.Context, id string, private map[string]bool) (bool, error) {
	if len(v.beyond) == 0 {
		return false, nil
	}
	one := v.anew()
	for e, err := range v.load(ctx, slices.Values([]string{id})) {
		if err != nil {
			return false, err
		}
		one.admit(e)
	}
	return len(one.Shareable(private)) > 0, nil
}
