package cli

import (
	"context"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/terminal"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/workspace"
	"github.com/snagwatch/snagwatch/agent/report"
)

const (
	// followTick is how often a live view looks at the state folder's files and at the terminal's size.
	followTick = 250 * time.Millisecond
	// followReread is how often it reads the state although no file has changed, for the ages and for a fleet's news.
	followReread = 10 * time.Second
	// followRest is how many times as long as a read took it rests before the next, however busy the sessions are.
	followRest = 15
)

// follower keeps the list of sessions up to date.
type follower struct {
	*program
	workspace *workspace.Workspace
	opt       sessionsOptions

	// These are of the last read. If that failed, listing is that of the one before.
	listing view.Listing
	stamp   string
	readAt  time.Time
	took    time.Duration
	failure error
}

// followSessions redraws a terminal in place. Anything else gets the list, or the line, again whenever it has changed.
func (p *program) followSessions(ctx context.Context, opt sessionsOptions) error {
	w, err := p.workspace()
	if err != nil {
		return err
	}
	ctx, release := process.UntilSignal(ctx)
	defer release()
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	f := &follower{program: p, workspace: w, opt: opt}
	if f.read(ctx); f.failure != nil {
		return f.failure
	}
	w.Warn = func(error) {} // the first read has said it
	show := printChanges()
	if opt.format == "text" {
		if screen := terminal.OpenScreen(quit); screen != nil {
			defer screen.Close()
			show = func(text, status string) error { return screen.Draw(text, status+" q quits.") }
		}
	}
	for ticks := time.Tick(followTick); ; {
		if err := show(f.frame()); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if age := time.Since(f.readAt); age >= followReread || age >= followRest*f.took && state.Stamp(w.StateDir) != f.stamp {
			f.read(ctx)
		}
	}
}

func (f *follower) read(ctx context.Context) {
	f.stamp, f.readAt = state.Stamp(f.workspace.StateDir), time.Now()
	var rep *report.Report
	err := f.workspace.Read(ctx, func(reader *query.Reader) (err error) {
		rep, err = f.sessionsReport(ctx, reader, f.opt, false)
		return err
	})
	if err == nil {
		f.listing = view.New(rep, f.viewOptions()).Sessions(f.selection(f.opt))
	}
	f.took = time.Since(f.readAt)
	if ctx.Err() == nil || f.listing.View == nil {
		f.failure = err
	}
}

// frame returns the list, and a line that says whether it is live.
func (f *follower) frame() (text, status string) {
	watched := state.Watched(f.workspace.StateDir)
	switch {
	case f.opt.format == "line" && f.failure != nil:
		return "cannot read the state", ""
	case f.opt.format == "line":
		return f.listing.Line(watched), ""
	case f.failure != nil:
		status = "This is out of date: " + f.redactor.Text(f.failure.Error()).OneLine().String() + "."
	default:
		status = f.listing.Freshness(watched)
	}
	var screen strings.Builder
	_ = render.Text(&screen, f.listing.LiveDocument(), terminal.Stdout(f.color)) // a Builder cannot fail
	return screen.String(), status
}

func printChanges() func(text, status string) error {
	var last string
	return func(text, status string) error {
		if status != "" {
			text += "\n" + status + "\n"
		}
		if text == last {
			return nil
		}
		last = text
		return printLine("%s", text)
	}
}
