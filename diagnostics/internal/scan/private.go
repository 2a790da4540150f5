package scan

import (
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
)

// PrivateSources returns the keys of the saved sources that the settings make private. It opens none of them.
func PrivateSources(settings source.Settings, saved []source.Saved) ([]string, error) {
	s := New(settings, nil, DefaultLimits)
	for _, state := range saved {
		if _, err := s.admit(state); err != nil {
			return nil, err
		}
	}
	s.spreadPrivacy()
	var private []string
	for _, src := range s.sources.Sorted() {
		if s.isPrivate(src) {
			private = append(private, src.Key())
		}
	}
	return private, nil
}

// isPrivate reports whether a source is private by its path, or by its project unless it is evicted. A damaged summary
// no longer tells its project, so any glob may cover it.
func (s *Scan) isPrivate(src *source.Source) bool {
	private := &s.Config.Policy.Private
	return private.HasPath(src.Path()) || private.HasFolder(src.Project()) || src.Damage != nil && !private.IsEmpty()
}

// spreadPrivacy makes private the sources that no glob names, but that hold what one does: a link's target, or
// PolyPilot's records of a session. Such a file goes as a whole, since one finding gathers the lines of many sessions.
func (s *Scan) spreadPrivacy() {
	private, exclude := s.Config.Policy.Private, s.Config.Policy.Exclude
	if private.IsEmpty() && exclude.IsEmpty() {
		return
	}
	withheld := map[string]bool{} // by the id of each session that has, or had, a transcript
	for key, src := range s.sources {
		private.Files[key] = slices.ContainsFunc(src.Summary.Targets, private.HasFolder)
		if t := transcripts.Of(src); t != nil && t.Main().ID != "" {
			id := t.Main().ID
			withheld[id] = withheld[id] || private.HasPath(src.Path()) || private.HasFolder(src.Project())
		}
	}
	for key, src := range s.sources {
		switch c := polypilot.Of(src); {
		case c.Log != nil:
			// Lines that were read before their project was excluded are still in the findings.
			excluded := slices.ContainsFunc(slices.Collect(maps.Values(c.Log.Subjects.Folders)), exclude.HasFolder)
			private.Files[key] = private.Files[key] || excluded || mayBePrivate(c.Log.Subjects, private, withheld)
		case c.Roster != nil:
			private.Files[key] = mayBePrivate(c.Roster.Subjects(), private, withheld)
		}
	}
}

// mayBePrivate reports whether any of PolyPilot's sessions is private, or could be because its project is unknown.
func mayBePrivate(subjects polypilot.Subjects, private source.Selection, withheld map[string]bool) bool {
	unknown := subjects.Unlisted
	for id, folder := range subjects.Folders {
		isWithheld, hasTranscript := withheld[id]
		if isWithheld || private.HasFolder(folder) {
			return true
		}
		unknown = unknown || !hasTranscript && folder.IsZero()
	}
	return unknown && !private.IsEmpty()
}
