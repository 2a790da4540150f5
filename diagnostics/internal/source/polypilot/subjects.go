package polypilot

import "github.com/snagwatch/snagwatch/diagnostics/redact"

// maxSubjects bounds the sessions whose folders a log remembers. Those beyond it count as unlisted.
const maxSubjects = 2000

// Subjects says whose lines a log's findings may quote. It outlives the roster, which drops a session once it is closed.
type Subjects struct {
	// Folders holds each session's working directory by its id. The directory may be empty.
	Folders map[string]redact.Text `json:"folders,omitempty"`
	// Unlisted says that a fault line was about a session that the roster did not have, and so about any project.
	Unlisted bool `json:"unlisted,omitempty"`
}

// note records every session that a line may be about.
func (s *Subjects) note(e event, roster *Roster) {
	placed := len(e.quoted) == 0
	for _, value := range e.quoted {
		key := nameKey(value)
		for _, listed := range roster.entries() {
			if listed.ID == value || listed.Key == key {
				s.add(listed)
				// A line from before the session was created is about an earlier one of that name.
				placed = placed || !e.at.Before(listed.Created.Add(-clockSlack))
			}
		}
	}
	s.Unlisted = s.Unlisted || !placed && e.class != routine
}

func (s *Subjects) add(listed entry) {
	known, ok := s.Folders[listed.ID]
	switch {
	case !ok && len(s.Folders) >= maxSubjects, !known.IsZero() && known != listed.Folder:
		s.Unlisted = true
	case s.Folders == nil:
		s.Folders = map[string]redact.Text{listed.ID: listed.Folder}
	default:
		s.Folders[listed.ID] = listed.Folder
	}
}

// Subjects returns the sessions that the roster lists now.
func (r *Roster) Subjects() Subjects {
	var s Subjects
	for _, listed := range r.entries() {
		s.add(listed)
	}
	return s
}
