package instruct

import (
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Window is how long before and after its merge a line's sessions are counted.
const Window = 14 * 24 * time.Hour

// Count returns how many of a project's sessions met a line's obstacle, before its merge and since. A session reads its
// instructions as it starts, so one that was running then counts as before. One that made no call does not count.
func Count(p proposal.Proposal, sessions []finding.Session, ours func(project string) bool) (t report.Tally) {
	merged := p.Lesson.Merged
	for _, s := range sessions {
		if s.Parent != "" || s.RepairedAs != "" || !ours(s.Project.String()) || s.Health.Calls == 0 {
			continue
		}
		met := 0
		if slices.Contains(s.Obstacles, p.Finding) {
			met = 1
		}
		switch {
		case s.Started.After(merged.Add(Window)), s.LastActive.Before(merged.Add(-Window)):
		case s.Started.After(merged):
			t.Since, t.MetSince = t.Since+1, t.MetSince+met
		default:
			t.Before, t.MetBefore = t.Before+1, t.MetBefore+met
		}
	}
	return t
}

// Drop returns a proposal to take a merged line out again, if it has not helped or is no longer true. Otherwise it
// returns the zero proposal. The request needs no finding.
func Drop(r propose.Request, line proposal.Proposal) (proposal.Proposal, error) {
	why := whyDrop(r, line)
	var c proposal.Change
	for _, edit := range line.Change.Fix {
		if text, _ := change.Read(r.Base, edit.Path); strings.Contains(text, edit.Replace) {
			c.Fix = append(c.Fix, proposal.Edit{Path: edit.Path, Search: edit.Replace, Instruction: true})
		}
	}
	if why.IsZero() || len(c.Fix) == 0 {
		return proposal.Proposal{}, nil
	}
	p, err := offer(r, c)
	p.Title, p.Why = redact.Sprintf("Drop the agents' instruction about %s", line.Lesson.Subject), why
	p.Fault = redact.Const("an instruction that every session reads for nothing")
	p.Proof.Problem = redact.Const("no test can show that a line is better gone")
	return p, err
}

func whyDrop(r propose.Request, line proposal.Proposal) redact.Text {
	l := line.Lesson
	switch e := l.Effect(); {
	case hasSubject(r.Base, l.Obstacle, l.Subject.String()):
		return redact.Sprintf("The repository now has `%s`.", l.Subject)
	case l.RightDefined && !defines(r.Base, l.Obstacle, l.Right.String()):
		return redact.Sprintf("The repository no longer has `%s`, which the line advises.", l.Right)
	case e != nil && e.Failed:
		return redact.Sprintf("It has not helped: %d of %d sessions met the fault before it, and %d of %d since.", e.MetBefore, e.Before, e.MetSince, e.Since)
	}
	return redact.Text{}
}
