package reconcile

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	ourBranch = "fix/session-analyzer-findings"
	trunk     = forgetest.Base
)

// source is a module of the project, whose function returns this value.
func source(value string) string { return "def f():\n    return " + value + "\n\n\nlimit = 1\n" }

var (
	buggy, mended = source("'bug'"), source("'mended'")
	project       = map[string]string{"a.py": buggy, "b.py": buggy, "c.py": buggy, "d.py": buggy}
)

// suite stands in for the sandbox. A tree fails if broken says so of it.
type suite struct {
	broken func(has func(path, text string) bool) bool
	// outages is how many runs to come cannot test the base.
	outages int
	during  func()
	runs    int
}

func (s *suite) Together(_ context.Context, _ string, _, combined fs.FS) (report.Proof, error) {
	s.runs++
	if s.outages > 0 {
		s.outages--
		return report.Proof{Problem: redact.Const("the machine is busy")}, nil
	}
	if during := s.during; during != nil {
		s.during = nil
		during()
	}
	if s.broken != nil && s.broken(func(path, text string) bool {
		data, _ := fs.ReadFile(combined, path)
		return string(data) == text
	}) {
		return report.Proof{Problem: redact.Const("test_total fails"), Steps: []report.Step{{}}}, nil
	}
	return report.Proof{Verified: true}, nil
}

// crasher is a log that dies just after each step that it has not seen before. The lane logs every step.
type crasher struct {
	slog.Handler
	seen map[string]bool
}

type crash struct{}

func (c *crasher) Enabled(context.Context, slog.Level) bool { return c.seen != nil }

func (c *crasher) Handle(_ context.Context, record slog.Record) error {
	step := record.Message
	record.Attrs(func(a slog.Attr) bool { step += " " + a.String(); return true })
	if !c.seen[step] {
		c.seen[step] = true
		panic(crash{})
	}
	return nil
}

// world is a state folder, a clock that stays behind the forge's and, if Forge is set, a repository with its people.
type world struct {
	*forgetest.Forge
	t       *testing.T
	options Options
	suite   suite
	now     time.Time
	token   string
	log     crasher
	crashes bool
	// ids holds each proposal's hash by the module that it fixes.
	ids map[string]string
}

func newWorld(t *testing.T, repository string) *world {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	w := &world{t: t, now: time.Now().Add(-time.Hour), log: crasher{Handler: slog.DiscardHandler}, ids: map[string]string{}}
	w.options = Options{
		Config: config.Default().Fix, Redactor: r, Test: w.suite.Together, Log: slog.New(&w.log),
		Getenv: func(string) string { return w.token }, Now: func() time.Time { return w.now },
	}
	w.options.Config.Repository = repository
	w.loseState()
	return w
}

func onForge(t *testing.T, f *forgetest.Forge) *world {
	f.Push(trunk, "Start", project)
	w := newWorld(t, f.CloneURL)
	w.Forge, w.token, w.options.Config.Forge = f, f.Token, f.Config()
	w.options.Config.Forge.ApprovalIssue = false
	return w
}

func (w *world) loseState() {
	l, err := ledger.Open(w.t.Context(), "", w.options.Redactor)
	require.NoError(w.t, err)
	w.t.Cleanup(func() { assert.NoError(w.t, l.Close()) })
	w.options.Ledger, w.options.StateDir = l, w.t.TempDir()
}

func (w *world) reconciler() *Reconciler {
	l, err := New(w.options)
	require.NoError(w.t, err)
	return l
}

// sync runs a sync to its end, which must be a good one. If the world crashes, it does so after every step on the way.
func (w *world) sync() syncState {
	w.t.Helper()
	if w.crashes {
		w.log.seen = map[string]bool{}
		defer func() { w.log.seen = nil }()
	}
	for {
		if status, finished := w.try(); finished {
			return status
		}
	}
}

func (w *world) try() (status syncState, finished bool) {
	w.t.Helper()
	defer func() {
		if r := recover(); r != nil && r != (crash{}) {
			panic(r)
		}
	}()
	w.now = w.now.Add(time.Second) // so that a second commit of the same fix would differ from the first
	require.NoError(w.t, w.reconciler().Sync(w.t.Context()))
	return w.stored(), true
}

// stored returns what the last sync left in the ledger.
func (w *world) stored() (status syncState) {
	require.NoError(w.t, w.options.Ledger.FixStatus(w.t.Context(), &status))
	return status
}

func (w *world) dir() string { return filepath.Join(w.options.StateDir, Folder) }

