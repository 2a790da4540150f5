package agent

import (
	"path/filepath"

	"github.com/snagwatch/snagwatch/agent/internal/cycle"
	"github.com/snagwatch/snagwatch/agent/internal/reports"
)

// digestsFolder is under the state folder.
const digestsFolder = "digests"

// digests returns nil if they are off, or if the run saves nothing.
func (o Options) digests(s *setup) *cycle.Digests {
	if s.digestSchedule == nil || o.DryRun || o.readsStdin() {
		return nil
	}
	return &cycle.Digests{
		Schedule: s.digestSchedule, Folder: reports.Folder(filepath.Join(o.StateDir, digestsFolder)), Keep: s.Reports.Keep, Rendering: o.rendering(s),
	}
}
