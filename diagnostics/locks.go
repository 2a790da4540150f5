package diagnostics

import (
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/claude"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/codex"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
)

// locking says how to notice that a process has taken up one of an agent's dormant sessions, without asking about each.
type locking struct {
	// beside says that a lock lies in its transcript's folder, whose own stamp then shows it.
	beside bool
	// Otherwise folder returns where a transcript's lock would lie, and locked the sessions that have one there.
	folder func(path string) string
	locked func(folder string) []string
}

// lockings is by agent. The sessions of one that has a Writer and no entry here never lie dormant.
var lockings = map[string]locking{
	copilot.Format.Agent: {beside: true},
	claude.Format.Agent:  {folder: claude.LockFolder, locked: claude.Locked},
	codex.Format.Agent:   {folder: codex.LockFolder, locked: codex.Locked},
}

// lockFolder is a folder of one agent's locks.
type lockFolder struct{ agent, path string }
