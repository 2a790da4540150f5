package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
)

// hashDigits is how much of a fix's hash is shown. It is enough to approve with.
const hashDigits = 12

// fixStates says what each state means to a maintainer.
var fixStates = map[string]string{
	"pending":     "Awaits your approval",
	"approved":    "Approved, and not yet on the branch",
	"pushed":      "On the branch",
	"merged":      "Merged, and awaits deployment",
	"deployed":    "Deployed",
	"withdrawing": "Withdrawn, and not yet off the branch",
	"withdrawn":   "Withdrawn",
	"rejected":    "Rejected",
	"closed":      "Its pull request was closed unmerged",
	"stale":       "No longer fits the code",
}

var ciResults = map[string]string{"passing": "CI passes", "failing": "CI FAILS", "pending": "CI is running", "none": "no CI result"}

func shortHash(hash string) string { return hash[:min(len(hash), hashDigits)] }

// FixCommand returns a command of the fix lane, which needs the config as well as the state.
func (o Options) FixCommand(words ...string) string {
	return o.withConfig().Command("fix " + joined(" ", words...))
}

// fixStanding says in a sentence where a fix is.
func fixStanding(f report.Fix) string {
	text := cmp.Or(fixStates[f.State], f.State)
	switch {
	case f.State == "pending" && f.Verified:
		text += "; verified in the sandbox"
	case f.State == "pending":
		text += "; UNVERIFIED"
	}
	return sentence(joined(": ", text, flat(f.Reason)))
}

// step is a command, and the sentence that leads to it.
type step struct{ text, command string }

// afterReading returns what can be done with a fix once its diff has been shown.
func (o Options) afterReading(f report.Fix, b report.Branch) []step {
	hash := shortHash(f.ID)
	switch {
	case f.State != "pending":
		return []step{o.nextFor(f, b)}
	case f.Verified:
		return []step{{"Reject it, or approve it:", o.FixCommand("reject", hash, "--reason WHY")}, {"", o.FixCommand("approve", hash)}}
	}
	return []step{
		{"Reject it, or approve it without a proof:", o.FixCommand("reject", hash, "--reason WHY")}, {"", o.FixCommand("approve", hash, "--unverified")},
	}
}

// nextFor returns the usual next step for a fix.
func (o Options) nextFor(f report.Fix, b report.Branch) step {
	hash := shortHash(f.ID)
	switch f.State {
	case "pending":
		return step{"Read its diff and proof:", o.FixCommand("show", hash)}
	case "approved", "withdrawing":
		return step{"Bring the branch up to date:", o.FixCommand("sync")}
	case "pushed":
		if b.PullRequest.IsZero() {
			return step{"Merge the branch or apply the patch, and then:", o.FixCommand("sync")}
		}
		if b.Checks == "failing" {
			return step{"Mend CI with a commit on the branch, or withdraw the fix at fault, and then:", o.FixCommand("sync")}
		}
		return step{"Review and merge the pull request, and then:", o.FixCommand("sync")}
	case "merged":
		return step{"Once it is live:", o.FixCommand("deployed", hash)}
	case "deployed":
		return step{"If the fault occurs again, it is reported as regressed:", o.Command("report")}
	case "stale":
		return step{"Ask for one that fits:", o.FixCommand("propose", shortHash(f.Finding))}
	}
	return step{"To ask for another:", o.FixCommand("propose", shortHash(f.Finding), "--again")}
}

// nextOfAll returns the step for the fix that most needs a person.
func (o Options) nextOfAll(fixes []report.Fix, b report.Branch) step {
	for _, state := range []string{"pending", "approved", "withdrawing", "merged", "pushed"} {
		if i := slices.IndexFunc(fixes, func(f report.Fix) bool { return f.State == state }); i >= 0 {
			next := o.nextFor(fixes[i], b)
			if state == "pending" || state == "merged" {
				next.text = fmt.Sprintf("Fix %s: %s", shortHash(fixes[i].ID), strings.ToLower(next.text))
			}
			return next
		}
	}
	return step{"Ask for fixes to the open findings:", o.FixCommand("propose")}
}

// branchFacts describes the branch and its pull request, or nothing if there is neither news nor trouble.
func branchFacts(b report.Branch) []fact {
	pull := flat(b.PullRequest)
	if pull != "" {
		pull = joined(" ", pull, bracketed(ciResults[b.Checks]))
	}
	return known([]fact{{"Branch", flat(b.Name)}, {"PR", pull}, {"Patch", flat(b.Patch)}, {"Problem", sentence(flat(b.Problem))}})
}

// fixSection lists the fixes that wait for a person or a sync. Those in the pull request share its entry.
func (o outliner) fixSection() section {
	s, b, pushed := section{heading: "Fixes", rest: "which `snagwatch fix list` lists too"}, o.rep.Branch, 0
	for _, f := range o.rep.Fixes {
		if f.State == "pushed" {
			pushed++
			continue
		}
		s.entries = append(s.entries, entry{
			label: strings.ToUpper(f.State), headline: flat(f.Title), age: ago(o.now, f.Changed),
			lines: []string{fixStanding(f)}, command: o.ifSaved(o.opt.nextFor(f, b).command),
		})
	}
	if pushed > 0 {
		e := entry{label: "PUSHED", headline: joined(" on ", fixCount(pushed), flat(b.Name)), command: o.ifSaved(o.opt.FixCommand("list"))}
		if !b.PullRequest.IsZero() {
			e.lines = []string{joined(" ", "Pull request", flat(b.PullRequest), bracketed(ciResults[b.Checks]))}
		} else if !b.Patch.IsZero() {
			e.lines = []string{"The patch is " + flat(b.Patch)}
		}
		s.entries = append(s.entries, e)
	}
	if !b.Problem.IsZero() {
		s.entries = append(s.entries, entry{label: "SYNC", headline: sentence(flat(b.Problem)), command: o.ifSaved(o.opt.FixCommand("sync"))})
	}
	return s
}

func (h hints) ifSaved(command string) string {
	if h.opt.Unsaved {
		return ""
	}
	return command
}

// fixOf returns the fix that is under way for a finding.
func fixOf(rep *report.Report, f report.Finding) (report.Fix, bool) {
	i := slices.IndexFunc(rep.Fixes, func(fix report.Fix) bool { return fix.ID == f.Fix })
	if i < 0 {
		return report.Fix{}, false
	}
	return rep.Fixes[i], true
}

// fixPointer leads from a finding to its fix.
func fixPointer(rep *report.Report, f report.Finding) string {
	fix, ok := fixOf(rep, f)
	if !ok {
		return ""
	}
	return fmt.Sprintf("Fix %s: %s.", shortHash(fix.ID), strings.ToLower(fixStates[fix.State]))
}

// awaiting counts the fixes that await approval, for a verdict.
func awaiting(fixes []report.Fix) string {
	switch n := len(slices.DeleteFunc(slices.Clone(fixes), func(f report.Fix) bool { return f.State != "pending" })); n {
	case 0:
		return ""
	case 1:
		return "1 fix awaits your approval."
	default:
		return fixCount(n) + " await your approval."
	}
}

// branchTrouble says, for a verdict, whether the branch needs a person.
func branchTrouble(b report.Branch) string {
	switch {
	case !b.Problem.IsZero():
		return "The last sync of fixes met a problem."
	case b.Checks == "failing":
		return "CI fails on the pull request."
	}
	return ""
}

func fixCount(n int) string {
	if n == 1 {
		return "1 fix"
	}
	return fmt.Sprintf("%d fixes", n)
}
