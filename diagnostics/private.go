package diagnostics

import (
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxTargets is how many of the files that a link has led to are remembered.
const maxTargets = 64

// noteTarget remembers where the source's path really leads, which can no longer be told once a link is gone.
func (p *pass) noteTarget() {
	target, err := filepath.EvalSymlinks(p.key())
	if err != nil || target == p.key() {
		return
	}
	if text, known := p.settings.Redactor.Text(target), p.summary.Targets; !slices.Contains(known, text) {
		p.summary.Targets = append(known[max(len(known)+1-maxTargets, 0):], text)
	}
}

// spreadPrivacy makes private the sources that no glob names, but that hold what one does: a link's target, or a host's
// records of a session. A host's file goes as a whole, since one finding gathers the lines of many sessions.
func (s *Scan) spreadPrivacy() {
	private := s.policy.private
	if len(private.paths)+len(s.policy.exclude.paths) == 0 {
		return
	}
	withheld := map[string]bool{} // by the id of each session that has, or had, a transcript
	for key, src := range s.sources {
		private.files[key] = slices.ContainsFunc(src.summary.Targets, private.hasFolder)
		if t := src.summary.Transcript; t != nil && t.Main().ID != "" {
			withheld[t.Main().ID] = withheld[t.Main().ID] || private.hasPath(src.path()) || private.hasFolder(t.Main().Folder)
		}
	}
	for key, src := range s.sources {
		if log := src.summary.HostLog; log != nil {
			// Lines that were read before their project was excluded are still in the findings.
			private.files[key] = private.files[key] || private.takesIn(log.Subjects, withheld) ||
				anyFolder(log.Subjects, s.policy.exclude.hasFolder)
		} else if roster := src.summary.Roster; roster != nil {
			private.files[key] = private.takesIn(roster.Subjects(), withheld)
		}
	}
}

// takesIn reports whether any of a host's sessions is selected, or could be because its project is unknown.
func (s selection) takesIn(subjects polypilot.Subjects, selected map[string]bool) bool {
	unplaced := subjects.Unlisted
	for id, folder := range subjects.Folders {
		is, known := selected[id]
		if is || s.hasFolder(folder) {
			return true
		}
		unplaced = unplaced || !known && folder.IsZero()
	}
	return unplaced && len(s.paths) > 0
}

func anyFolder(subjects polypilot.Subjects, matches func(redact.Text) bool) bool {
	for _, folder := range subjects.Folders {
		if matches(folder) {
			return true
		}
	}
	return false
}
