package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

const (
	// MaxHostShares bounds the hosts whose counts a finding in full gives. JSON has them all.
	MaxHostShares = 20
	// maxNamedHosts bounds those that a line names.
	maxNamedHosts = 3
)

// coverage words which hosts a report is of. Outside a fleet it has nothing to say.
type coverage struct {
	*report.Fleet
	now time.Time
	opt Options
}

func coverageOf(rep *report.Report, opt Options) coverage { return coverage{rep.Fleet, rep.Now, opt} }

// cutOff reports whether the report stands in for one that the fleet could not give.
func (c coverage) cutOff() bool { return c.Fleet != nil && !c.Error.IsZero() }

// only is the one host whose share of the fleet the report is, if any.
func (c coverage) only() string {
	switch {
	case c.Fleet == nil || c.Whole || c.cutOff():
		return ""
	case len(c.Hosts) > 0:
		return c.Hosts[0].Name
	}
	return c.Host
}

func (c coverage) hosts(pick func(report.Host) bool) (names []string) {
	if c.Fleet == nil {
		return nil
	}
	for _, h := range c.Hosts {
		if pick(h) {
			names = append(names, h.Name)
		}
	}
	return names
}

func (c coverage) inState(state string) []string {
	return c.hosts(func(h report.Host) bool { return h.State == state })
}

// othersToo reports whether any host but this one has a part in the report.
func (c coverage) othersToo() bool {
	return c.hosts(func(h report.Host) bool { return h.Name != c.Host }) != nil
}

// deserted reports whether the fleet has no host at all.
func (c coverage) deserted() bool { return c.Fleet != nil && c.Whole && len(c.Hosts) == 0 }

// failure starts a verdict, and so names no host and quotes no server.
func (c coverage) failure() string {
	switch {
	case !c.cutOff():
		return ""
	case c.Refused:
		return "the fleet refuses this host, which reports alone."
	}
	return "the fleet could not be reached, so this host reports alone."
}

// blind is the part of a verdict on what other hosts could not see. accused counts the findings of silence.
func (c coverage) blind(accused int) string {
	var silent string
	if n := max(len(c.inState(report.HostSilent)), accused); n == 1 {
		silent = "1 host has stopped reporting."
	} else if n > 1 {
		silent = counted(n, "host") + " have stopped reporting."
	}
	return joined(" ", silent, c.degraded(), c.unread())
}

func (c coverage) degraded() string {
	// This host's own report says so, unless the findings of others hide that it reads nothing.
	names := c.hosts(func(h report.Host) bool { return h.State == report.HostDegraded && c.othersToo() })
	if names == nil {
		return ""
	}
	return "Sources are missing on " + counted(len(names), "host") + "."
}

func (c coverage) unread() string {
	// This host is left out, since the report names its sources.
	names := c.hosts(func(h report.Host) bool { return h.Unreadable > 0 && h.Name != c.Host })
	if names == nil {
		return ""
	}
	return "Sources could not be read on " + counted(len(names), "host") + "."
}

// verdict puts what went wrong with the fleet before the verdict on what is left.
func (c coverage) verdict(rest string) string {
	if !c.cutOff() {
		return rest
	}
	return c.failure() + " " + strings.ToUpper(rest[:1]) + rest[1:]
}

// notes stand right below the verdict, since they say what it is a verdict on.
func (c coverage) notes() []note {
	switch {
	case c.Fleet == nil && !c.opt.Joined.IsZero():
		c.opt.Fleet = flat(c.opt.Joined)
		text := "This state folder is in a fleet that neither --fleet nor the config names, so other hosts are missing here. For all hosts:"
		return []note{{label: "NO FLEET", text: text, command: c.opt.Command("report")}}
	case c.Fleet == nil:
		return nil
	case c.cutOff():
		text := sentence(flat(c.Error)) + " Other hosts are missing here, and what this one finds is sent once that is mended."
		return []note{{label: "NO FLEET", text: text, command: c.opt.withConfig().Command("doctor")}}
	}
	notes := []note{c.extent()}
	if n := c.sessionsLeftOut(); n > 0 {
		notes = append(notes, note{text: counted(n, "session") + " left out for their number. `snagwatch sessions` on a host lists all of its own."})
	}
	if !c.Note.IsZero() {
		notes = append(notes, note{text: flat(c.Note)})
	}
	return notes
}

// caveats are the notes without the count of a whole fleet, for a view of one finding or session.
func (c coverage) caveats() []note {
	if c.Fleet == nil || c.Whole {
		return nil
	}
	return c.notes()[:1]
}

