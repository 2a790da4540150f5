package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The verbs on which --host names this host, and those on which it picks the one to show.
var (
	hostNaming    = []string{"scan", "watch", "doctor", "service print", "service install"}
	hostFiltering = []string{"report", "show", "sessions"}
)

// fleetless are the verbs that would pass --fleet over in silence, with what to do instead.
var fleetless = map[string]string{
	"demo": "it has a config and a state of its own", "eval": "it has a state of its own",
	"init": "set fleet.url in the config that it writes",
}

// hostless says why a verb takes no --host, where there is more to say than which verbs do.
var hostless = map[string]string{
	"mute": wholeFleet, "unmute": wholeFleet, "resolve": wholeFleet,
	"checkpoint": "a transcript never leaves its host, so run it there",
	"serve":      "its address is --listen, and the page has a choice of hosts",
}

const wholeFleet = "a decision holds for the whole fleet, so nothing was changed"

// scopeFlag is a [wordFlag] that may be set to the same value again, since completion parses the flags twice.
type scopeFlag string

func (f *scopeFlag) String() string { return string(*f) }
func (f *scopeFlag) Type() string   { return "string" }

func (f *scopeFlag) Set(word string) error {
	if word != "" && word == string(*f) {
		return nil
	}
	return (*wordFlag)(f).Set(word)
}

// unnamedFleet returns the address of the fleet that the state folder has joined, if no fleet is named.
func (p *program) unnamedFleet(ctx context.Context) redact.Text {
	dir, err := p.stateFolder()
	if err != nil || p.fleet.On() {
		return redact.Text{}
	}
	m, _ := state.MembershipIn(ctx, dir, p.redactor) // the report has just been read from that store
	return m.Address
}

// checkScope refuses --host and --fleet where they would be taken to narrow or change something, and do not.
func (p *program) checkScope(cmd *cobra.Command) error {
	verb := strings.TrimPrefix(cmd.CommandPath(), "snagwatch ")
	if reason, ok := fleetless[verb]; ok && p.fleetURL != "" {
		return fmt.Errorf("%w: %s takes no --fleet: %s", errUsage, verb, reason)
	}
	if p.host == "" || slices.Contains(hostNaming, verb) || slices.Contains(hostFiltering, verb) {
		return nil
	}
	usual := "it names this host for scan, watch, doctor and service, and picks one for report, show and sessions"
	return fmt.Errorf("%w: %s takes no --host: %s", errUsage, verb, cmp.Or(hostless[verb], usual))
}
