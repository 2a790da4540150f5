package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/internal/view/triage"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// verdict is the report in one line. It calls all well only if everything was read and nothing was found.
func (v *View) verdict() string {
	failed := countFunc(v.rep.Sources, func(s diagnostics.Reading) bool { return !s.Error.IsZero() })
	skipped := countFunc(v.rep.Sources, func(s diagnostics.Reading) bool { return s.Error.IsZero() && len(s.Skipped) > 0 })
	silent := countFunc(v.Faults, func(f report.Finding) bool { return f.Kind == finding.FleetSilent })
	gaps := phrase.Join(" ", phrase.IfAny(failed, "source", " could not be read."), v.fleet.gaps(silent))
	trouble := phrase.Join(" ", v.needCount(), v.incidentCount(), v.faultCount(), v.omittedCount(),
		Awaiting(v.rep.Fixes), BranchTrouble(v.rep.Branch))
	switch {
	case v.filterHides(): // what a filter hides may be anything, so all is never well
		if len(v.rep.Findings) == 0 {
			trouble = phrase.Join(" ", "no finding matches.", trouble)
		}
		hidden := phrase.Count(v.rep.Filtered.Findings, "finding") + " filtered out."
		return phrase.Join(" ", cmp.Or(trouble, "nothing that matches needs you now."), hidden, gaps)
	case trouble != "":
		return phrase.Join(" ", trouble, gaps)
	case v.empty() && v.fleet.hasNoHosts():
		return noHosts
	case v.empty() && v.rep.LastCycle == nil && !v.opt.Unsaved:
		return notScanned
	case v.empty():
		return "found nothing to read."
	case failed > 0 && failed == len(v.rep.Sources)+v.rep.Dormant && !v.fleet.hasOthers(),
		gaps != "" && failed == 0 && v.fleet.onlyHost() != "":
		return gaps
	case gaps != "":
		return gaps + " Nothing in the rest needs you."
	case v.opt.History && v.historyCount() > 0:
		return "nothing needs you now. " + phrase.Count(v.historyCount(), "fault") + " in older sessions."
	}
	return v.fleet.quietVerdict(skipped, len(v.rep.Findings)+v.rep.Muted+len(v.rep.Fixes))
}

// Needed counts all that the verdict asks a person to look at: sessions, things to fix, and fixes to approve.
func (v *View) Needed() int {
	return len(v.Needs) + len(v.Items) + v.OmittedFaults(finding.Warning) + Pending(v.rep.Fixes)
}

const notScanned = "nothing has been scanned yet."

// quietVerdict is the verdict of a report or digest that asks nothing of a person. skipped counts the sources that
// were not read in full, and known the findings and fixes that there are all the same.
func (c coverage) quietVerdict(skipped, known int) string {
	switch {
	case skipped > 0:
		return "nothing that was read needs you. " + phrase.Count(skipped, "source") + " not read in full."
	case c.cutOff():
		return "nothing on it needs you."
	case known > 0:
		return "nothing needs you now."
	}
	return "all is well."
}

func (v *View) filterHides() bool {
	return v.rep.Filtered != nil && v.rep.Filtered.Findings+v.rep.Filtered.Sessions > 0
}

// empty reports whether there was nothing to read, here or on another host.
func (v *View) empty() bool {
	return !v.filterHides() && len(v.rep.Sessions)+len(v.rep.Findings)+v.rep.Muted == 0 && v.readNothing() && !v.fleet.hasOthers()
}

// readNothing reports whether this host's last cycle had no source. A path that was passed over, such as a glob that
// matches no file, has no format and no bytes.
func (v *View) readNothing() bool {
	isSource := func(s diagnostics.Reading) bool {
		return s.Format != "" || !s.Error.IsZero() || len(s.Skipped) == 0 ||
			slices.ContainsFunc(s.Skipped, func(skip diagnostics.Skip) bool { return skip.Bytes > 0 })
	}
	return v.rep.Dormant == 0 && !slices.ContainsFunc(v.rep.Sources, isSource)
}

func (v *View) needCount() string {
	n, verb := len(v.Needs), " need you."
	if n == 1 {
		verb = " needs you."
	}
	if n > 0 && len(v.Calm) > 0 && v.rep.Filtered == nil {
		return fmt.Sprintf("%d of %d sessions%s", n, n+len(v.Calm), verb)
	}
	return phrase.IfAny(n, "session", verb)
}

func (v *View) incidentCount() string {
	critical := countFunc(v.Incidents, func(in triage.Incident) bool { return in.Severity() == finding.Critical })
	return withCritical(len(v.Incidents), critical, "incident", "")
}

// faultCount counts leaked keys apart from the other faults. It leaves out silent hosts, which are counted as hosts.
func (v *View) faultCount() string {
	isKey := func(f report.Finding) bool { return f.Kind == finding.TranscriptSecret }
	isOther := func(f report.Finding) bool { return !isKey(f) && f.Kind != finding.FleetSilent }
	critical := countFunc(v.Faults, func(f report.Finding) bool { return isOther(f) && f.Severity == finding.Critical })
	return phrase.Join(" ", phrase.IfAny(countFunc(v.Faults, isKey), "key", " to rotate."),
		withCritical(countFunc(v.Faults, isOther), critical, "fault", " to fix"))
}

// withCritical writes "3 faults to fix, 1 critical." or "2 critical faults to fix.", or nothing if n is 0.
func withCritical(n, critical int, noun, rest string) string {
	if critical == n {
		return phrase.IfAny(n, "critical "+noun, rest+".")
	}
	return phrase.Count(n, noun) + rest + phrase.If(critical > 0, fmt.Sprintf(", %d critical", critical)) + "."
}

// OmittedFaults counts the current findings of at least this severity that the report has no room for.
func (v *View) OmittedFaults(least finding.Severity) int {
	return v.rep.Omitted.Sum(func(c report.Class) bool { return c.Open() && !c.History && c.Severity >= least })
}

func (v *View) omittedCount() string {
	critical := v.OmittedFaults(finding.Critical)
	return phrase.IfAny(v.OmittedFaults(finding.Warning), "further fault", " not shown"+phrase.If(critical > 0, ", "+phrase.Number(critical)+" critical")+".")
}

// historyCount includes the findings that the report has no room for.
func (v *View) historyCount() int {
	return len(v.History) + v.rep.Omitted.Sum(func(c report.Class) bool { return c.Open() && c.History })
}
