package forge

import (
	"fmt"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxBody is GitHub's limit. It counts characters and snagwatch counts bytes, which are never fewer.
	maxBody = 65536
	// maxFixes keeps the marker, which is never cut, to half of a body.
	maxFixes = 500
)

// Limits on one text, in bytes before it is made inert. Even if that doubled it, a title would fit GitHub's 256.
const (
	maxTitle    = 120
	maxName     = 60
	maxLine     = 300
	maxWhy      = 1500
	maxEvidence = 1500
	// maxListed is how many steps, or tests that are not blamed, a proof names.
	maxListed = 10
)

const titlePrefix = "snagwatch: "

func pullTitle(fixes []proposal.Proposal) string {
	switch len(fixes) {
	case 0:
		return titlePrefix + "no fix is left"
	case 1:
		return titlePrefix + Inert(fixes[0].Title.OneLine().Clip(maxTitle))
	}
	return fmt.Sprintf("%s%d fixes for faults seen in logs", titlePrefix, len(fixes))
}

const pullFooter = `
---

Each fix is one commit. A person approved it, and snagwatch never merges.

- **Have a fix changed:** comment ` + "`/snagwatch revise HASH WHAT TO CHANGE`" + `. The revision is proved, and needs its own approval.
- **Drop a fix:** comment ` + "`/snagwatch withdraw HASH`" + `, or run ` + "`snagwatch fix withdraw HASH`" + `.
- **Add to the branch:** push to it. Your commits are never overwritten.
- **Decline them all:** close this pull request. It is not opened again for the same fixes.
- **After a merge:** run ` + "`snagwatch fix deployed HASH`" + ` once a fix is live, so that the fault's return counts as a regression.

snagwatch rewrites only its own part of this description. What you add above or below that stays.

` + endMarker

// emptyBody is for a pull request that other people's commits keep open.
const emptyBody = "<!-- snagwatch:proposals  -->\n\nEvery fix of snagwatch's has been taken off this branch. " +
	"The pull request stays open for the other commits on it.\n\n" + endMarker

// pullBody returns our part of a description. To stay within limit bytes it gives up the details of the last fixes
// first, and then their rows. The marker always lists them all.
func pullBody(fixes []proposal.Proposal, limit int) string {
	if len(fixes) == 0 {
		return emptyBody
	}
	var ids, rows, sections []string
	unverified, rewriting := 0, 0
	for _, fix := range fixes {
		ids, rows = append(ids, fix.ID), append(rows, row(fix))
		sections = append(sections, heading(fix)+account(fix))
		if !fix.Proof.Verified && !fix.Proof.Lost {
			unverified++
		}
		if len(fix.Proof.ChangedAssertions) > 0 {
			rewriting++
		}
	}
	head := "<!-- snagwatch:proposals " + strings.Join(ids, " ") + " -->\n\n" +
		"This pull request holds " + count(len(fixes), "approved fix", "approved fixes") + " for faults that snagwatch found.\n\n"
	if unverified > 0 {
		head += "> **UNVERIFIED:** " + count(unverified, "fix was", "fixes were") + " approved without proof from the sandbox. Review with care.\n\n"
	}
	if rewriting > 0 {
		head += "> **CHANGES EXISTING TESTS:** " + count(rewriting, "fix changes or removes", "fixes change or remove") +
			" an assertion. Make sure that it was wrong.\n\n"
	}
	head += "| Fix | Finding | Seen | Proof | Approved by | Hash |\n|---|---|---|---|---|---|\n"

	room := limit - len(head) - len(pullFooter) - noteRoom
	table, listed := fit(rows, room)
	if listed < len(fixes) {
		return head + table + leftOut(len(fixes)-listed, "") + pullFooter
	}
	details, detailed := fit(sections, room-len(table))
	return head + table + details + leftOut(len(fixes)-detailed, "the details of ") + pullFooter
}

// noteRoom is kept free for what leftOut returns.
const noteRoom = 200

func leftOut(fixes int, part string) string {
	if fixes == 0 {
		return ""
	}
	return "\n**There is no room here for " + part + count(fixes, "more fix", "more fixes") + ".** See `snagwatch fix list` and `snagwatch fix show HASH`.\n"
}

