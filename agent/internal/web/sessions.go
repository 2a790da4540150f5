package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

type sessionsView struct {
	Roots    []finding.Session
	Verdict  string
	Paging   paging
	Choices  []choice
	Filtered bool
}

func (v *visit) sessions() error {
	rep, say, err := v.report(false)
	if err != nil {
		return err
	}
	q := v.params
	filter := q.sessionFilter()
	roots, verdict := say.Roots(render.Selection{Matches: filter.Matches, All: true})
	page, p, err := pageOf(q, roots)
	if err != nil {
		return err
	}
	var projects []string
	for _, s := range rep.Sessions {
		if !s.Project.IsZero() {
			projects = append(projects, s.Project.String())
		}
	}
	slices.Sort(projects)
	choices := []choice{
		{"project", "Project", "Any project", filter.Project, slices.Compact(projects)},
		{"agent", "Agent", "Any agent", filter.Agent, agents},
		{"state", "State", "Any state", filter.State, sessionStates},
	}
	return v.show(screen{Template: "sessions", Title: "Sessions", Say: say, Body: sessionsView{page, verdict, p, choices, filter != query.SessionFilter{}}})
}

// pickSession takes only a whole id. The reader would also take a file's path, which no request may name.
func (v *visit) pickSession(rep *report.Report) (finding.Session, error) {
	i := slices.IndexFunc(rep.Sessions, func(s finding.Session) bool { return s.ID == v.r.PathValue("id") })
	if i < 0 {
		return finding.Session{}, refusal{http.StatusNotFound, "No known session has that id. Its transcript may have been deleted."}
	}
	return rep.Sessions[i], nil
}

func (v *visit) session() error {
	rep, say, err := v.report(true)
	if err != nil {
		return err
	}
	s, err := v.pickSession(rep)
	if err != nil {
		return err
	}
	return v.show(screen{Template: "session", Title: say.SessionName(s), Say: say, Body: s})
}

type checkpointView struct {
	Session  finding.Session
	Markdown string
}

// checkpoint is a page of its own, since it reads the transcript from the start. It asks no model.
func (v *visit) checkpoint() error {
	rep, say, err := v.report(false)
	if err != nil {
		return err
	}
	s, err := v.pickSession(rep)
	if err != nil {
		return err
	}
	setup := v.Setup()
	settings := diagnostics.Settings{Redactor: setup.Redactor, Exclude: setup.Config.Sources.Exclude, Private: setup.Config.Sources.Private, Now: rep.Now}
	note, err := v.reader.CheckpointOf(v.r.Context(), settings, s)
	if err != nil {
		return err
	}
	var markdown strings.Builder
	if err := render.Checkpoint(&markdown, note); err != nil {
		return err
	}
	return v.show(screen{Template: "checkpoint", Title: "Checkpoint", Say: say, Body: checkpointView{s, markdown.String()}})
}
