package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Repair is what can be done for a session. One of Copy and Chat is set.
type Repair struct {
	Copy *diagnostics.Repair
	// Chat is to be saved at ChatPath, since the session's transcript lacks some of it.
	Chat     *diagnostics.Chat
	ChatPath string
}

// PlanRepair works out the repair of the session that name stands for: the start of an id, or a transcript's path.
// Saving a chat comes first while its event stream is dead, since the next resume erases it.
func (w *Workspace) PlanRepair(ctx context.Context, now time.Time, name string) (Repair, error) {
	reader, err := query.Open(ctx, w.StateDir, w.Redactor)
	if err != nil {
		return Repair{}, err
	}
	defer reader.Close()
	session, _, unknown := reader.Session(ctx, name)
	if unknown != nil && !errors.Is(unknown, query.ErrNoSession) {
		return Repair{}, unknown
	}
	if unknown != nil {
		session.ID = name // a session whose stream was dead from the start has no transcript
	}
	dead, err := deadStream(ctx, reader, now, session.ID)
	if err != nil {
		return Repair{}, err
	}
	switch {
	case unknown != nil && dead == nil:
		return Repair{}, w.unknownSession(ctx, reader, now, name, unknown)
	case unknown == nil && (dead == nil || dead.Status == report.Resolved):
		plan, err := diagnostics.PlanRepair(ctx, w.settings(now), session)
		if dead == nil || !errors.Is(err, diagnostics.ErrNothingToMend) {
			return Repair{Copy: plan}, err
		}
	}
	sources, err := reader.State().Store.Sources(ctx)
	if err != nil {
		return Repair{}, err
	}
	chat, err := diagnostics.FindChat(ctx, w.Redactor, sources, dead.Sessions[0])
	if err != nil {
		return Repair{}, err
	}
	file := fmt.Sprintf("%s-%s.md", chat.SessionID, now.UTC().Format("2006-01-02T15-04-05Z"))
	return Repair{Chat: chat, ChatPath: filepath.Join(w.StateDir, state.ChatsFolder, file)}, nil
}

// deadStream returns the finding, open or not, that the event stream of the session whose id starts so is dead, or nil.
func deadStream(ctx context.Context, reader *query.Reader, now time.Time, id string) (*report.Finding, error) {
	page, err := reader.Find(ctx, query.Query{Now: now, Closed: true, Filter: report.Filter{Kind: string(finding.TranscriptDeadStream)}})
	if err != nil || id == "" {
		return nil, err
	}
	var found *report.Finding
	for _, record := range page.Findings {
		if !slices.ContainsFunc(record.Sessions, func(session string) bool { return strings.HasPrefix(session, id) }) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("%w %q; give more of it", query.ErrManySessions, id)
		}
		found = &record.Finding
	}
	return found, nil
}

// unknownSession says which other host of the fleet has a session that this one does not know, if any does.
func (w *Workspace) unknownSession(ctx context.Context, reader *query.Reader, now time.Time, name string, unknown error) error {
	if !w.Config.Fleet.On() || w.connect(ctx, reader) != nil {
		return unknown
	}
	return elsewhere(ctx, reader, now, name, "repair")
}
