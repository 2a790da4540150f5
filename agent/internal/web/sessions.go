package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/checkpoint"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

type sessionsView struct {
	Trees    [][]view.Member
	Scope    render.Notes
	Verdict  string
	Paging   paging
	Choices  []choice
	Filtered bool
}

func (v *visit) sessions() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	q := v.params
	filter := q.sessionFilter()
	ranked := view.New(rep, v.rendering())
	list := ranked.Sessions(view.Selection{Matches: filter.Matches, All: true})
	page, p, err := pageOf(q, list.Roots())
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
	return v.show("Sessions", sessionsView{
		Trees: treesOf(ranked, page), Verdict: list.Title(), Paging: p, Choices: choices, Filtered: filter != query.SessionFilter{},
	})
}

func treesOf(ranked *view.View, roots []finding.Session) (trees [][]view.Member) {
	for _, root := range roots {
		trees = append(trees, ranked.Tree(root))
	}
	return trees
}

type sessionView struct {
	finding.Session
	Doc       render.Document
	Tree      []view.Member
	Timeline  []view.Event
	OtherHost string
}

func sessionOf(ranked *view.View, s finding.Session) sessionView {
	return sessionView{s, ranked.Session(s), ranked.Tree(s), ranked.Timeline(s), ranked.OtherHost(s.Host)}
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
	rep, err := v.report(true)
	if err != nil {
		return err
	}
	s, err := v.pickSession(rep)
	if err != nil {
		return err
	}
	body := sessionOf(view.New(rep, v.rendering()), s)
	return v.show(body.Doc.Title, body)
}

type checkpointView struct {
	Session  finding.Session
	Markdown string
}

// checkpoint is a page of its own, since it reads the transcript from the start. It asks no model.
func (v *visit) checkpoint() error {
	rep, err := v.report(false)
	if err != nil {
		return err
	}
	s, err := v.pickSession(rep)
	if err != nil {
		return err
	}
	setup := v.Setup()
	settings := diagnostics.Settings{
		Redactor: setup.Redactor, Exclude: setup.Config.Sources.Exclude, Private: setup.Config.Sources.Private, Now: rep.Now,
		Hooks: string(hooks.Folder(v.StateDir)),
	}
	note, err := v.reader.CheckpointOf(v.r.Context(), settings, s)
	if err != nil {
		return err
	}
	var markdown strings.Builder
	if err := render.Markdown(&markdown, checkpoint.Document(note)); err != nil {
		return err
	}
	return v.show("Checkpoint", checkpointView{s, markdown.String()})
}
