package desk

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics"
)

// maxProjects bounds the projects that the error for an unknown one lists.
const maxProjects = 20

// SessionFilter picks sessions. An empty field picks all.
type SessionFilter struct{ Agent, Project, State string }

// Matches reports whether the filter picks a session. A project's name is matched whole, in any case.
func (f SessionFilter) Matches(s diagnostics.Session) bool {
	return (f.Agent == "" || f.Agent == s.Agent) && (f.State == "" || f.State == s.State) &&
		(f.Project == "" || strings.EqualFold(f.Project, s.Project.String()))
}

// Check fails if there are sessions, and none is of the filter's project. The error names projects in their order.
func (f SessionFilter) Check(sessions []diagnostics.Session) error {
	if len(sessions) == 0 || slices.ContainsFunc(sessions, SessionFilter{Project: f.Project}.Matches) {
		return nil
	}
	var projects []string
	for _, s := range sessions {
		if name := s.Project.OneLine().String(); name != "" && !slices.Contains(projects, name) {
			projects = append(projects, name)
		}
	}
	if len(projects) == 0 {
		return errors.New("no session names its project; leave --project out")
	}
	list := strings.Join(projects[:min(len(projects), maxProjects)], ", ")
	if more := len(projects) - maxProjects; more > 0 {
		list += fmt.Sprintf(", or %d older ones that `snagwatch sessions --all` shows", more)
	}
	return fmt.Errorf("no session is of the project %q; choose from %s", f.Project, list)
}

// PickSession returns the session that has this id, or else the only one whose id starts so. Of several copies of one
// session it returns the first.
func PickSession(sessions []diagnostics.Session, idPrefix string) (diagnostics.Session, error) {
	var found []diagnostics.Session
	for _, s := range sessions {
		if s.ID == idPrefix {
			return s, nil
		}
		if strings.HasPrefix(s.ID, idPrefix) && !slices.ContainsFunc(found, func(other diagnostics.Session) bool { return other.ID == s.ID }) {
			found = append(found, s)
		}
	}
	switch len(found) {
	case 0:
		return diagnostics.Session{}, fmt.Errorf("no session has an id that starts with %q: `snagwatch sessions --all` lists them", idPrefix)
	case 1:
		return found[0], nil
	}
	var list strings.Builder
	for _, s := range found[:min(len(found), maxCandidates)] {
		fmt.Fprintf(&list, "\n  %s  %s  %s  %s", s.ID, s.Agent, s.Project.OneLine(), s.Title.OneLine().Clip(60))
	}
	if len(found) > maxCandidates {
		fmt.Fprintf(&list, "\n  and %d more", len(found)-maxCandidates)
	}
	return diagnostics.Session{}, fmt.Errorf("several sessions have an id that starts with %q; give more of it:%s", idPrefix, list.String())
}
