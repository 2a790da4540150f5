package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/exit"
)

// hostVerbs take --host, to name this host or to pick the one to show.
var hostVerbs = []string{"scan", "watch", "doctor", "service print", "service install", "report", "show", "sessions"}

// fleetless are the verbs that would pass --fleet over in silence, with what to do instead.
var fleetless = map[string]string{
	"demo": "it has a config and a state of its own", "eval": "it has a state of its own",
	"init": "set fleet.url in the config that it writes",
}

// hostless says why a verb takes no --host, where there is more to say than which verbs do.
var hostless = map[string]string{
	"mute": wholeFleet, "unmute": wholeFleet, "resolve": wholeFleet,
	"checkpoint": "a transcript never leaves its host, so run it there",
	"repair":     "a transcript never leaves its host, so run it there",
	"serve":      "its address is --listen, and the page has a choice of hosts",
}

const wholeFleet = "a decision holds for the whole fleet, so nothing was changed"

// checkFleetFlags refuses --host and --fleet where they would be taken to narrow or change something, and do not.
func (p *program) checkFleetFlags(cmd *cobra.Command) error {
	verb := strings.TrimPrefix(cmd.CommandPath(), "snagwatch ")
	if reason, ok := fleetless[verb]; ok && p.fleetURL != "" {
		return exit.Usagef("%s takes no --fleet: %s", verb, reason)
	}
	if p.host == "" || slices.Contains(hostVerbs, verb) {
		return nil
	}
	usual := "it names this host for scan, watch, doctor and service, and picks one for report, show and sessions"
	return exit.Usagef("%s takes no --host: %s", verb, cmp.Or(hostless[verb], usual))
}
