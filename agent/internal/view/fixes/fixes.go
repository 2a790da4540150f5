// Package fixes words the screens of the fix commands. Each ends with the command to run next.
package fixes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/internal/view/phrase"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// List returns the screen of every fix, and the branch.
func List(list *report.FixList, opt view.Options) render.Document {
	verdict := "no fix has been proposed yet."
	if len(list.Fixes) > 0 {
		verdict = cmp.Or(view.Awaiting(list.Fixes), "no fix awaits your approval.")
	}
	var entries []render.Entry
	for _, f := range list.Fixes {
		e := entry(f)
		e.Age = phrase.Ago(list.Now, f.Changed)
		entries = append(entries, e)
	}
	doc := render.Document{
		Title: phrase.Join(" ", verdict, view.BranchTrouble(list.Branch)),
		Body:  []render.Block{render.List{Entries: entries}},
		Notes: render.Notes{mostUrgentStep(list, opt)},
	}
	for _, b := range list.Branch.All() {
		var synced string
		if b.SyncedAt != nil && !b.Name.IsZero() {
			synced = phrase.Ago(list.Now, *b.SyncedAt)
		}
		addBranch(&doc, b, synced)
	}
	return doc
}

// mostUrgentStep returns the next step for the fix that most needs a person.
func mostUrgentStep(list *report.FixList, opt view.Options) render.Note {
	for _, state := range []string{"pending", "approved", "withdrawing", "merged", "pushed"} {
		for _, f := range list.Fixes {
			if f.State != state {
				continue
			}
			step := opt.NextForFix(f, list.Branch)
			if state == "pending" || state == "merged" {
				step.Text = "Fix " + view.ShortHash(f.ID) + ": " + strings.ToLower(step.Text)
			}
			return step
		}
	}
	return proposeStep(opt)
}

func proposeStep(opt view.Options) render.Note {
	return view.Next("Ask for fixes to the open findings:", opt.FixCommand("propose"))
}

// Show returns the screen of one fix in full, and what can be done with it.
func Show(rep *report.FixReport, opt view.Options) render.Document {
	doc, f := Review(rep), rep.Fix.Fix
	if f.State != "pending" {
		addBranch(&doc, rep.Branch, "")
		doc.Notes = render.Notes{opt.NextForFix(f, rep.Branch)}
		return doc
	}
	text := "Reject it, or approve it" + phrase.If(!f.Verified, " without a proof") + ":"
	doc.Notes = render.Notes{
		view.Next(text, opt.FixCommand("reject", view.ShortHash(f.ID), "--reason WHY")),
		{Command: opt.FixCommand("approve", view.ShortHash(f.ID), phrase.If(!f.Verified, "--unverified"))},
	}
	return doc
}

// Review is [Show] for a person who is about to be asked. The diff comes last, so that it is on the screen then.
func Review(rep *report.FixReport) render.Document {
	f := rep.Fix
	doc := render.Document{Title: "fix " + view.ShortHash(f.ID) + ": " + phrase.Line(f.Title)}
	doc.Facts.Add("Hash", f.ID)
	doc.Facts.Add("State", view.FixStatus(f.Fix))
	doc.Facts.Add("Repository", f.Repository)
	doc.Facts.Add("Effect", view.Effect(f.Effect))
	doc.Facts.Add("Base", view.ShortHash(f.Base))
	doc.Facts.Add("Model", phrase.Line(f.Model))
	doc.Facts.Add("It says", phrase.Line(f.Why))

	var fault, audit render.Notes
	fault.Add("Fault", phrase.Line(f.Fault))
	evidence := render.Quote{Text: f.Evidence.String()}
	if changed := f.Proof.ChangedAssertions; len(changed) > 0 {
		doc.Add("Changes existing tests", render.Paragraph("Make sure that these assertions were wrong, and not just in the fix's way."),
			render.Quote{Text: redact.Join(changed, "\n").String()})
	}
	if f.Finding != "" {
		doc.Body = append(doc.Body, render.Section{Heading: "Finding", ID: shortID(f.Finding), Blocks: []render.Block{fault, evidence}})
	}
	doc.Add("Proof", proofBlocks(f.Proof)...)
	for _, m := range f.Audit {
		who := phrase.Join(" on ", phrase.Line(m.By), phrase.Line(m.Host))
		if m.Via != m.By {
			who = phrase.Join(" ", who, phrase.Brackets(phrase.Line(m.Via)))
		}
		audit.Add(" "+string(m.State), phrase.Join(": ", phrase.Stamp(m.At)+" by "+who, phrase.Line(m.Reason)))
	}
	doc.Add("Audit log", audit)
	doc.Add("Diff", render.Quote{Text: f.Diff.String()})
	return doc
}

// Decided returns the screen of where a fix stands after a decision.
func Decided(rep *report.FixReport, opt view.Options) render.Document {
	f := rep.Fix.Fix
	doc := render.Document{Title: fmt.Sprintf("fix %s is %s.", view.ShortHash(f.ID), f.State), Notes: render.Notes{opt.NextForFix(f, rep.Branch)}}
	doc.Add("", entry(f))
	addBranch(&doc, rep.Branch, "")
	return doc
}

