package cycle

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/report"
)

// duties is what a cycle does once it has read its sources. It is chosen once, from the host's place in its fleet.
type duties struct {
	// explain, fix and digest say that it asks the model, runs the fix lane and makes digests.
	explain, fix, digest bool
	// notify sends a page's news, and returns how the notifiers fared.
	notify func(Cycle, context.Context, *observation, *query.Page, *report.Report) []report.Notifier
	// notifyFleet says that it sends for the notifiers that a fleet shares.
	notifyFleet bool
	// wholeFleet says that it explains, notifies and fixes for every host, even if its report covers one.
	wholeFleet bool
	// digestHost limits a digest to one host, unless it is empty.
	digestHost string
	// digestByDue dates a digest's notice by its schedule. Every worker makes one, and a notifier takes only the first
	// for each time.
	digestByDue bool
}

// allDuties is those of a machine on its own: everything that is configured.
func (c Cycle) allDuties() duties {
	return duties{explain: c.Model != nil, fix: c.Fix != nil, digest: c.Digests != nil, notify: Cycle.notifyAlone}
}

// hasFleetWork reports whether anything is configured that is done once for a whole fleet.
func (c Cycle) hasFleetWork() bool { return c.Model != nil || c.Fix != nil || c.Notifiers.Fleetwide() }

// memberDuties is all for a worker, and for a reporter only its own digest, desktop and heartbeat.
func (c Cycle) memberDuties(member *state.Member) duties {
	d := duties{digest: c.Digests != nil, digestByDue: true, notify: Cycle.notifyInFleet}
	if !member.Client.Server.Worker {
		d.digestHost = member.Name
		return d
	}
	d.explain = c.Model != nil
	d.fix = c.Fix != nil
	d.notifyFleet = true
	d.wholeFleet = c.hasFleetWork()
	return d
}

// cutOffDuties leaves whatever is done once for the whole fleet until that is back.
func cutOffDuties() duties { return duties{notify: Cycle.notifyInFleet} }
