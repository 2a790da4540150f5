package report

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Fleet says how a report stands to the fleet that its host is in.
type Fleet struct {
	// Host is the name of the host that made the report, or empty if it has never reported.
	Host string `json:"host"`
	// Whole is true if the report is of all hosts. Otherwise it is of this one, or of the one that a filter names.
	Whole bool `json:"whole"`
	// Hosts holds those that the report is of, by name.
	Hosts []Host `json:"hosts"`
	// SessionsLeftOut counts other hosts' sessions that the report has no room for.
	SessionsLeftOut int `json:"sessions_left_out"`
	// Error is why the fleet could not be reached or told, or empty. The report is then made from this host's own state.
	Error redact.Text `json:"error"`
	// Refused is true if that will last until a person changes something, such as a password, a name or a version.
	Refused bool `json:"refused"`
	// Note is something that this host's role kept it from doing, or empty.
	Note redact.Text `json:"note"`
}

// FleetStatus returns the report's Fleet. For a machine on its own that is the zero one, with no hosts and no error.
func (r *Report) FleetStatus() Fleet {
	if r.Fleet == nil {
		return Fleet{}
	}
	return *r.Fleet
}

// The states of a host. A degraded one reports, but reads nothing or has lost a source. A silent one is late, and one
// that is away sleeps or is short-lived.
const (
	HostReporting = "reporting"
	HostDegraded  = "degraded"
	HostSilent    = "silent"
	HostAway      = "away"
)

// Host is one member of a fleet.
type Host struct {
	Name string `json:"name"`
	// State is reporting, degraded, silent or away, and Presence is always, sleeps or short-lived.
	State    string      `json:"state"`
	Presence string      `json:"presence"`
	Version  redact.Text `json:"version"`
	LastSeen time.Time   `json:"last_seen"`
	// Login is the database user that it belongs to, and Reads counts the sources of its last cycle by format. They are
	// empty and null until it has reported with a version that says so.
	Login string         `json:"login"`
	Reads map[string]int `json:"reads"`
	// Lost counts the sources that it used to read and no longer can.
	Lost int `json:"lost"`
	// Unreadable counts the sources that its last cycle could not read, and SessionsLeftOut the sessions that it did
	// not share for their number.
	Unreadable      int `json:"unreadable"`
	SessionsLeftOut int `json:"sessions_left_out"`
}

// ReadsNothing reports whether the host's last cycle found no source that it could read.
func (h Host) ReadsNothing() bool { return h.Reads != nil && len(h.Reads) == 0 }

// HostList is the JSON that fleet hosts prints.
type HostList struct {
	Schema int       `json:"schema"`
	Now    time.Time `json:"now"`
	Hosts  []Host    `json:"hosts"`
}

// HostShare is one host's part in a finding.
type HostShare struct {
	Name     string    `json:"name"`
	Count    int64     `json:"count"`
	LastSeen time.Time `json:"last_seen"`
	// Ended is true of a condition that no longer holds there.
	Ended bool `json:"ended"`
}
