package agent

import (
	"io/fs"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/reconcile"
)

// repositoryHolds returns what tells a crash's frames that are the configured repository's, or nil if there is none.
func repositoryHolds(stateDir string, cfg config.Fix) func(function, file string) bool {
	if cfg.Repository == "" {
		return nil
	}
	return propose.Holds(func() (fs.FS, error) {
		return branch.BaseFiles(reconcile.CloneIn(stateDir, cfg))
	})
}