// fit joins as many of the first parts as there is room for, and says how many that is.
func fit(parts []string, room int) (string, int) {
	for i, part := range parts {
		room -= len(part)
		if room < 0 {
			return strings.Join(parts[:i], ""), i
		}
	}
	return strings.Join(parts, ""), len(parts)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func row(fix proposal.Proposal) string {
	verdict := "**UNVERIFIED**"
	if fix.Proof.Verified {
		verdict = "Verified"
	} else if fix.Proof.Lost {
		verdict = "Not recorded"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s | `%s` |\n",
		prose(fix.Title, maxTitle), prose(fix.Fault, maxTitle), seen(fix.Seen), verdict, prose(fix.Approver, maxName), short(fix.ID))
}

// seen words how often, since when and where a fault occurred. Its days are in UTC.
func seen(s proposal.Seen) string {
	if s.Count == 0 {
		return "Not recorded"
	}
	text := count(int(s.Count), "time", "times")
	first, last := s.First.UTC().Format(time.DateOnly), s.Last.UTC().Format(time.DateOnly)
	switch {
	case s.First.IsZero():
	case first == last:
		text += " on " + first
	default:
		text += " from " + first + " to " + last
	}
	if !s.Where.IsZero() {
		text += ", in " + prose(s.Where, maxLine)
	}
	return text
}

func heading(fix proposal.Proposal) string {
	return "\n### `" + short(fix.ID) + "` " + prose(fix.Title, maxTitle) + "\n\n"
}

// account is what a reviewer needs besides the diff. A fix recovered from its commit may lack any of the texts.
func account(fix proposal.Proposal) string {
	text := changedAssertions(fix.Proof.ChangedAssertions)
	if fix.Finding != "" {
		text += "**Finding** `" + short(fix.Finding) + "`: " + prose(fix.Fault, maxLine) + "\n\n"
	}
	if !fix.Evidence.IsZero() {
		text += excerpt(fix.Evidence, maxEvidence) + "\n"
	}
	if fix.Revises != "" {
		text += "**Revises** fix `" + short(fix.Revises) + "`.\n\n"
	}
	if !fix.Why.IsZero() {
		whose := "model's"
		if fix.Model.IsZero() {
			whose = "author's"
		}
		text += "**Why**, in the " + whose + " words: " + prose(fix.Why, maxWhy) + "\n\n"
	}
	text += proof(fix.Proof) + "\nHash `" + fix.ID + "`"
	if fix.Base != "" {
		text += ", proposed on `" + short(fix.Base) + "`"
	}
	if !fix.Model.IsZero() {
		text += ", written by " + prose(fix.Model, maxName)
	}
	return text + ".\n"
}

func changedAssertions(places []redact.Text) (text string) {
	if len(places) == 0 {
		return ""
	}
	for _, place := range places[:min(len(places), maxListed)] {
		text += "- **Changed test:** " + prose(place, maxLine) + "\n"
	}
	if more := len(places) - maxListed; more > 0 {
		text += "- And " + count(more, "more line", "more lines") + " of tests\n"
	}
	return text + "\n"
}

func proof(p report.Proof) string {
	if p.Lost {
		return "**Proof:** not recorded. This fix was found on the branch, with no record of its proof or its approver.\n"
	}
	text := "**Proof:** verified"
	if !p.Verified {
		text = "**Proof: UNVERIFIED**"
	}
	if !p.Sandbox.IsZero() {
		text += " (sandbox: " + prose(p.Sandbox, maxLine) + ")"
	}
	text = strings.TrimSpace(text+". "+prose(p.Problem, maxLine)) + "\n\n"
	for _, step := range p.Steps[:min(len(p.Steps), maxListed)] {
		outcome := "**Failed:**"
		if step.Passed {
			outcome = "Passed:"
		}
		text += "- " + outcome + " " + prose(step.Name, maxLine) + "\n"
	}
	if more := len(p.Steps) - maxListed; more > 0 {
		text += "- And " + count(more, "more step", "more steps") + "\n"
	}
	return text + unblamed("Already failing", p.AlreadyFailing) + unblamed("Flaky", p.Flaky)
}

func unblamed(label string, tests []redact.Text) string {
	if len(tests) == 0 {
		return ""
	}
	var names []string
	for _, test := range tests[:min(len(tests), maxListed)] {
		names = append(names, prose(test, maxTitle))
	}
	if more := len(tests) - maxListed; more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return "- " + label + ", and not counted against the fix: " + strings.Join(names, ", ") + "\n"
}
