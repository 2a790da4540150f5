package reconcile

import (
	"bytes"
	"context"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// staleWindow is how long a stale fix counts as a trouble if nobody deals with it.
	staleWindow = 7 * 24 * time.Hour
	// maxNamed is how many failed checks, or files in conflict, are named. The rest are counted.
	maxNamed = 10
)

// newTrouble returns a trouble that counts as a new one whenever its key changes.
func newTrouble(kind report.TroubleKind, text redact.Text, key ...string) report.Trouble {
	return report.Trouble{ID: finding.ID(finding.Kind(kind), key...), Kind: kind, Text: text}
}

// setTroubles replaces the troubles of one kind. Those that were known keep their date.
func (m *syncState) setTroubles(kind report.TroubleKind, now time.Time, current ...report.Trouble) {
	since := map[string]time.Time{}
	for _, t := range m.Troubles {
		since[t.ID] = t.Since
	}
	m.Troubles = slices.DeleteFunc(m.Troubles, func(t report.Trouble) bool { return t.Kind == kind })
	for _, t := range current {
		t.Since = since[t.ID]
		if t.Since.IsZero() {
			t.Since = now
		}
		m.Troubles = append(m.Troubles, t)
	}
}

// listStale makes a trouble of each fix that went stale lately, until a later fix for its finding is approved.
func (rc *Reconciler) listStale(ctx context.Context, m *syncState) error {
	all, err := rc.o.Ledger.Proposals(ctx)
	if err != nil {
		return err
	}
	var stale []report.Trouble
	for _, p := range all {
		replaces := func(other proposal.Proposal) bool {
			approved := other.Offered() || other.State == proposal.Merged || other.State == proposal.Deployed
			return approved && p.Finding != "" && other.Finding == p.Finding && other.Changed.After(p.Changed)
		}
		if p.State != proposal.Stale || rc.o.Now().Sub(p.Changed) > staleWindow || slices.ContainsFunc(all, replaces) {
			continue
		}
		text := redact.Sprintf("Fix %s is stale, as %s.", rc.shortID(p), p.Reason.OneLine())
		t := newTrouble(report.StaleFix, text, p.ID, strconv.FormatInt(p.Changed.UnixMilli(), 10))
		t.Fix, t.Finding = p.ID, p.Finding
		stale = append(stale, t)
	}
	m.setTroubles(report.StaleFix, rc.o.Now(), stale...)
	return nil
}

// listFailedChecks makes a trouble of each check that fails on the branch's newest commit.
func (r *round) listFailedChecks(names []redact.Text) {
	slices.SortFunc(names, func(a, b redact.Text) int { return strings.Compare(a.String(), b.String()) })
	commit := r.o.Redactor.Text(r.tips.Head[:proposal.BindingDigits])
	var failed []report.Trouble
	for _, name := range names[:min(len(names), maxNamed)] {
		text := redact.Sprintf(`The check "%s" fails on commit %s.`, name, commit)
		failed = append(failed, newTrouble(report.FailedCheck, text, r.tips.Head, name.String()))
	}
	if more := len(names) - maxNamed; more > 0 {
		text := redact.Sprintf("Further checks that fail on commit %s: %d.", commit, more)
		failed = append(failed, newTrouble(report.FailedCheck, text, r.tips.Head))
	}
	r.state.setTroubles(report.FailedCheck, r.o.Now(), failed...)
}

// noteConflict leaves a conflict for a person. It counts as the same one until the branch takes in more of the base.
func (r *round) noteConflict(what redact.Text) {
	r.notes = append(r.notes, what)
	t := newTrouble(report.Conflict, redact.Sprintf("There is a conflict: %s.", what), r.fork, what.String())
	if !slices.Contains(r.conflicts, t) {
		r.conflicts = append(r.conflicts, t)
	}
}

// noteBaseConflicts names the files in which a merge of the branch would stop.
func (r *round) noteBaseConflicts(changedOnBoth []string) error {
	var trees []fs.FS
	for _, commit := range []string{r.fork, r.tips.Head, r.tips.Base} {
		files, err := r.repo.Files(commit)
		if err != nil {
			return err
		}
		trees = append(trees, files)
	}
	paths := slices.DeleteFunc(slices.Clone(changedOnBoth), func(path string) bool { return !collide(path, trees[0], trees[1], trees[2]) })
	if len(paths) == 0 {
		return nil
	}
	named := r.o.Redactor.Text(strings.Join(paths[:min(len(paths), maxNamed)], ", ")).OneLine().Clip(maxProblem)
	if more := len(paths) - maxNamed; more > 0 {
		named = redact.Sprintf("%s and %d more", named, more)
	}
	r.noteConflict(redact.Sprintf("the base and the branch change the same lines of %s, and the branch has commits "+
		"that snagwatch may not rewrite: merge the base into it", named))
	return nil
}

// collide reports whether two sides have changed the same or adjacent lines of a file in different ways, which is when
// git reports a conflict. A file that cannot be read counts as absent.
func collide(path string, fork, ours, theirs fs.FS) bool {
	was, _ := fs.ReadFile(fork, path)
	our, ourErr := fs.ReadFile(ours, path)
	their, theirErr := fs.ReadFile(theirs, path)
	if bytes.Equal(our, their) {
		return false
	}
	if ourErr != nil || theirErr != nil || bytes.IndexByte(was, 0) >= 0 {
		return true
	}
	theirEdits := udiff.Lines(string(was), string(their))
	return slices.ContainsFunc(udiff.Lines(string(was), string(our)), func(a udiff.Edit) bool {
		return slices.ContainsFunc(theirEdits, func(b udiff.Edit) bool { return a != b && a.Start <= b.End && b.Start <= a.End })
	})
}
