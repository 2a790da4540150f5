package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
)

// hashDigits is how much of a fix's hash is shown. It is enough to approve with.
const hashDigits = 12

// fixStates says what each state means to a maintainer.
var fixStates = map[string]string{
	"pending":     "Awaits your approval",
	"approved":    "Approved, and not yet on the branch",
	"pushed":      "On the branch",
	"merged":      "Merged, and not yet deployed",
	"deployed":    "Deployed",
	"withdrawing": "Being withdrawn",
	"withdrawn":   "Withdrawn",
	"rejected":    "Rejected",
	"closed":      "Its pull request was closed unmerged",
	"stale":       "No longer fits the code",
}

var ciResults = map[string]string{"passing": "CI passes", "failing": "CI FAILS", "pending": "CI is running", "none": "no CI result"}

// ShortHash returns the start of a fix's or a commit's hash.
func ShortHash(hash string) string { return hash[:min(len(hash), hashDigits)] }

// InRepository puts a repository's name, if it has one, before a text.
func InRepository(name, text string) string { return phrase.Join(": ", name, text) }

// FixStatus says in a sentence where a fix is.
func FixStatus(f report.Fix) string {
	text := cmp.Or(fixStates[f.State], f.State)
	switch {
	case f.Effect != nil: // agents read a line as soon as they have it
		return "Merged."
	case f.State == "pending" && f.Verified:
		text += ", and is verified in the sandbox"
	case f.State == "pending":
		text += ", but is UNVERIFIED"
	}
	return phrase.FullStop(phrase.Join(": ", text, phrase.Line(f.Reason)))
}

// NextForFix returns the usual next step for a fix.
func (o Options) NextForFix(f report.Fix, b report.Branch) render.Note {
	if f.Effect != nil {
		return Next("To see whether it helps:", o.Command("digest"))
	}
	switch f.State {
	case "pending":
		return Next("Read its diff and proof:", o.FixCommand("show", ShortHash(f.ID)))
	case "approved", "withdrawing":
		return Next("Bring the branch up to date:", o.FixCommand("sync"))
	case "pushed":
		b = b.Of(f.Repository)
		if b.PullRequest.IsZero() {
			return Next("Merge the branch or apply the patch, and then:", o.FixCommand("sync"))
		}
		if b.Checks == "failing" {
			return Next("Mend CI with a commit on the branch, or withdraw the fix at fault, and then:", o.FixCommand("sync"))
		}
		return Next("Review and merge the pull request, and then:", o.FixCommand("sync"))
	case "merged":
		return Next("Once it is live:", o.FixCommand("deployed", ShortHash(f.ID)))
	case "deployed":
		return Next("If the fault occurs again, it is reported as regressed:", o.Command("report"))
	case "stale":
		return Next("Ask for one that fits:", o.FixCommand("propose", ShortHash(f.Finding)))
	}
	return Next("To ask for another:", o.FixCommand("propose", ShortHash(f.Finding), "--again"))
}

// PullRequest gives the address of the branch's pull request and its CI result, or nothing if it has none.
func PullRequest(b report.Branch) string {
	return phrase.Around("", phrase.Line(b.PullRequest), phrase.Around(" (", ciResults[b.Checks], ")"))
}

// FailedChecks names the checks that fail on the pull request, in a sentence each.
func FailedChecks(b report.Branch) (sentences []string) {
	for _, t := range b.Troubles {
		if t.Kind == report.FailedCheck {
			sentences = append(sentences, phrase.Sentence(t.Text))
		}
	}
	return sentences
}

// Pending counts the fixes that await approval.
func Pending(fixes []report.Fix) int {
	return countFunc(fixes, func(f report.Fix) bool { return f.State == "pending" })
}

// Awaiting says how many fixes await approval, for a verdict.
func Awaiting(fixes []report.Fix) string {
	n := Pending(fixes)
	return phrase.If(n > 0, phrase.Plural(n, "fix awaits", "fixes await")+" your approval.")
}

// BranchTrouble says, for a verdict, whether the branch needs a person.
func BranchTrouble(b report.Branch) string {
	if slices.ContainsFunc(b.All(), func(b report.Branch) bool { return !b.Problem.IsZero() }) {
		return "The last sync of fixes met a problem."
	}
	return phrase.If(slices.ContainsFunc(b.All(), func(b report.Branch) bool { return b.Checks == "failing" }), "CI fails on the pull request.")
}

// fixList lists the fixes that wait for a person or a sync. Those in the pull request share its entry.
func (v *View) fixList() render.List {
	var entries []render.Entry
	add := func(e render.Entry, command string) {
		e.Command.Line = phrase.If(!v.opt.Unsaved, command)
		entries = append(entries, e)
	}
	pushed := map[string]int{}
	for _, f := range v.rep.Fixes {
		if f.State == "pushed" {
			pushed[f.Repository]++
			continue
		}
		e := render.Entry{
			Label: strings.ToUpper(f.State), Headline: InRepository(f.Repository, phrase.Line(f.Title)), Age: phrase.Ago(v.Now, f.Changed),
			Lines: []string{FixStatus(f)},
		}
		add(e, v.opt.NextForFix(f, v.rep.Branch).Command)
	}
	for _, b := range v.rep.Branch.All() {
		if n := pushed[b.Repository]; n > 0 {
			headline := InRepository(b.Repository, phrase.Join(" on ", phrase.Plural(n, "fix", "fixes"), phrase.Line(b.Name)))
			where := cmp.Or(phrase.Around("Pull request ", PullRequest(b), ""), phrase.Around("The patch is ", phrase.Line(b.Patch), ""))
			add(render.Entry{Label: "PUSHED", Headline: headline, Lines: append(phrase.NonEmpty(where), FailedChecks(b)...)}, v.opt.FixCommand("list"))
		}
		if !b.Problem.IsZero() {
			add(render.Entry{Label: "SYNC", Headline: InRepository(b.Repository, phrase.Sentence(b.Problem))}, v.opt.FixCommand("sync"))
		}
	}
	return limited(newList("Fixes", entries, nil), MaxItems, "which `snagwatch fix list` lists too")
}

// FixOf returns the fix that is under way for a finding, or nil.
func (v *View) FixOf(f report.Finding) *report.Fix {
	for i := range v.rep.Fixes {
		if v.rep.Fixes[i].ID == f.Fix {
			return &v.rep.Fixes[i]
		}
	}
	return nil
}

// fixPointer leads from a finding to its fix, if it has one.
func (v *View) fixPointer(f report.Finding) string {
	fix := v.FixOf(f)
	if fix == nil {
		return ""
	}
	return "Fix " + ShortHash(fix.ID) + ": " + strings.ToLower(fixStates[fix.State]) + "."
}
