package fix

import (
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
)

func TestEachRepositoryHasItsOwnFixesAndPullRequest(t *testing.T) {
	w := newWorld(t)
	web := forgetest.Fake(t)
	web.Push(forgetest.Base, "Start", map[string]string{"a.py": buggy, "e.py": buggy})
	repository := config.Repository{Name: "web", URL: web.CloneURL, Branch: "fix/web", Sandbox: w.cfg.Fix.Sandbox, Forge: web.Config()}
	repository.Forge.TokenEnv = "WEB_TOKEN"
	w.cfg.Repositories, w.cfg.Fix.DailyProposals = []config.Repository{repository}, 9
	tokens := map[string]string{w.cfg.Fix.Forge.TokenEnv: w.Token, "WEB_TOKEN": web.Token}
	each := func(work func(*Lane) error) error {
		o := Options{Config: w.cfg, StateDir: w.dir, State: w.state, Getenv: func(name string) string { return tokens[name] }, Log: slog.New(slog.DiscardHandler)}
		return Each(t.Context(), o, func(l *Lane) error {
			l.verifier, l.ask = func() (verifier, error) { return &w.verifier, nil }, w.model.ask
			return work(l)
		})
	}
	got := map[string]proposal.Proposal{}
	require.NoError(t, each(func(l *Lane) error {
		proposed, err := l.proposeDue(t.Context(), []report.Finding{w.subject("a"), w.subject("e")})
		for _, p := range proposed {
			got[p.Change.Repository+":"+p.Change.Fix[0].Path] = p
			w.decide(p.ID, proposal.Approved, "")
		}
		return err
	}))
	require.Len(t, got, 2)
	require.Contains(t, got, "web:e.py")
	assert.NotEqual(t, got["web:e.py"].ID, proposal.Change{Fix: got["web:e.py"].Change.Fix, Test: got["web:e.py"].Change.Test}.Hash())

	w.Fail(forgetest.Failure{Path: "/pulls", Status: http.StatusBadGateway})
	sync := func(l *Lane) error { return l.Sync(t.Context()) }
	require.Error(t, each(sync))
	assert.Equal(t, proposal.Pushed, w.stateOf(got["web:e.py"].ID), "a forge that is down stops no other")
	w.Heal()
	require.NoError(t, each(sync))
	assert.Equal(t, buggy, web.Files("fix/web")["a.py"])
	assert.NotEqual(t, buggy, w.Files(w.cfg.Fix.Branch)["a.py"])
	list, err := List(t.Context(), w.state, w.now)
	require.NoError(t, err)
	assert.Equal(t, w.cfg.Fix.Branch, list.Branch.Name.String())
	assert.Equal(t, "fix/web", list.Branch.Of("web").Name.String())
	assert.NotEqual(t, list.Branch.PullRequest, list.Branch.Of("web").PullRequest)

	w.loseState()
	require.NoError(t, each(sync))
	web.Merge(1)
	require.NoError(t, each(sync))
	assert.Equal(t, proposal.Merged, w.stateOf(got["web:e.py"].ID))
	assert.Equal(t, proposal.Pushed, w.stateOf(got[":a.py"].ID))

	w.cfg.Repositories[0].Name, w.cfg.Repositories[0].URL = "gone", t.TempDir()
	require.ErrorContains(t, each(sync), "repository gone: ")
	w.cfg.Repositories = nil
	require.NoError(t, each(sync))
	list, err = List(t.Context(), w.state, w.now)
	require.NoError(t, err)
	assert.Zero(t, list.Branch.Of("gone").Problem)
}
