package doctor

import (
	"context"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fleet"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/fleet/shared"
	"github.com/snagwatch/snagwatch/agent/internal/notify"
	"github.com/snagwatch/snagwatch/agent/internal/state"
)

// fleet says nothing of a machine that has never had to do with one.
func (e *exam) fleet(ctx context.Context) {
	m, err := state.MembershipIn(ctx, e.StateDir, e.redactor)
	if !e.cfg.Fleet.On() {
		if m.Fleet != "" {
			e.note(Fleet, "", Warning, fmt.Sprintf("this state folder has joined %s, and no fleet is named, so nothing is shared and decisions are refused", m.Address),
				"Set fleet.url in the config or add --fleet, or run `snagwatch fleet leave`.")
		}
		return
	}
	if err != nil {
		e.note(Fleet, "", Skipped, "not tried, as the state cannot be used", "")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	name, exam, err := fleet.Examine(ctx, m, e.cfg.Fleet, e.Getenv)
	switch {
	case postgres.IsRefusal(err):
		e.note(Fleet, "connection", Failed, err.Error(), "Waiting will not cure this, and until it is mended the host watches alone. docs/fleet.md has the set-up.")
	case err != nil:
		e.note(Fleet, "connection", Failed, err.Error(), "Check the host and port in the URL, and that the server runs and listens there. Meanwhile the host watches alone.")
	default:
		e.note(Fleet, "connection", OK, e.cfg.Fleet.URL+" accepts the login", "")
		e.fleetPassword()
		e.fleetTLS(exam.Exam)
		e.fleetRole(exam)
		e.fleetTables(exam.Exam)
		e.fleetName(name, exam)
	}
}

func (e *exam) fleetPassword() {
	if password := config.FleetPassword(e.Getenv); password != "" && len(password) < config.MinMaskedPassword {
		e.note(Fleet, "password", Warning, "it is too short to be masked if a log or transcript shows it",
			fmt.Sprintf("Give the login one of at least %d characters.", config.MinMaskedPassword))
	}
}

func (e *exam) fleetTLS(exam postgres.Exam) {
	const mend = "Take sslmode out of the URL and unset PGSSLMODE. If the server's certificate is your own, name its authority with ?sslrootcert=FILE."
	switch {
	case exam.Verified:
		e.note(Fleet, "TLS", OK, "on, with a certificate that this host trusts", "")
	case exam.Local:
		e.note(Fleet, "TLS", OK, "not needed, as the server is on this machine", "")
	case exam.Encrypted:
		e.note(Fleet, "TLS", Warning, "on, but any certificate is accepted, so another server could pose as this one", mend)
	default:
		e.note(Fleet, "TLS", Warning, "off, so findings cross the network unencrypted", mend)
	}
}

func (e *exam) fleetRole(exam shared.Exam) {
	hasDuties := e.cfg.Model.Name != "" || e.cfg.FixesOn() || (&notify.Notifiers{Entries: e.cfg.Notify}).Fleetwide()
	switch {
	case exam.Worker:
		e.note(Fleet, "role", OK, "a worker, which may explain, notify, propose and approve", "")
	case hasDuties:
		e.note(Fleet, "role", Warning, "a reporter, so the model, notifiers and fix lane in this config stay idle",
			"Take them and their secrets off this host, or use a login that is a member of "+postgres.WorkerRole+".")
	case exam.Decider:
		e.note(Fleet, "role", OK, "a decider, which shares its findings, may mute and resolve for the fleet, and cannot touch a fix", "")
	default:
		e.note(Fleet, "role", OK, "a reporter, which shares its findings and cannot touch a fix or another login's findings", "")
	}
}

func (e *exam) fleetTables(exam postgres.Exam) {
	switch {
	case exam.Waits:
		e.note(Fleet, "tables", Warning, "there are none yet, and a reporter may not create them, so this host watches alone",
			"Run scan or watch on a host whose login is a member of "+postgres.WorkerRole+".")
	case exam.Version == 0:
		e.note(Fleet, "tables", OK, "there are none yet; the first scan will create them", "")
	case exam.Version < exam.Wanted:
		e.note(Fleet, "tables", Warning, fmt.Sprintf("version %d, which this host's next use makes %d; older releases then stop sharing", exam.Version, exam.Wanted),
			"Upgrade the other hosts soon after this one.")
	default:
		e.note(Fleet, "tables", OK, fmt.Sprintf("version %d, as this release needs", exam.Version), "")
	}
}

func (e *exam) fleetName(name string, exam shared.Exam) {
	switch {
	case exam.Taken != nil:
		e.note(Fleet, "name", Failed, name+": "+exam.Taken.Error(), "Set host under [fleet] in the config to a name that `snagwatch fleet hosts` does not list.")
	case exam.Displaces:
		e.note(Fleet, "name", Warning, "another state folder has reported as "+name+"; the next scan takes the name over, and replaces its findings",
			"If that one is still in use, give this one a name of its own, with --host or under [fleet] in the config.")
	case exam.Version != 0 && exam.Version != exam.Wanted:
		e.note(Fleet, "name", Skipped, name+" cannot be looked up before the tables are migrated", "")
	default:
		e.note(Fleet, "name", OK, "this host reports as "+name, "")
	}
}
