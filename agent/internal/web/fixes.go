package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
)

type fixesView struct {
	Fixes  []report.Fix
	Branch report.Branch
	Paging paging
	LaneOn bool
}

func (v *visit) fixes() error {
	list, err := fix.List(v.r.Context(), v.reader.State(), v.now())
	if err != nil {
		return err
	}
	slices.Reverse(list.Fixes)
	pending := func(f report.Fix) bool { return f.State == string(proposal.Pending) }
	first := slices.DeleteFunc(slices.Clone(list.Fixes), func(f report.Fix) bool { return !pending(f) })
	page, p, err := pageOf(paramsOf(v.r), append(first, slices.DeleteFunc(list.Fixes, pending)...))
	if err != nil {
		return err
	}
	return v.show("Fixes", fixesView{page, list.Branch, p, v.Setup().Sync != nil})
}

type fixView struct {
	report.FixDetail
	Branch             report.Branch
	Approvable, LaneOn bool
}

func (v *visit) fix() error {
	rep, err := fix.Show(v.r.Context(), v.reader.State(), v.now(), v.r.PathValue("id"))
	if err != nil {
		return err
	}
	body := fixView{rep.Fix, rep.Branch, fix.Approvable(rep.Fix.Fix, true), v.Setup().Sync != nil}
	return v.show(rep.Fix.Title.OneLine().String(), body)
}

var fixDecisions = map[string]struct {
	to     report.FixState
	syncs  bool
	notice string
}{
	"approve":  {proposal.Approved, true, "Approved. A sync has started: it tests the approved fixes together, and then pushes. Reload to follow it."},
	"reject":   {proposal.Rejected, false, "Rejected."},
	"withdraw": {proposal.Withdrawing, true, "Withdrawn. A sync has started, to take it off the branch."},
	"deployed": {proposal.Deployed, false, "Marked as deployed. If the fault occurs again, it is reported as regressed."},
}

// decideFix takes the token itself, which no page holds: whoever has the cookie can also fetch the CSRF token.
func (v *visit) decideFix() error {
	form, sync := v.r.PostForm, v.Setup().Sync
	decision, known := fixDecisions[form.Get("action")]
	switch {
	case !same(form.Get("token"), v.Token):
		return refusal{http.StatusForbidden, "That is not this server's token, so nothing was changed. Go back and enter it again."}
	case !known:
		return refusal{http.StatusBadRequest, "That is no decision that this page offers, so nothing was changed."}
	case sync == nil:
		return refusal{http.StatusConflict, "The fix lane is off in this server, so nothing was changed. Start it with a config that has `fix.repository`, and without `--now`."}
	}
	rep, err := fix.Show(v.r.Context(), v.reader.State(), v.now(), form.Get("hash"))
	if err != nil {
		return err
	}
	order := fix.Order{
		Hash: form.Get("hash"), State: decision.to, Unverified: form.Get("unverified") == "yes",
		By: decider, Via: "page", Reason: form.Get("reason"), Now: time.Now().UTC(),
	}
	switch f := rep.Fix; {
	case f.ID != order.Hash:
		return refusal{http.StatusBadRequest, "A decision must name the whole hash of the change that was on screen, so nothing was changed."}
	case f.State != form.Get("state"):
		return refusal{http.StatusConflict, "This fix has become " + f.State + " since it was on screen, so nothing was changed. Load its page again."}
	case order.State == proposal.Approved && !f.Verified && !order.Unverified:
		return refusal{http.StatusConflict, "This fix is unverified, so nothing was changed. To approve it all the same, go back and tick the box."}
	}
	if _, err := fix.Decide(v.r.Context(), v.reader.State(), order); err != nil {
		return err
	}
	if decision.syncs {
		sync()
	}
	return v.done("/fixes/"+order.Hash, decision.notice)
}
