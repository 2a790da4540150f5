package cycle

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fleet"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// concludeInFleet reports to the fleet, and concludes from its ledger. If that fails at any point, it concludes from the
// host's own. Only a fault of the state folder fails the cycle.
func (c Cycle) concludeInFleet(ctx context.Context, member *state.Member, seen *observation) (*report.Report, error) {
	c.duties = c.memberDuties(member)
	rep, err := c.shareAndConclude(ctx, member, seen)
	if err == nil || ctx.Err() != nil || sqlite.FromDatabase(err) {
		return rep, err
	}
	c.State.Disconnect(member, err)
	c.duties = cutOffDuties()
	seen.at = seen.now
	return c.conclude(ctx, seen)
}

func (c Cycle) shareAndConclude(ctx context.Context, member *state.Member, seen *observation) (*report.Report, error) {
	o := seen.overview
	update := fleet.Update{
		Now: seen.now, Staged: c.Clocks == nil, Schedule: c.Schedule, Terms: c.terms(),
		Unread: o.unread, Reads: o.reads, Unreadable: o.unreadable, Lost: o.lost,
	}
	if !update.Staged {
		update.Now = c.State.Now()
	}
	seen.at = update.Now
	if err := c.chooseShare(ctx, seen, &update); err != nil {
		return nil, err
	}
	sharing, cancel := context.WithDeadline(ctx, seen.modelEnds)
	defer cancel()
	if err := fleet.Report(sharing, c.State, member, update); err != nil {
		return nil, err
	}
	var note redact.Text
	if !member.Client.Server.Worker {
		if c.hasFleetWork() {
			note = redact.Sprintf("This host's model, notifiers and fix lane are idle: %s.", c.State.Redactor.Text(postgres.ErrOnlyReports.Error()))
		}
		// Ten thousand hosts that each read the whole fleet in every cycle would swamp its database.
		c.ThisHost = c.ThisHost || c.Scheduled
	}
	rep, err := c.conclude(ctx, seen)
	if err == nil {
		rep.Fleet.Note = note
	}
	return rep, err
}

// chooseShare says what may leave the host. Of the dormant sessions only those that an open finding names do, so that a
// brief cycle shares what any other would.
func (c Cycle) chooseShare(ctx context.Context, seen *observation, update *fleet.Update) error {
	named, err := c.State.Own.OpenSessions(ctx)
	if err != nil {
		return err
	}
	if _, err := c.recall(ctx, seen, seen.verdict.Dormant.SourcesOf(named)); err != nil {
		return err
	}
	update.Privacy = seen.privacy
	update.Sessions = seen.privacy.Sessions(seen.verdict.Sessions, nil).Filter(func(s finding.Session) bool {
		_, isNamed := slices.BinarySearch(named, s.ID)
		return isNamed || seen.now.Sub(s.LastActive) < query.HistoryAfter
	})
	return nil
}

// asking runs work with the model while no other host of a fleet does, so that none asks what another is asking. A
// scheduled cycle that finds another at it goes on, since that one asks about all that this one would.
func (c Cycle) asking(ctx context.Context, seen *observation, work func(context.Context)) error {
	ctx, cancel := context.WithDeadline(ctx, seen.modelEnds)
	defer cancel()
	hold := c.State.Ledger.Holding
	if c.Scheduled {
		hold = c.State.Ledger.TryHolding
	}
	err := hold(ctx, ledger.Explaining, func(ctx context.Context) error {
		work(ctx)
		return nil
	})
	if ledger.IsHeld(err) || ctx.Err() != nil {
		return nil
	}
	return err
}
