package privacy

import (
	"context"
	"errors"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// List holds things that may leave the machine. Other packages can read it and narrow it, but not add to it.
type List[T any] struct{ items []T }

// Findings is the findings that may leave the machine, without their private parts.
type Findings = List[ledger.Record]

// Sessions is the sessions that may leave the machine.
type Sessions = List[finding.Session]

// Fixes is the fixes that may leave the machine.
type Fixes = List[report.Fix]

// All returns the items, which the caller must not change.
func (l List[T]) All() []T { return l.items }

// Filter returns the items that keep picks, in the same order.
func (l List[T]) Filter(keep func(T) bool) List[T] {
	var kept []T
	for _, item := range l.items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return List[T]{kept}
}

// Findings returns the records without their private source totals, worst first. One that has no others is left out.
// classify is called for each record that had to be added up anew, to set its status. If any source is private, only
// the analyses that have passed [Policy.CheckAnalyses] stay.
func (p Policy) Findings(records []ledger.Record, classify func(*ledger.Record)) Findings {
	findings := WithoutTotals(Findings{records}, p.Withholds, classify)
	for i, r := range findings.items {
		if !p.AllowsAll() && !p.safeAnalyses[r.ID] {
			findings.items[i].Analysis = nil
		}
	}
	return findings
}

// WithoutTotals is like [Policy.Findings], for any further source totals that drop picks.
func WithoutTotals(findings Findings, drop func(ledger.SourceTotal) bool, classify func(*ledger.Record)) Findings {
	var kept []ledger.Record
	for _, r := range findings.items {
		totals := r.SourceTotals
		if slices.ContainsFunc(totals, drop) {
			totals = slices.DeleteFunc(slices.Clone(totals), drop)
		}
		if len(totals) == 0 {
			continue
		}
		kept = append(kept, r)
		if len(totals) < len(r.SourceTotals) {
			last := &kept[len(kept)-1]
			*last = r.With(totals)
			last.Resolution = nil
			classify(last)
		}
	}
	slices.SortStableFunc(kept, ledger.WorstFirst)
	return Findings{kept}
}

// CheckAnalyses returns the policy that also lets the safe analyses leave. An analysis may date from before a source
// was made private, and quote it. So it is unsafe if its finding has a private source total, shares an incident with one
// that has, or got the same answer as one, which means that they were explained together.
//
// analyses is by finding. records must hold all the source totals that this machine has of those findings, open or
// not, and of the incidents' findings.
func (p Policy) CheckAnalyses(analyses map[string]*report.Analysis, records []ledger.Record, incidents []finding.Incident) Policy {
	unsafe := map[string]bool{}
	unsafeCauses := map[redact.Text]bool{}
	for _, r := range records {
		if !slices.ContainsFunc(r.SourceTotals, p.Withholds) {
			continue
		}
		unsafe[r.ID] = true
		if analysis, ok := analyses[r.ID]; ok && !analysis.Cause.IsZero() {
			unsafeCauses[analysis.Cause] = true
		}
	}
	for _, incident := range incidents {
		if slices.ContainsFunc(incident.Findings, func(id string) bool { return unsafe[id] }) {
			for _, id := range incident.Findings {
				unsafe[id] = true
			}
		}
	}
	p.safeAnalyses = map[string]bool{}
	for id, analysis := range analyses {
		p.safeAnalyses[id] = !unsafe[id] && !unsafeCauses[analysis.Cause]
	}
	return p
}

// Oddities returns the findings that the oddities of sources that are not private would become.
func (p Policy) Oddities(oddities []diagnostics.Oddity) Findings {
	var records []ledger.Record
	for _, oddity := range oddities {
		if !p.withholdsSource(oddity.Source) {
			records = append(records, ledger.Record{Finding: report.Finding{Finding: oddity.Finding}})
		}
	}
	return Findings{records}
}

// ReadContext is [diagnostics.ReadContext] over the sources that a verdict covers, but for the private ones.
func (p Policy) ReadContext(ctx context.Context, settings diagnostics.Settings, f finding.Finding, verdict diagnostics.Verdict) diagnostics.Context {
	var sources []string
	for source := range verdict.Covered {
		if !p.withholdsSource(source) {
			sources = append(sources, source)
		}
	}
	slices.Sort(sources)
	return diagnostics.ReadContext(ctx, settings, f, sources, verdict.Sessions)
}

// Sessions returns those of some sessions whose whole tree is free of private sources, since a session's state, counts
// and note speak for its tree. It leaves out their requests. others holds any further members of their trees.
func (p Policy) Sessions(sessions, others []finding.Session) Sessions {
	sessions = slices.Clone(sessions)
	for i := range sessions {
		sessions[i].Requests = finding.Requests{}
	}
	if p.AllowsAll() {
		return Sessions{sessions}
	}
	p = p.IncludingTrees(slices.Concat(sessions, others))
	kept := Sessions{sessions}.Filter(func(s finding.Session) bool { return !p.withholdsSource(s.Source) })
	transcripts := map[string]bool{}
	for _, s := range p.sessions {
		transcripts[s.Source] = true
	}
	// A Copilot session's title may come from the files of the app that runs it, and any private source that is no
	// transcript may be one of those.
	for i, s := range kept.items {
		if s.Agent == "copilot" && len(transcripts) < len(p.sources) {
			kept.items[i].Title = redact.Text{}
		}
	}
	return kept
}

// FixesFor returns the fixes that are for one of these findings, or for none at all.
func FixesFor(findings Findings, fixes []report.Fix) Fixes {
	return Fixes{fixes}.Filter(func(fix report.Fix) bool {
		return fix.Finding == "" || slices.ContainsFunc(findings.items, func(r ledger.Record) bool { return r.ID == fix.Finding })
	})
}

// Digest is a digest that may leave the machine.
type Digest struct{ shareable *report.Digest }

// DigestOf returns the variant of a cycle's digest that was made from [Findings] alone.
func DigestOf(d *report.Digest) Digest { return Digest{d.Shareable} }

// Get returns the digest.
func (d Digest) Get() *report.Digest { return d.shareable }

// Checkpoint is a hand-over note that may leave the machine.
type Checkpoint struct{ note *diagnostics.Checkpoint }

// CheckpointOf fails if a private source has a part in the note.
func CheckpointOf(note *diagnostics.Checkpoint) (Checkpoint, error) {
	if note.Private {
		return Checkpoint{}, errors.New("the session is private (sources.private)")
	}
	return Checkpoint{note}, nil
}

// Get returns the note.
func (c Checkpoint) Get() *diagnostics.Checkpoint { return c.note }
