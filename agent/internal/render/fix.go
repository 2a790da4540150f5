package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// FixList writes one entry for each fix, then the branch and the next step.
func FixList(w io.Writer, list *report.FixList, opt Options) error {
	t, verdict := newTerminal(opt), "no fix has been proposed yet."
	if len(list.Fixes) > 0 {
		verdict = cmp.Or(awaiting(list.Fixes), "no fix awaits your approval.")
	}
	t.title(joined(" ", verdict, branchTrouble(list.Branch)))
	for _, f := range list.Fixes {
		t.printf("\n")
		t.fix(f, ago(list.Now, f.Changed))
	}
	t.branch(list.Branch)
	if at := list.Branch.SyncedAt; at != nil && !list.Branch.Name.IsZero() {
		t.row("Synced", ago(list.Now, *at))
	}
	t.next(opt.nextOfAll(list.Fixes, list.Branch))
	return t.flush(w)
}

// Fix writes one fix in full, and what can be done with it.
func Fix(w io.Writer, rep *report.FixReport, opt Options) error {
	t := newTerminal(opt)
	t.review(rep)
	if rep.Fix.State != "pending" {
		t.branch(rep.Branch)
	}
	t.next(opt.afterReading(rep.Fix.Fix, rep.Branch)...)
	return t.flush(w)
}

// FixReview is [Fix] for a person who is about to be asked.
func FixReview(w io.Writer, rep *report.FixReport, opt Options) error {
	t := newTerminal(opt)
	t.review(rep)
	return t.flush(w)
}

// FixDecided writes where a fix stands after a decision.
func FixDecided(w io.Writer, rep *report.FixReport, opt Options) error {
	t, f := newTerminal(opt), rep.Fix.Fix
	t.title(fmt.Sprintf("fix %s is %s.", shortHash(f.ID), f.State))
	t.printf("\n")
	t.fix(f, "")
	t.branch(rep.Branch)
	t.next(opt.nextFor(f, rep.Branch))
	return t.flush(w)
}

// Proposals writes what a request for fixes came to, or in a dry run its prompts.
func Proposals(w io.Writer, p *report.Proposals, opt Options) error {
	t, next := newTerminal(opt), step{"See what is open:", opt.Command("report")}
	switch {
	case opt.DryRun:
		t.title(fmt.Sprintf("dry run: nothing was sent. The model would get %s to begin with.", counted(len(p.Model.Prompts), "prompt")))
		if len(p.Model.Prompts) > 0 {
			next = step{"To send the first:", opt.FixCommand("propose", shortHash(p.Model.Prompts[0].Finding), opt.ProposeFlags)}
		}
	case len(p.Fixes) > 0:
		t.title(fmt.Sprintf("%s proposed. Nothing is pushed until you approve.", fixCount(len(p.Fixes))))
		next = opt.nextFor(p.Fixes[0].Fix, report.Branch{})
	case len(p.Passed) > 0:
		t.title("no fix was proposed.")
		next = step{"See the fixes that there are:", opt.FixCommand("list")}
	default:
		t.title("no open finding may be sent to a model, so there is nothing to fix.")
		next = step{"Look for faults first:", opt.Command("scan")}
	}
	t.prompts(p.Model.Prompts)
	for _, f := range p.Fixes {
		t.printf("\n")
		t.fix(f.Fix, "")
		t.facts(fact{"", sentence(flat(f.Proof.Problem))})
	}
	for _, passed := range p.Passed[:min(len(p.Passed), maxEntries)] {
		t.printf("\n")
		t.entry(entry{label: "NO FIX", headline: flat(passed.Fault), age: fmt.Sprintf("%.8s", passed.Finding), lines: []string{sentence(flat(passed.Reason))}})
	}
	if more := len(p.Passed) - maxEntries; more > 0 {
		t.printf("\n")
		t.paragraph("", fmt.Sprintf("And %d more with no fix. --format json lists them all.", more))
	}
	if p.Model.Calls > 0 {
		t.printf("\n%s\n", usage(p.Model))
	}
	t.next(next)
	return t.flush(w)
}

