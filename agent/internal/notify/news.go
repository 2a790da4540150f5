package notify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/state/outbox"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxLinked bounds the other findings that an incident names, and the findings that a digest names.
	maxLinked = 3
	// The bytes of a notice's parts.
	maxTitle, maxWhere, maxDetail = 160, 160, 240

	onTest = "test"
)

// News is what a cycle may send. None of it is from a private source.
type News struct {
	// At is when the cycle began to look.
	At time.Time
	// Scope stands for the cycle's PATHs, and is empty if it has none. A cycle with PATHs sends only what was recorded
	// with the same ones.
	Scope string
	// Partial marks a pass between cycles, which may give only some of the sessions. No wait is taken to be over merely
	// because its session is missing, and the heartbeat is not pinged.
	Partial bool
	// Findings holds the open ones, worst first. Incidents may also name others.
	Findings  privacy.Findings
	Incidents []finding.Incident
	// Unlisted, unless it is nil, reports whether a finding is missing from Findings only for lack of room.
	Unlisted func(ctx context.Context, id string) (bool, error)
	Fixes    privacy.Fixes
	// Troubles quote no watched source, so no policy applies to them.
	Troubles []report.Trouble
	Sessions privacy.Sessions
	// Judged holds the ids of the sessions that were looked at, also those that may not leave the machine.
	Judged map[string]bool
	// Host is this machine's name in a fleet. Only its own sessions' terminals can be looked at.
	Host string
	// Muted, unless it is nil, reports whether a mute would hide a finding of this kind in this session.
	Muted func(finding.Kind, finding.Session) bool
	// Digests holds what [Notifiers.DigestNotice] has worded, oldest first. To offer one again does no harm.
	Digests []outbox.Notice
	// Recorded, unless it is nil, is called if the news has got into every notifier's outbox.
	Recorded func()
	// Privacy is applied anew to the notices that have been held.
	Privacy privacy.Policy
}

// chooser picks out what is news to one notifier, and gathers in chosen what it has picked.
type chooser struct {
	*Notifiers
	entry            config.Notify
	news             News
	now              time.Time
	first            bool
	due              []wait
	notified, chosen map[string]outbox.Notified
}

func (c chooser) notices() (all []outbox.Notice) {
	for _, kind := range []struct {
		event   string
		notices func() []outbox.Notice
	}{
		{config.OnFindings, c.findings},
		{config.OnProposals, c.proposals},
		{config.OnProposals, c.troubles},
		{config.OnWaiting, func() []outbox.Notice { return c.waits(config.OnWaiting) }},
		{config.OnFinished, func() []outbox.Notice { return c.waits(config.OnFinished) }},
		{config.OnDigest, c.digests},
	} {
		if !c.entry.Wants(kind.event) {
			continue
		}
		for _, notice := range kind.notices() {
			notice.Event, notice.Scope, notice.At, notice.First = kind.event, c.news.Scope, c.now, c.first
			notice.Title, notice.Where = notice.Title.OneLine().Clip(maxTitle), notice.Where.OneLine().Clip(maxWhere)
			notice.Details = slices.DeleteFunc(notice.Details, redact.Text.IsZero)
			for i, detail := range notice.Details {
				notice.Details[i] = detail.OneLine().Clip(maxDetail)
			}
			all = append(all, notice)
		}
	}
	return all
}

func (c chooser) sessionName(s finding.Session) redact.Text {
	return redact.Join([]redact.Text{redact.Join([]redact.Text{s.Project, s.Branch}, "/"), c.Redactor.Text(s.Agent)}, " in ")
}

// once reports whether the event of a subject at this time is new to this notifier, and records it.
func (c chooser) once(subject string, at time.Time) bool {
	if notified, known := c.notified[subject]; known && notified.Revision >= at.UnixMilli() {
		return false
	}
	c.chosen[subject] = outbox.Notified{Revision: at.UnixMilli(), At: c.now}
	return true
}

