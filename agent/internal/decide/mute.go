package decide

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
)

// Mute hides findings. Selectors without an age make a standing rule, which also hides the findings still to come.
func Mute(ctx context.Context, reader *query.Reader, o Order) (out Outcome, err error) {
	st := reader.State()
	o.Rule = st.Ledger.Portable(o.Rule)
	page, chosen, err := choose(ctx, reader, o, false)
	if err != nil {
		return out, err
	}
	into, err := ledgerFor(ctx, st, o, chosen)
	if err != nil {
		return out, err
	}
	template := ledger.Mute{Decision: o.decision(st), Local: into != st.Ledger}
	if o.For > 0 {
		template.Until = new(o.Now.Add(o.For))
	}
	var mutes []ledger.Mute
	for _, r := range chosen {
		if o.KeepMutes && r.Mute != nil && r.Mute.Rule.IsZero() {
			out.Unchanged = append(out.Unchanged, r.Finding)
			continue
		}
		mute := template
		mute.Target = r.ID
		mute.Covers = page.MembersOf(r)
		mutes = append(mutes, mute)
		out.Changed = append(out.Changed, r.Finding)
	}
	if o.standing() {
		template.Target = o.Target()
		template.Rule = o.Rule
		mutes = []ledger.Mute{template}
		out.Rule = st.Redactor.Text(o.Flags())
	}
	if o.DryRun {
		return out, nil
	}
	targets := make([]string, len(mutes))
	for i, m := range mutes {
		targets[i] = m.Target
	}
	if out.Undo, err = mutesRestorer(ctx, st, into, targets, &template.Decision, o.Now); err != nil {
		return out, err
	}
	return out, into.Mute(ctx, mutes)
}

// mutesRestorer notes the targets' present mutes, and returns an Undo that puts them back. The Undo skips a target whose
// mute is no longer that of the decision, which is nil for an unmute.
func mutesRestorer(ctx context.Context, st *state.State, in *ledger.Ledger, targets []string, decision *report.Decision, now time.Time) (Undo, error) {
	byTarget := func(ctx context.Context, in *ledger.Ledger) (map[string]ledger.Mute, error) {
		stored, err := in.StoredMutes(ctx, now)
		mutes := make(map[string]ledger.Mute, len(stored))
		for _, m := range stored {
			mutes[m.Target] = m
		}
		return mutes, err
	}
	before, err := byTarget(ctx, in)
	local := in != st.Ledger
	return func(ctx context.Context, st *state.State) (left int, err error) {
		in := st.Ledger
		if local {
			in = st.Own
		}
		present, err := byTarget(ctx, in)
		if err != nil {
			return 0, err
		}
		var ended []string
		var restored []ledger.Mute
		for _, target := range targets {
			mute, muted := present[target]
			earlier, wasMuted := before[target]
			switch {
			case muted != (decision != nil) || muted && !mute.Equal(*decision):
				left++
			case wasMuted:
				restored = append(restored, earlier)
			default:
				ended = append(ended, target)
			}
		}
		if err := in.Unmute(ctx, ended); err != nil {
			return left, err
		}
		return left, in.Mute(ctx, restored)
	}, err
}

// Unmute ends the chosen findings' own mutes, and the rule that has exactly the order's selectors.
func Unmute(ctx context.Context, reader *query.Reader, o Order) (out Outcome, err error) {
	st := reader.State()
	o.Rule = st.Ledger.Portable(o.Rule)
	page, chosen, err := choose(ctx, reader, o, true)
	if err != nil {
		return out, err
	}
	var targets []string
	endedRule := ""
	if o.standing() && page.HasRule(o.Rule) {
		endedRule = o.Target()
		targets = append(targets, endedRule)
		out.Rule = st.Redactor.Text(o.Flags())
	}
	for _, r := range chosen {
		targets = append(targets, r.ID)
		wasMuted := r.Mute != nil
		r.Mute = page.MuteOf(r, r.ID, endedRule)
		if wasMuted && r.Mute == nil {
			out.Changed = append(out.Changed, r.Finding)
		} else if wasMuted || len(o.IDs) > 0 {
			out.Unchanged = append(out.Unchanged, r.Finding)
		}
	}
	from, err := ledgerOfMutes(ctx, st, o, targets)
	if err != nil || o.DryRun {
		return out, err
	}
	if out.Undo, err = mutesRestorer(ctx, st, from, targets, nil, o.Now); err != nil {
		return out, err
	}
	return out, from.Unmute(ctx, targets)
}

// EndRule ends the rule with this target. Unlike [Unmute], it leaves the findings' own mutes.
func EndRule(ctx context.Context, reader *query.Reader, target string, now time.Time) (out Outcome, err error) {
	if err := reader.Authority(ctx); err != nil {
		return out, err
	}
	st := reader.State()
	if out.Undo, err = mutesRestorer(ctx, st, st.Ledger, []string{target}, nil, now); err != nil {
		return out, err
	}
	return out, st.Ledger.Unmute(ctx, []string{target})
}
