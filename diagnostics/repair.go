package diagnostics

import (
	"context"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/repair"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type (
	// Repair is the plan for a mended copy of a session. Its Write method is the only one here that adds to an agent's data.
	Repair = repair.Plan
	// Chat is what PolyPilot's database holds of a session.
	Chat = repair.Chat
)

// ErrNothingToMend is the error for a session that a copy would not improve.
var ErrNothingToMend = repair.ErrNothingToMend

// PlanRepair reads a session from the start, and works out its mended copy. It writes nothing. The session and the
// settings are as for [NewCheckpoint].
func PlanRepair(ctx context.Context, settings Settings, of finding.Session) (*Repair, error) {
	return repair.Prepare(ctx, settings, of)
}

// FindChat looks for a session's chat in PolyPilot's databases among the sources with these keys.
func FindChat(ctx context.Context, r *redact.Redactor, sources []string, sessionID string) (*Chat, error) {
	return repair.FindChat(ctx, r, sources, sessionID)
}
