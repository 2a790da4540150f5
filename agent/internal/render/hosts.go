package render

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
)

var hostInks = map[string]ink{report.HostReporting: green, report.HostDegraded: yellow, report.HostSilent: red}

// HostsText writes a fleet's hosts as a table, with those that need a look first.
func HostsText(w io.Writer, list *report.HostList, opt Options) error {
	t, hosts := newTerminal(opt), HostsInOrder(list.Hosts)
	t.title(HostsVerdict(hosts))
	if len(hosts) == 0 {
		t.footer([]note{joinNote(opt)}, nil)
		return t.flush(w)
	}
	rows := [][]string{{"HOST", "STATE", "LAST REPORT", "PRESENCE", "LOGIN", "VERSION"}}
	for _, h := range hosts {
		rows = append(rows, []string{h.Name, h.State, ago(list.Now, h.LastSeen), h.Presence, cmp.Or(h.Login, "-"), flat(h.Version)})
	}
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], cells(row[i]))
		}
	}
	t.printf("\n")
	for n, row := range rows {
		state := row[1]
		for i, width := range widths {
			row[i] = padded(row[i], width)
		}
		row[1] = t.paint(hostInks[state], row[1])
		t.printf(" %s\n", strings.Join(row, "  "))
		if n > 0 && hostSources(hosts[n-1]) != "" {
			t.printf("   %s\n", hostSources(hosts[n-1]))
		}
	}
	t.footer(hostSteps(hosts[0], opt), nil)
	return t.flush(w)
}

func joinNote(opt Options) note {
	return note{label: "NEXT", text: "A host joins with its first scan or watch:", command: opt.Command("scan")}
}

// hostSteps takes the first host of the table for its examples.
func hostSteps(first report.Host, opt Options) []note {
	notes := []note{{label: "NEXT", text: "For one host's findings:", command: opt.Command("report --host " + quoted(first.Name))}}
	if first.State == report.HostSilent {
		notes = append(notes, note{text: "If a silent one is gone for good:", command: opt.Command("fleet forget " + quoted(first.Name))})
	}
	return notes
}

// HostsInOrder puts silent hosts first, then those that are degraded or have unreadable sources, then those that are away.
func HostsInOrder(hosts []report.Host) []report.Host {
	rank := func(h report.Host) int {
		return slices.Index([]bool{h.State == report.HostSilent, h.State == report.HostDegraded, h.Unreadable > 0, h.State == report.HostAway, true}, true)
	}
	return slices.SortedStableFunc(slices.Values(hosts), func(a, b report.Host) int { return cmp.Compare(rank(a), rank(b)) })
}

// HostsVerdict is the list of hosts in one line.
func HostsVerdict(hosts []report.Host) string {
	if len(hosts) == 0 {
		return noHosts
	}
	c := coverage{Fleet: &report.Fleet{Hosts: hosts}}
	var states []string
	for _, state := range []string{report.HostSilent, report.HostDegraded, report.HostAway, report.HostReporting} {
		if n := len(c.inState(state)); n > 0 {
			states = append(states, fmt.Sprint(n, " ", state))
		}
	}
	return joined(" ", counted(len(hosts), "host")+": "+strings.Join(states, ", ")+".", c.unread())
}

const noHosts = "no host has reported to the fleet yet."

// hostSources says what a host reads, and what is missing from its share.
func hostSources(h report.Host) string {
	var formats []string
	total := 0
	for _, format := range slices.Sorted(maps.Keys(h.Reads)) {
		total += h.Reads[format]
		formats = append(formats, humanize.Comma(int64(h.Reads[format]))+" "+format)
	}
	if total == 0 {
		return sentence(shortfall(h))
	}
	return joined(" ", "Reads "+counted(total, "source")+": "+strings.Join(formats, ", ")+".", sentence(shortfall(h)))
}

// shortfall says what is missing from a host's share, if anything.
func shortfall(h report.Host) string {
	var nothing, lost, unreadable, leftOut string
	if h.ReadsNothing() {
		nothing = "It has nothing to read"
	}
	if h.Lost > 0 {
		lost = counted(h.Lost, "source") + " lost"
	}
	if h.Unreadable > 0 {
		unreadable = counted(h.Unreadable, "source") + " could not be read"
	}
	if h.SessionsLeftOut > 0 {
		leftOut = counted(h.SessionsLeftOut, "older session") + " not shared"
	}
	return joined("; ", nothing, lost, unreadable, leftOut)
}
