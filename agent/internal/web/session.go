package web

import (
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/hooks"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

type sessionView struct {
	view.Member
	Doc render.Document
	// Root is the top of its tree, which has the faults and takes the next step.
	Root      view.Member
	Tree      []view.Member
	Timeline  []view.Event
	OtherHost string
	// NoSteps says why the timeline has none of the transcript's steps.
	NoSteps string
}

func sessionOf(ranked *view.View, s finding.Session, steps []diagnostics.ContextLine) sessionView {
	tree := ranked.Tree(s)
	return sessionView{
		Member: tree[0], Doc: ranked.Session(s), Root: ranked.Tree(ranked.Trees.Root(s))[0], Tree: tree,
		Timeline: ranked.Timeline(s, steps), OtherHost: ranked.OtherHost(s.Host),
	}
}

// pickSession takes only a whole id. The reader would also take a file's path, which no request may name.
func (v *visit) pickSession(closed bool) (finding.Session, error) {
	if _, err := v.report(closed); err != nil {
		return finding.Session{}, err
	}
	s, known := v.ranked.Trees.ByID[v.r.PathValue("id")]
	if !known {
		return s, refusal{http.StatusNotFound, "No known session has that id. Its transcript may have been deleted."}
	}
	return s, nil
}

func (v *visit) settings() diagnostics.Settings {
	setup := v.Setup()
	return diagnostics.Settings{
		Redactor: setup.Redactor, Exclude: setup.Config.Sources.Exclude, Private: setup.Config.Sources.Private, Now: v.now(),
		Hooks: string(hooks.Folder(v.StateDir)),
	}
}

func (v *visit) session() error {
	s, err := v.pickSession(true)
	if err != nil {
		return err
	}
	var steps []diagnostics.ContextLine
	noSteps := "Its steps stay on its own host."
	if s.Source != "" {
		steps, err = diagnostics.LastSteps(v.r.Context(), v.settings(), s)
		switch {
		case err == nil:
			noSteps = ""
		case errors.Is(err, fs.ErrNotExist):
			noSteps = "Its transcript has been deleted or moved, so its steps cannot be shown."
		case errors.Is(err, errors.ErrUnsupported):
			noSteps = "Its transcript is excluded, or too large to be read for this page. The checkpoint reads all of it."
		default:
			noSteps = "Its steps could not be read: " + v.Setup().Redactor.Text(err.Error()).OneLine().String()
		}
	}
	body := sessionOf(v.ranked, s, steps)
	body.NoSteps = noSteps
	return v.show(body.Doc.Title, body)
}

type checkpointView struct {
	Session  finding.Session
	Markdown string
}

// readCheckpoint reads the transcript from the start. It asks no model.
func (v *visit) readCheckpoint() (checkpointView, error) {
	s, err := v.pickSession(false)
	if err != nil {
		return checkpointView{}, err
	}
	note, err := v.reader.CheckpointOf(v.r.Context(), v.settings(), s)
	if errors.Is(err, fs.ErrNotExist) {
		err = refusal{http.StatusGone, "This session's transcript has been deleted or moved, so no checkpoint can be written from it."}
	}
	if err != nil {
		return checkpointView{}, err
	}
	var markdown strings.Builder
	err = render.Markdown(&markdown, checkpoint.Document(note))
	return checkpointView{s, markdown.String()}, err
}

func (v *visit) checkpoint() error {
	body, err := v.readCheckpoint()
	if err != nil {
		return err
	}
	return v.show("Checkpoint", body)
}

func (v *visit) downloadCheckpoint() error {
	body, err := v.readCheckpoint()
	if err == nil {
		v.attach("checkpoint-"+body.Session.ID+".md", "text/markdown", body.Markdown)
	}
	return err
}
