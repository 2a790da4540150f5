package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
)

// Subjects returns the findings that a model may be asked to fix, worst first: those that are shareable, and not history.
func (v *View) Subjects(ctx context.Context, private map[string]bool) ([]report.Finding, error) {
	analyses, err := v.state.Ledger.Analyses(ctx)
	if err != nil {
		return nil, err
	}
	var subjects []report.Finding
	for _, entry := range v.Shareable(private) {
		if !entry.History {
			entry.Analysis = analyses[entry.ID]
			subjects = append(subjects, entry.Finding)
		}
	}
	return subjects, nil
}

// Subjects is [View.Subjects] between cycles, for the finding with this id or, if idPrefix is empty, for all. The
// settings name no source. Their globs are applied anew, so what was made private since the last cycle is left out.
func (d *Reader) Subjects(ctx context.Context, settings diagnostics.Settings, idPrefix string) ([]report.Finding, error) {
	private, err := d.private(ctx, settings)
	if err != nil {
		return nil, err
	}
	if idPrefix == "" {
		view, err := d.look(ctx, Query{Now: settings.Now})
		if err != nil {
			return nil, err
		}
		return view.Subjects(ctx, private)
	}
	view, entry, err := d.one(ctx, Query{Now: settings.Now}, idPrefix)
	if err != nil {
		return nil, err
	}
	subjects, err := view.Subjects(ctx, private)
	switch {
	case err != nil, len(subjects) > 0:
		return subjects, err
	case !entry.Open():
		return nil, fmt.Errorf("%w: finding %.8s is %s, and only an open one gets a fix; see `snagwatch show %.8s`", ErrRefused, entry.ID, entry.Status, entry.ID)
	case entry.History:
		return nil, fmt.Errorf("%w: finding %.8s is history, as its sessions have been inactive for 24 hours; it can get a fix when it returns", ErrRefused, entry.ID)
	}
	return nil, fmt.Errorf("%w: finding %.8s is from a private source, which no model may see; that is set by sources.private", ErrRefused, entry.ID)
}

// private judges the saved sources without reading any. One that was excluded since the last cycle is still in the
// state, so it counts as private.
func (d *Reader) private(ctx context.Context, settings diagnostics.Settings) (map[string]bool, error) {
	settings.Private, settings.Exclude = slices.Concat(settings.Private, settings.Exclude), nil
	saved, err := d.state.Store.Saved(ctx)
	if err != nil {
		return nil, err
	}
	scan, err := diagnostics.Discover(settings, saved)
	if err != nil {
		return nil, err
	}
	if _, err := scan.Fold(ctx, func([]diagnostics.Batch) error { return nil }); err != nil {
		return nil, err
	}
	return scan.Judge().Private, nil
}
