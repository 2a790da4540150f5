package fix

import (
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/locate"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Snippets returns the source round a crash's frames, from the repository that it fits best. It fetches nothing, and a
// repository that cannot be read has none.
func Snippets(lanes []config.Fix, stateDir string, r *redact.Redactor, f finding.Finding) map[finding.Location]locate.Snippet {
	if f.Trace == nil || len(lanes) == 0 {
		return nil
	}
	repos := make([]*locate.Repo, len(lanes))
	for i, lane := range lanes {
		if files, err := branch.BaseFiles(reconcile.CloneIn(stateDir, lane)); err == nil {
			repos[i], _ = locate.Open(files, r)
		}
	}
	if best := repos[locate.Best(repos, f)]; best != nil {
		return best.Snippets(f)
	}
	return nil
}