// record stores a person's decision.
func (w *world) record(move report.Move, unverified bool) (proposal.Proposal, error) {
	return w.options.Ledger.Move(w.t.Context(), move, proposal.Decide(move, unverified))
}

func findingOf(module string) string { return finding.ID(finding.Crash, module) }

func (w *world) fixOf(module string) proposal.Proposal {
	return proposal.Proposal{
		Finding: findingOf(module), Title: w.options.Redactor.Text("Mend " + module), Proof: report.Proof{Verified: true},
		Diff: w.options.Redactor.Text("--- a/" + module + ".py\n"),
		Change: proposal.Change{
			Fix:      []proposal.Edit{{Path: module + ".py", Search: "return 'bug'", Replace: "return 'mended'"}},
			Test:     []proposal.Edit{{Path: "tests/test_" + module + ".py", Replace: "def test_f():\n    assert f() == 'mended'\n"}},
			TestName: "test_f",
		},
	}
}

func (w *world) offer(module string, p proposal.Proposal) {
	w.t.Helper()
	w.now = w.now.Add(time.Millisecond)
	move := proposal.AutomaticMove(p.Change.Hash(), proposal.Pending, redact.Text{}, w.now)
	p, err := w.options.Ledger.Move(w.t.Context(), move, func(stored *proposal.Proposal) error {
		*stored = p
		return nil
	})
	require.NoError(w.t, err)
	w.ids[module] = p.ID
}

func (w *world) decision(module string, state report.FixState) report.Move {
	w.now = w.now.Add(time.Millisecond)
	return report.Move{
		Proposal: w.ids[module], State: state, Via: redact.Const("test"),
		Decision: report.Decision{By: redact.Const("maintainer"), At: w.now},
	}
}

func (w *world) decide(module string, state report.FixState) {
	w.t.Helper()
	_, err := w.record(w.decision(module, state), false)
	require.NoError(w.t, err)
}

// approve approves the usual fix of each module, which it first proposes if none was.
func (w *world) approve(modules ...string) {
	w.t.Helper()
	for _, module := range modules {
		if w.ids[module] == "" {
			w.offer(module, w.fixOf(module))
		}
		w.decide(module, proposal.Approved)
	}
}

// ship approves fixes and syncs.
func (w *world) ship(modules ...string) syncState {
	w.t.Helper()
	w.approve(modules...)
	return w.sync()
}

func (w *world) proposal(module string) proposal.Proposal {
	all, err := w.options.Ledger.Proposals(w.t.Context())
	require.NoError(w.t, err)
	if i := slices.IndexFunc(all, func(p proposal.Proposal) bool { return p.ID == w.ids[module] }); i >= 0 {
		return all[i]
	}
	return proposal.Proposal{}
}

// states checks a line such as "a=pushed b=stale".
func (w *world) states(want string) {
	w.t.Helper()
	var got []string
	for pair := range strings.FieldsSeq(want) {
		module, _, _ := strings.Cut(pair, "=")
		got = append(got, fmt.Sprintf("%s=%s", module, w.proposal(module).State))
	}
	require.Equal(w.t, want, strings.Join(got, " "))
}

// commits checks the subjects of the branch's commits that the base lacks, oldest first.
func (w *world) commits(want ...string) {
	w.t.Helper()
	base := map[string]bool{}
	for _, c := range w.Log(trunk) {
		base[c.Hash.String()] = true
	}
	var got []string
	for _, c := range slices.Backward(w.Log(ourBranch)) {
		if subject, _, _ := strings.Cut(c.Message, "\n"); !base[c.Hash.String()] {
			got = append(got, subject)
		}
	}
	require.Equal(w.t, want, got)
}

// pulls checks a line such as "merged:ab open:c": each pull request, oldest first, with the fixes that it lists.
func (w *world) pulls(want string) {
	w.t.Helper()
	var got []string
	for _, pull := range slices.Backward(w.Pulls()) {
		var listed []string
		for _, module := range []string{"a", "b", "c", "d"} {
			if id := w.ids[module]; id != "" && strings.Contains(strings.ReplaceAll(pull.Body, id+":", ""), id) { // not as declined
				listed = append(listed, module)
			}
		}
		got = append(got, pull.State+":"+strings.Join(listed, ""))
	}
	require.Equal(w.t, want, strings.Join(got, " "))
}

func (w *world) edit(branch, path, text string) string {
	return w.Push(branch, "Edit "+path, map[string]string{path: text})
}

// onBase checks that the branch starts at the base's newest commit.
func (w *world) onBase(commits int) {
	w.t.Helper()
	require.Equal(w.t, w.Head(trunk), w.Log(ourBranch)[commits].Hash.String())
}