// awaiting returns the fixes that await approval.
func (n News) awaiting() []report.Fix {
	return n.Fixes.Filter(func(fix report.Fix) bool { return fix.State == string(proposal.Pending) }).All()
}

func (c chooser) proposals() (notices []outbox.Notice) {
	for _, fix := range c.news.awaiting() {
		if !c.once(fix.ID, fix.Created) {
			continue
		}
		proof := redact.Const("unverified")
		if fix.Verified {
			proof = redact.Const("verified")
		}
		notices = append(notices, outbox.Notice{
			Subjects: []string{fix.ID}, Title: fix.Title, Where: proof, Details: []redact.Text{redact.Sprintf("For: %s", fix.Fault)},
			Command: c.command(fmt.Sprintf("fix show %.*s", proposal.BindingDigits, fix.ID)),
		})
	}
	return notices
}

func (c chooser) troubles() (notices []outbox.Notice) {
	for _, t := range c.news.Troubles {
		if !c.once(t.ID, t.Since) {
			continue
		}
		command := "fix list"
		if t.Fix != "" {
			command = fmt.Sprintf("fix show %.*s", proposal.BindingDigits, t.Fix)
		}
		notices = append(notices, outbox.Notice{Subjects: []string{t.ID}, Status: string(t.Kind), Title: t.Text, Command: c.command(command)})
	}
	return notices
}

func (c chooser) digests() (notices []outbox.Notice) {
	for _, notice := range c.news.Digests {
		if c.once(config.OnDigest, notice.At) {
			notice.Details = slices.Clone(notice.Details) // each notifier edits its own
			notices = append(notices, notice)
		}
	}
	return notices
}

// DigestNotice words a shareable digest.
func (n *Notifiers) DigestNotice(digest privacy.Digest) outbox.Notice {
	d := digest.Get()
	notice := outbox.Notice{
		Subjects: []string{fmt.Sprintf("%s:%d", config.OnDigest, d.Now.UnixMilli())}, At: d.Now, Command: n.command("report"),
		Title: redact.Sprintf("%d new, %d worse, %d resolved, %d unchanged", len(d.New), len(d.Worse), len(d.Resolved), len(d.Unchanged)),
	}
	if len(d.FixFirst) > 0 {
		notice.Details = append(notice.Details, redact.Sprintf("Fix first, says the model: %s", d.FixFirst[0].Title))
	}
	changes := slices.Concat(d.Worse, d.New)
	slices.SortStableFunc(changes, func(a, b report.Change) int { return cmp.Compare(b.Severity, a.Severity) })
	for _, change := range changes[:min(len(changes), maxLinked)] {
		notice.Details = append(notice.Details, redact.Sprintf("%s: %s", n.Redactor.Text(change.Severity.String()), change.Title))
	}
	if len(d.Costliest) > 0 {
		notice.Details = append(notice.Details, redact.Sprintf("Cost the most, %d tokens: %s", d.Costliest[0].Cost.Tokens, d.Costliest[0].Title))
	}
	for _, f := range d.Merged[:min(len(d.Merged), maxLinked)] {
		notice.Details = append(notice.Details, redact.Sprintf("%s: the fault was in %d of %d sessions before, and %d of %d since.",
			f.Title, f.Effect.MetBefore, f.Effect.Before, f.Effect.MetSince, f.Effect.Since))
	}
	if len(d.Awaiting) > 0 {
		notice.Details = append(notice.Details, redact.Sprintf("Fixes that await approval: %d.", len(d.Awaiting)))
	}
	for _, t := range d.Troubles[:min(len(d.Troubles), maxLinked)] {
		notice.Details = append(notice.Details, t.Text)
	}
	if more := len(d.Troubles) - maxLinked; more > 0 {
		notice.Details = append(notice.Details, redact.Sprintf("Further troubles with fixes: %d.", more))
	}
	if d.Unreadable > 0 {
		notice.Details = append(notice.Details, redact.Sprintf("Sources that could not be read: %d of %d.", d.Unreadable, d.Sources))
	}
	return notice
}