// Baseline writes how the base commit does in the sandbox.
func Baseline(w io.Writer, b *report.Baseline, opt Options) error {
	t, verdict := newTerminal(opt), "fixes can be verified on this repository."
	next := step{"Ask for fixes to the open findings:", opt.FixCommand("propose")}
	if !b.Proof.Problem.IsZero() {
		verdict, next = "no fix can be verified yet.", step{"Mend that under [fix.sandbox] in the config, and then:", opt.FixCommand("check")}
	} else if b.Passed == 0 && len(b.Proof.AlreadyFailing) > 0 {
		verdict, next = "the tests run in the sandbox, but none passes.", step{"If they pass elsewhere, give them what they lack under [fix.sandbox], and then:", opt.FixCommand("check")}
	}
	t.title(verdict)
	t.printf("\n")
	tests := fmt.Sprintf("%d passed, %d failing, %d flaky, %d skipped", b.Passed, len(b.Proof.AlreadyFailing), len(b.Proof.Flaky), b.Skipped)
	t.facts(fact{"Base", shortHash(b.Commit)}, fact{"Preset", cmp.Or(b.Preset, "none")}, fact{"Tests", tests})
	t.proof("BASELINE", b.Proof)
	t.next(next)
	return t.flush(w)
}

func (t *terminal) facts(list ...fact) {
	for _, f := range known(list) {
		t.paragraph(f.name, f.value)
	}
}

func (t *terminal) fix(f report.Fix, age string) {
	t.entry(entry{
		label: strings.ToUpper(f.State), headline: shortHash(f.ID) + " " + flat(f.Title), age: age,
		lines: []string{joined(" ", fmt.Sprintf("For finding %.8s:", f.Finding), sentence(flat(f.Fault))), fixStanding(f)},
	})
}

func (t *terminal) review(rep *report.FixReport) {
	f := rep.Fix
	t.title("fix " + shortHash(f.ID) + ": " + flat(f.Title))
	t.printf("\n")
	t.facts(fact{"Hash", f.ID}, fact{"State", fixStanding(f.Fix)}, fact{"Base", shortHash(f.Base)}, fact{"Model", flat(f.Model)}, fact{"It says", flat(f.Why)})
	t.heading(fmt.Sprintf("FINDING %.8s", f.Finding))
	t.facts(fact{"Fault", flat(f.Fault)})
	t.quote("  | ", f.Evidence.String())
	t.proof("PROOF", f.Proof)
	t.heading("AUDIT LOG")
	for _, m := range f.Audit {
		who := joined(" on ", flat(m.By), flat(m.Host))
		if m.Via != m.By {
			who = joined(" ", who, bracketed(flat(m.Via)))
		}
		t.paragraph(" "+string(m.State), joined(": ", stamp(m.At)+" by "+who, flat(m.Reason)))
	}
	// Last, so that it is what is on the screen when a person decides.
	t.heading("DIFF")
	t.quote("  | ", f.Diff.String())
}

func (t *terminal) proof(heading string, p report.Proof) {
	t.heading(heading)
	t.facts(fact{"Sandbox", flat(p.Sandbox)})
	for _, s := range p.Steps {
		label := "ok"
		if !s.Passed {
			label = "FAILED"
		}
		line := entry{label: label, headline: flat(s.Name)}
		if s.Seconds > 0 { // a proof that was recovered from a description has no times
			line.age = fmt.Sprintf("%.1fs", s.Seconds)
		}
		t.entry(line)
		t.quote(strings.Repeat(" ", t.margin)+"| ", s.Output.String())
	}
	failing := flat(redact.Join(p.AlreadyFailing, ", "))
	if failing != "" {
		failing = "Before any fix: " + failing
	}
	t.facts(fact{"Failing", failing}, fact{"Flaky", flat(redact.Join(p.Flaky, ", "))}, fact{"Problem", sentence(flat(p.Problem))})
}

func (t *terminal) branch(b report.Branch) {
	if list := branchFacts(b); len(list) > 0 {
		t.printf("\n")
		t.facts(list...)
	}
	if !b.Fetch.IsZero() {
		t.row("Get it", "> "+flat(b.Fetch))
	}
}

func (t *terminal) next(steps ...step) {
	t.printf("\n")
	t.paragraph("NEXT", steps[0].text)
	for _, s := range steps {
		t.command(s.command)
	}
}
