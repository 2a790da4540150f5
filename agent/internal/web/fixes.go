package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// laneView is what a page shows of the branch and of the work on it.
type laneView struct {
	LaneStatus
	Branch report.Branch
	On     bool
}

func (v *visit) lane(branch report.Branch) laneView {
	setup := v.Setup()
	if slices.ContainsFunc(branch.All(), func(b report.Branch) bool { return !b.Problem.IsZero() }) {
		setup.Lane.Failure = "" // the branch's own banner shows this failure
	}
	return laneView{setup.Lane, branch, setup.Sync != nil}
}

type fixesView struct {
	Fixes    []report.Fix
	Lane     laneView
	Paging   paging
	Choices  []choice
	Filtered bool
}

// fixesInState drops the fixes that are not in the state which the request asks for, if it asks for one.
func (q *params) fixesInState(fixes []report.Fix) []report.Fix {
	state := q.choice("state", fixStates)
	return slices.DeleteFunc(fixes, func(f report.Fix) bool { return state != "" && f.State != state })
}

func (v *visit) fixes() error {
	list, err := fix.List(v.r.Context(), v.reader.State(), v.now())
	if err != nil {
		return err
	}
	q := paramsOf(v.r.URL)
	fixes := q.fixesInState(list.Fixes)
	slices.Reverse(fixes)
	pending := func(f report.Fix) bool { return f.State == string(proposal.Pending) }
	first := slices.DeleteFunc(slices.Clone(fixes), func(f report.Fix) bool { return !pending(f) })
	page, p, err := pageOf(q, append(first, slices.DeleteFunc(fixes, pending)...))
	if err != nil {
		return err
	}
	choices := []choice{newChoice(q.values, "state", "State", "Any state", fixStates...)}
	return v.show("Fixes", fixesView{page, v.lane(list.Branch), p, choices, q.values.Get("state") != ""})
}

type fixView struct {
	report.FixDetail
	Lane laneView
	// Decisions are those that its state allows.
	Decisions  []fixDecision
	Approvable bool
	// Last is its latest move, unless that is the one that proposed it.
	Last *report.Move
	// MergedFirst says that it was in the base before a person's withdrawal could take effect.
	MergedFirst bool
}

type fixDecision struct {
	Action, Label string
	to            report.FixState
	syncs         bool
	done          string
}

// fixDecisions promise nothing that only a sync can tell.
var fixDecisions = []fixDecision{
	{"approve", "Approve it, and push it to the branch", proposal.Approved, true, "Approved. A sync now tests the approved fixes together, and then pushes."},
	{"reject", "Reject it", proposal.Rejected, false, "Rejected."},
	{"withdraw", "Withdraw it from the branch", proposal.Withdrawing, true, "Your withdrawal is recorded. A sync now takes the fix off the branch, unless it has been merged."},
	{"deployed", "Mark it as deployed", proposal.Deployed, false, "Marked as deployed. If the fault occurs again, it is reported as regressed."},
}

func (v *visit) fix() error {
	rep, err := fix.Show(v.r.Context(), v.reader.State(), v.now(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	f := rep.Fix
	body := fixView{FixDetail: f, Lane: v.lane(rep.Branch), Approvable: fix.Approvable(f.Fix, true)}
	for _, d := range fixDecisions {
		if proposal.MayBecome(report.FixState(f.State), d.to) {
			body.Decisions = append(body.Decisions, d)
		}
	}
	if last := len(f.Audit) - 1; last > 0 {
		move, before := f.Audit[last], f.Audit[last-1]
		body.MergedFirst = move.State == proposal.Merged && before.State == proposal.Withdrawing
		if move.State == proposal.Withdrawn && before.State == proposal.Withdrawing { // the sync only carried it out
			move.Decision, move.Via = before.Decision, before.Via
		}
		body.Last = &move
	}
	for i := len(f.Audit) - 1; i > 0; i-- {
		if f.Audit[i].State == proposal.Withdrawn && f.Audit[i].Reason == f.Audit[i-1].Reason { // the line before shows this reason
			f.Audit[i].Reason = redact.Text{}
		}
	}
	return v.show(phrase.Line(f.Title), body)
}

var errLaneOff = refusal{http.StatusConflict,
	"The fix lane is off in this server, so nothing was changed. Start it with a config that has `fix.repository`, and without `--now`."}

// decideFix takes the token itself, which no page holds: whoever has the cookie can also fetch the CSRF token.
func (v *visit) decideFix() (outcome, error) {
	form, sync := v.r.PostForm, v.Setup().Sync
	refused := outcome{Typed: url.Values{"reason": form["reason"], "action": form["action"], "unverified": form["unverified"]}}
	i := slices.IndexFunc(fixDecisions, func(d fixDecision) bool { return d.Action == form.Get("action") })
	revision, _ := strconv.Atoi(form.Get("revision"))
	if i < 0 || revision < 1 {
		return refused, errNoSuchDecision
	}
	decision := fixDecisions[i]
	rep, err := fix.Show(v.r.Context(), v.reader.State(), v.now(), form.Get("hash"))
	if err != nil {
		return refused, err
	}
	order := fix.Order{
		Hash: form.Get("hash"), Revision: revision, State: decision.to, Unverified: form.Get("unverified") == "yes",
		By: decider, Via: "page", Reason: form.Get("reason"), Now: time.Now().UTC(),
	}
	// The revision comes first: any refusal draws the form anew, at the present one.
	switch f := rep.Fix; {
	case f.ID != order.Hash:
		err = refusal{http.StatusBadRequest, "A decision must name the whole hash of the change that was on screen, so nothing was changed."}
	case len(f.Audit) != revision:
		err = ledger.ErrMoved
	case !same(form.Get("token"), v.Token):
		err = refusal{http.StatusForbidden, "That is not this server's token, so nothing was changed. Enter it again."}
	case sync == nil:
		err = errLaneOff
	case order.State == proposal.Approved && !f.Verified && !order.Unverified:
		err = refusal{http.StatusConflict, "This fix is unverified, so nothing was changed. To approve it all the same, tick the box."}
	default:
		_, err = fix.Decide(v.r.Context(), v.reader.State(), order)
	}
	if errors.Is(err, ledger.ErrMoved) {
		refused.Typed.Del("action")
		err = refusal{http.StatusConflict, "This fix has changed since you opened it, so your decision was not recorded. Read its audit log, and then decide again."}
	}
	if err != nil {
		return refused, err
	}
	if decision.syncs {
		sync()
	}
	return done(decision.done), nil
}

// sync needs no token, as it only carries out what has been decided.
func (v *visit) sync() (outcome, error) {
	sync := v.Setup().Sync
	if sync == nil {
		return outcome{}, errLaneOff
	}
	sync()
	return done("A sync has started."), nil
}
