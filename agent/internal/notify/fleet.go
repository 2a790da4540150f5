package notify

import (
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

func onDesktop(entry config.Notify) bool { return entry.Type == config.Desktop }

// Fleetwide reports whether any notifier would speak for a whole fleet, as all do but the desktop. n may be nil.
func (n *Notifiers) Fleetwide() bool {
	return n != nil && slices.ContainsFunc(n.Entries, func(entry config.Notify) bool { return !onDesktop(entry) })
}

// Split parts the notifiers of a host in a fleet. The desktop and the heartbeat are the host's, and use its own ledger.
// The others are the fleet's: hosts that give one the same name share its outbox, so it sends each thing once.
func (n *Notifiers) Split(own *ledger.Ledger) (host, fleet Notifiers) {
	host, fleet = *n, *n
	host.Ledger, host.Entries = own, slices.DeleteFunc(slices.Clone(n.Entries), func(entry config.Notify) bool { return !onDesktop(entry) })
	fleet.Heartbeat, fleet.Entries = config.Heartbeat{}, slices.DeleteFunc(slices.Clone(n.Entries), onDesktop)
	return host, fleet
}