func (c coverage) extent() note {
	if c.deserted() {
		return note{label: "FLEET", text: "No hosts."}
	}
	if name := c.only(); name != "" {
		return note{label: "FLEET", text: joined(" ", "Only host "+name+".", c.standing(), "For all hosts:"), command: c.opt.Command("report")}
	}
	var troubles []string
	add := func(heading string, names []string) {
		if names != nil {
			troubles = append(troubles, heading+": "+firstFew(names)+".")
		}
	}
	add("Silent", c.inState(report.HostSilent))
	add("With no source or a lost one", c.inState(report.HostDegraded))
	add("Away", c.inState(report.HostAway))
	add("With unreadable sources", c.hosts(func(h report.Host) bool { return h.Unreadable > 0 }))
	n := note{label: "FLEET", text: joined(" ", counted(len(c.Hosts), "host")+".", strings.Join(troubles, " "))}
	if troubles != nil {
		n.command = c.opt.Command("fleet hosts")
	}
	return n
}

// standing says how fresh the share of another host is.
func (c coverage) standing() string {
	if !c.othersToo() {
		return ""
	}
	h := c.Hosts[0]
	text := "It last reported " + ago(c.now, h.LastSeen)
	if h.State != report.HostReporting {
		text += ", and is " + h.State
	}
	return joined(" ", text+".", sentence(shortfall(h)))
}

// sessionsLeftOut does not count this host's, which are all in its own reports.
func (c coverage) sessionsLeftOut() int {
	n := c.SessionsLeftOut
	for _, h := range c.Hosts {
		if h.Name != c.Host {
			n += h.SessionsLeftOut
		}
	}
	return n
}

// elsewhere is the host's name, unless it is the one that made the report.
func (c coverage) elsewhere(host string) string {
	if c.Fleet == nil || host == c.Host {
		return ""
	}
	return host
}

func firstFew(names []string) string {
	list := strings.Join(names[:min(len(names), maxNamedHosts)], ", ")
	if more := len(names) - maxNamedHosts; more > 0 {
		list += " and " + humanize.Comma(int64(more)) + " more"
	}
	return list
}

// hostsOf is a finding's one host, or how many it has. The title of a host's silence names it already.
func hostsOf(f report.Finding) string {
	switch {
	case len(f.Hosts) == 0 || f.Kind == finding.FleetSilent:
		return ""
	case len(f.Hosts) == 1:
		return f.Hosts[0].Name
	}
	return counted(len(f.Hosts), "host")
}

// spread names the hosts that have a finding most, if it has several.
func spread(f report.Finding) string {
	if len(f.Hosts) < 2 {
		return ""
	}
	names := make([]string, len(f.Hosts))
	for i, h := range f.Hosts {
		if names[i] = h.Name; i < maxNamedHosts && f.Count > int64(len(f.Hosts)) {
			names[i] += " " + humanize.Comma(h.Count) + "×"
		}
	}
	var over string
	if n := len(slices.DeleteFunc(slices.Clone(f.Hosts), func(h report.HostShare) bool { return !h.Ended })); n > 0 && f.Status != report.Resolved {
		over = fmt.Sprintf("It has ended on %d of them.", n)
	}
	return joined(" ", "On "+hostsOf(f)+": "+firstFew(names)+".", over)
}

// sourceOnHost is [source], with the host if there is only one.
func sourceOnHost(f report.Finding) string {
	if len(f.Hosts) > 1 {
		return source(f)
	}
	return joined(" on ", source(f), hostsOf(f))
}

func placeOnHost(e finding.Evidence) string { return joined(" on ", place(e), e.Host) }

// hostFacts counts a finding by host.
func hostFacts(now time.Time, f report.Finding) (list []fact) {
	if len(f.Hosts) == 1 {
		return []fact{{"Host", f.Hosts[0].Name}}
	}
	list = append(list, fact{"Seen on", hostsOf(f)})
	for _, h := range f.Hosts[:min(len(f.Hosts), MaxHostShares)] {
		text := joined(", last ", h.Name+": "+counted(h.Count, "time"), ago(now, h.LastSeen))
		if h.Ended {
			text += ", ended"
		}
		list = append(list, fact{"", text})
	}
	if more := len(f.Hosts) - MaxHostShares; more > 0 {
		list = append(list, fact{"", "And " + humanize.Comma(int64(more)) + " more, which --format json lists."})
	}
	return list
}

// homeOf is the other host on which a finding's own command must be run, if any. Such commands are about a session.
func (h hints) homeOf(f report.Finding) string {
	if f.Command.IsZero() || len(f.Hosts) == 0 {
		return ""
	}
	latest := slices.MaxFunc(f.Hosts, func(a, b report.HostShare) int { return a.LastSeen.Compare(b.LastSeen) }).Name
	for _, part := range f.Parts {
		if part.Command == f.Command {
			latest = cmp.Or(part.Host, latest)
		}
	}
	for word := range strings.FieldsSeq(flat(f.Command)) {
		latest = cmp.Or(h.index.byID[word].Host, latest)
	}
	return h.fleet.elsewhere(latest)
}

// runOn leads to a command that works only on another host.
func runOn(host string) string {
	if host == "" {
		return ""
	}
	return "Run this on " + host + ":"
}
