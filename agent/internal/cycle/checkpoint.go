package cycle

import (
	"bytes"
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// handOver saves the notes that are due, if this cycle saves any, and has each finding's remedy name its note.
func (c Cycle) handOver(ctx context.Context, verdict diagnostics.Verdict) {
	r := c.Settings.Redactor
	for i := range verdict.Conditions {
		due := &verdict.Conditions[i]
		if due.Kind != finding.SessionCheckpointDue || c.Checkpoints == "" {
			continue
		}
		at := slices.IndexFunc(verdict.Sessions, func(s finding.Session) bool {
			return s.Source == due.Basis[0] && slices.Contains(due.Sessions, s.ID)
		})
		if at < 0 {
			continue
		}
		session := verdict.Sessions[at]
		var failure error
		if _, current := c.Checkpoints.Has(session); c.SavesCheckpoints && !current {
			failure = c.saveCheckpoint(ctx, session, verdict.Sessions)
		}
		switch saved, current := c.Checkpoints.Has(session); {
		case current:
			due.Remedy = redact.Sprintf("Start a new session from its checkpoint, saved as `%s`.", r.Text(c.Checkpoints.Path(session)))
		case saved:
			due.Remedy = redact.Sprintf("%s An earlier one is saved as `%s`.", due.Remedy, r.Text(c.Checkpoints.Path(session)))
		}
		if failure != nil {
			reason := r.Text(failure.Error()).OneLine()
			c.Log.Warn("checkpoint not saved", "session", session.ID, "error", reason.String())
			due.Remedy = redact.Sprintf("%s Saving it failed: %s.", due.Remedy, reason)
		}
	}
}

func (c Cycle) saveCheckpoint(ctx context.Context, session finding.Session, known []finding.Session) error {
	note, err := diagnostics.NewCheckpoint(ctx, c.Settings, session, known)
	if err != nil {
		return err
	}
	var markdown bytes.Buffer
	if err := render.Markdown(&markdown, checkpoint.Document(note)); err != nil {
		return err
	}
	return c.Checkpoints.Save(session, markdown.Bytes())
}