// Proposals returns the screen of what a request for fixes came to, or in a dry run its prompts.
func Proposals(p *report.Proposals, opt view.Options) render.Document {
	var doc render.Document
	step := view.Next("See what is open:", opt.Command("report"))
	switch {
	case opt.DryRun:
		doc.Title = "dry run: nothing was sent. The model would get " + phrase.Count(len(p.Model.Prompts), "prompt") + " to begin with."
		if len(p.Model.Prompts) > 0 {
			step = view.Next("To send the first:", opt.FixCommand("propose", view.ShortHash(p.Model.Prompts[0].Finding), opt.ProposeFlags))
		}
	case len(p.Fixes) > 0:
		doc.Title = phrase.Plural(len(p.Fixes), "fix", "fixes") + " proposed. Nothing is pushed until you approve."
		step = opt.NextForFix(p.Fixes[0].Fix, report.Branch{})
	case len(p.Passed) > 0:
		doc.Title = "no fix was proposed."
		step = view.Next("See the fixes that there are:", opt.FixCommand("list"))
	default:
		doc.Title = "no open finding may be sent to a model, so there is nothing to fix."
		step = view.Next("Look for faults first:", opt.Command("scan"))
	}
	var proposed render.List
	for _, f := range p.Fixes {
		e := entry(f.Fix)
		e.Explanation = phrase.Sentence(f.Proof.Problem)
		proposed.Entries = append(proposed.Entries, e)
	}
	passed := render.List{
		Limit:    view.MaxItems,
		Overflow: fmt.Sprintf("And %d more with no fix. --format json lists them all.", len(p.Passed)-view.MaxItems),
	}
	for _, f := range p.Passed {
		e := render.Entry{Label: "NO FIX", Headline: phrase.Line(f.Fault), Age: shortID(f.Finding), Explanation: phrase.Sentence(f.Reason)}
		passed.Entries = append(passed.Entries, e)
	}
	doc.Body = append(view.Prompts(p.Model), proposed, passed)
	if p.Model.Calls > 0 {
		doc.Add("", render.Paragraph(view.Usage(p.Model)))
	}
	doc.Notes = render.Notes{step}
	return doc
}

// Baseline returns the screen of how the base commit does in the sandbox.
func Baseline(b *report.Baseline, opt view.Options) render.Document {
	title, step := "fixes can be verified on this repository.", proposeStep(opt)
	if !b.Proof.Problem.IsZero() {
		title = "no fix can be verified yet."
		section := cmp.Or(phrase.If(b.Repository != "", "repository"), "fix")
		step = view.Next("Mend that under ["+section+".sandbox] in the config, and then:", opt.FixCommand("check", phrase.Around("--repository ", b.Repository, "")))
	}
	doc := render.Document{Title: title, Notes: render.Notes{step}}
	doc.Facts.Add("Repository", b.Repository)
	doc.Facts.Add("Base", view.ShortHash(b.Commit))
	doc.Facts.Add("Preset", cmp.Or(b.Preset, "none"))
	doc.Facts.Add("Tests", fmt.Sprintf("%d passed, %d failing, %d flaky, %d skipped",
		b.Passed, len(b.Proof.AlreadyFailing), len(b.Proof.Flaky), b.Skipped))
	doc.Add("Baseline", proofBlocks(b.Proof)...)
	return doc
}

func shortID(findingID string) string { return fmt.Sprintf("%.8s", findingID) }

func entry(f report.Fix) render.Entry {
	return render.Entry{
		Label:    strings.ToUpper(f.State),
		Headline: view.ShortHash(f.ID) + " " + view.InRepository(f.Repository, phrase.Line(f.Title)),
		Lines:    []string{phrase.Join(" ", "For"+phrase.Around(" finding ", shortID(f.Finding), "")+":", phrase.Sentence(f.Fault)), view.FixStatus(f)},
	}
}

func proofBlocks(p report.Proof) []render.Block {
	var before, after render.Notes
	before.Add("Sandbox", phrase.Line(p.Sandbox))
	blocks := []render.Block{before}
	for _, s := range p.Steps {
		step := render.Entry{Label: "ok", Headline: phrase.Line(s.Name)}
		if !s.Passed {
			step.Label, step.Tone = "FAILED", render.Critical
		}
		if s.Seconds > 0 { // a proof that was recovered from a description has no times
			step.Age = fmt.Sprintf("%.1fs", s.Seconds)
		}
		blocks = append(blocks, step, render.Quote{Text: s.Output.String(), Indented: true})
	}
	after.Add("Failing", phrase.Around("Before any fix: ", phrase.Line(redact.Join(p.AlreadyFailing, ", ")), ""))
	after.Add("Flaky", phrase.Line(redact.Join(p.Flaky, ", ")))
	after.Add("Problem", phrase.Sentence(p.Problem))
	return append(blocks, after)
}

// addBranch describes the branch and its pull request, unless there is nothing to say of them.
func addBranch(doc *render.Document, b report.Branch, synced string) {
	var facts render.Notes
	facts.Add("Branch", phrase.Line(b.Name))
	facts.Add("PR", view.PullRequest(b))
	facts.Add("CI", strings.Join(view.FailedChecks(b), " "))
	facts.Add("Patch", phrase.Line(b.Patch))
	facts.Add("Problem", phrase.Sentence(b.Problem))
	if !b.Fetch.IsZero() {
		facts = append(facts, render.Note{Label: "Get it", Command: phrase.Line(b.Fetch)})
	}
	facts.Add("Synced", synced)
	if len(facts) > 0 {
		doc.Add(phrase.Around("Repository ", b.Repository, ""), facts)
	}
}
