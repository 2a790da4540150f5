package fix

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/agent/report"
)

// otherFetch bounds the fetch of another lane's repository, so that one which is down or busy delays this lane little.
const otherFetch = 30 * time.Second

// route divides subjects into this repository's and the others'. A finding belongs where it has a fix already, or else
// where [locate.Best] puts it. One with a lesson is every lane's, as it may be about several projects.
func (l *Lane) route(ctx context.Context, subjects []report.Finding) (ours, theirs []report.Finding, err error) {
	if len(l.lanes) < 2 || !slices.ContainsFunc(subjects, func(s report.Finding) bool { return s.Lesson == nil }) {
		return subjects, nil, nil
	}
	fetching, finish := l.withDeadline(ctx)
	own, err := l.reconciler.FetchBase(fetching, false)
	finish(&err)
	if err != nil {
		return nil, nil, err
	}
	defer own.Close()
	repos := make([]*locate.Repo, len(l.lanes))
	for i, lane := range l.lanes {
		files := own.Files
		if lane.Name != l.cfg.Name {
			var release func()
			files, release = l.filesOf(ctx, lane)
			defer release()
		}
		if files != nil {
			repos[i], _ = locate.Open(files, nil) // one that cannot be listed holds nothing
		}
	}
	all, err := l.everywhere.Proposals(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range subjects {
		owner := -1
		if p, has := l.currentProposal(all, s.Finding); has {
			owner = slices.IndexFunc(l.lanes, func(lane config.Fix) bool { return lane.Name == p.Change.Repository })
		}
		if owner < 0 {
			owner = locate.Best(repos, s.Finding)
		}
		if s.Lesson != nil || l.lanes[owner].Name == l.cfg.Name {
			ours = append(ours, s)
		} else {
			theirs = append(theirs, s)
		}
	}
	return ours, theirs, nil
}

// filesOf returns the base of another lane's repository: fresh if it can be fetched, or else as it last was, or nil.
// That lane reports why it cannot be.
func (l *Lane) filesOf(ctx context.Context, lane config.Fix) (_ fs.FS, release func()) {
	ctx, cancel := context.WithTimeout(ctx, otherFetch)
	defer cancel()
	if other, err := l.reconciler.For(lane); err == nil {
		if base, err := other.FetchBase(ctx, false); err == nil {
			return base.Files, func() { _ = base.Close() }
		}
	}
	files, err := branch.BaseFiles(reconcile.CloneIn(l.stateDir, lane))
	if err != nil {
		return nil, func() {}
	}
	return files, func() {}
}
