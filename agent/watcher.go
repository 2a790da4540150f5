package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/store"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// These are under the state folder.
const (
	reportsFolder     = "reports"
	checkpointsFolder = "checkpoints"
	digestsFolder     = "digests"
)

const examineEvery = 24 * time.Hour

// watcher does what a scheduled cycle adds to a plain one: it saves the report, and logs the news.
type watcher struct {
	agent *Agent
	// last is the news as the previous cycle left it, so that none is logged twice.
	last news
	// examined is when the databases were last read in full.
	examined time.Time
	// follower is nil in a dry run, whose state lasts for one cycle.
	follower *follower
	// page is nil unless one is served.
	page *page
	// background is the timekeeper, the follower, the page and the fix lane's work, which no cycle waits for.
	background sync.WaitGroup
}

// news is what a log line is about.
type news struct {
	digest     string
	modelError redact.Text
	fleet      redact.Text
}

func (w *watcher) runCycle(ctx context.Context) {
	var err error
	defer func(began time.Time) { w.agent.noteCycle(ctx, began, err) }(time.Now())
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
			w.agent.options.Log.Error("cycle panicked", "error", w.agent.redacted(cause), "stack", w.agent.redacted(string(debug.Stack())))
		}
	}()
	w.examine(ctx)
	err = w.agent.withCycle(ctx, func(c cycle.Cycle, s *setup) error {
		c.Scheduled, c.Brief, c.SavesCheckpoints = true, true, !w.agent.options.DryRun
		if w.follower != nil {
			c.Observed = w.follower.observe
		}
		if w.agent.options.runsFixes(s) {
			c.Fix = func(ctx context.Context, subjects privacy.Findings) report.Model {
				w.agent.startLanes(ctx, w.background.Go, s, s.Lanes(), subjects)
				return report.Model{}
			}
		}
		rep, err := c.Run(ctx)
		if err != nil {
			return err
		}
		is, path := news{reports.Digest(rep) + reports.FixesDigest(rep), rep.Model.Error, fleetTrouble(rep)}, ""
		if !w.agent.options.DryRun {
			if path, err = w.save(ctx, c.State.Store, rep, is.digest, s.Reports.Keep); err != nil {
				return err
			}
		}
		if is != w.last {
			w.last = is
			w.log(ctx, rep, path)
		}
		return nil
	})
	if w.follower != nil && state.Passing(err) { // Windows cannot set a damaged database aside while it is open
		w.follower.observe(nil)
	}
	if err != nil && ctx.Err() == nil {
		w.agent.options.Log.Error("cycle failed", "error", w.agent.redacted(err))
	}
}

// examine finds the damage that fails no cycle, such as in a table that only a notifier reads.
func (w *watcher) examine(ctx context.Context) {
	if w.agent.options.DryRun || time.Since(w.examined) < examineEvery {
		return
	}
	w.examined = time.Now()
	_, _ = w.agent.repair(ctx) // the cycle reports whatever keeps the folder from being used
}

// save replaces latest.md, and adds a dated report if this one differs from the last. It returns the path of the first.
func (w *watcher) save(ctx context.Context, st *store.Store, rep *report.Report, digest string, keep int) (string, error) {
	var markdown bytes.Buffer
	if err := render.Markdown(&markdown, view.New(rep, w.agent.options.rendering(w.agent.setup.Load())).Report()); err != nil {
		return "", err
	}
	folder := reports.Folder(filepath.Join(w.agent.options.StateDir, reportsFolder))
	path, err := folder.Latest(markdown.Bytes())
	if err != nil {
		return "", err
	}
	reported, err := st.Reported(ctx)
	if err != nil {
		return "", err
	}
	if digest != reported {
		if _, err := folder.Dated(rep.Now, markdown.Bytes()); err != nil {
			return "", err
		}
		if err := st.SetReported(ctx, digest); err != nil {
			return "", err
		}
	}
	return path, folder.Prune(keep)
}

func (w *watcher) log(ctx context.Context, rep *report.Report, path string) {
	var occurrences int64
	for _, f := range rep.Findings {
		occurrences += f.Count
	}
	level, attrs := slog.LevelInfo, []any{"findings", rep.Count(nil), "occurrences", occurrences}
	if len(rep.Findings) > 0 {
		attrs = append(attrs, "worst", rep.Findings[0].Title.OneLine().String())
	}
	unreadable := 0
	for _, source := range rep.Sources {
		if !source.Error.IsZero() {
			unreadable++
		}
	}
	if unreadable > 0 {
		level, attrs = slog.LevelWarn, append(attrs, "unreadable", unreadable)
	}
	if !rep.Model.Error.IsZero() {
		level, attrs = slog.LevelWarn, append(attrs, "model", rep.Model.Error.String())
	}
	if trouble := fleetTrouble(rep); !trouble.IsZero() {
		level, attrs = slog.LevelWarn, append(attrs, "fleet", trouble.String())
	}
	if path != "" {
		attrs = append(attrs, "report", w.agent.redacted(path))
	}
	w.agent.options.Log.Log(ctx, level, "report changed", attrs...)
}

func fleetTrouble(rep *report.Report) redact.Text {
	return cmp.Or(rep.FleetStatus().Error, rep.FleetStatus().Note)
}

func (a *Agent) redacted(value any) string {
	return a.setup.Load().redactor.Text(fmt.Sprint(value)).String()
}
