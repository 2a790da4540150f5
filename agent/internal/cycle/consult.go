package cycle

import (
	"context"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/explain"
	"github.com/snagwatch/snagwatch/agent/internal/privacy"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// Model is a cycle's way to a model.
type Model struct {
	*explain.Explainer
	// DryRun words the prompts and sends none.
	DryRun     bool
	Repository explain.Repository
}

// consult has the model explain what is news, and then review what no rule covers. It returns the page to report from,
// which is a fresh one if the review raised anything.
func (c Cycle) consult(ctx context.Context, seen *observation, page *query.Page, q query.Query) (*query.Page, error) {
	shareable := page.Shareable(seen.privacy)
	findings := shareable.Filter(c.worthExplaining)
	oddities := uncovered(seen.privacy.Oddities(seen.oddities), shareable)
	read := c.contextReader(seen)
	var reviewed report.Model
	raised := false
	seen.Model = report.Model{Name: c.Model.Name()}
	err := c.asking(ctx, seen, func(asking context.Context) {
		if c.Model.DryRun {
			seen.Model = c.Model.Preview(asking, seen.at, findings, read)
			reviewed = c.Model.PreviewReview(asking, seen.at, oddities, read)
			return
		}
		seen.Model = c.Model.Explain(asking, seen.at, findings, read)
		reviewed = c.Model.Review(asking, seen.at, oddities, read, func(ids []string) error {
			raised = true
			return c.raise(ctx, seen, ids)
		})
	})
	if err != nil {
		return nil, err
	}
	seen.Model.AddCost(reviewed)
	seen.Model.Prompts = append(seen.Model.Prompts, reviewed.Prompts...)
	seen.Model.Error = redact.Join([]redact.Text{seen.Model.Error, reviewed.Error}, ". ")
	if !raised {
		return page, nil
	}
	return query.Find(ctx, c.State, seen.verdict.Sessions, q)
}

// worthExplaining reports whether a finding is worth a model's time.
func (c Cycle) worthExplaining(r ledger.Record) bool {
	return r.Severity > finding.Info && !r.Kind.Is(finding.NothingToExplain) && (c.History || !r.History)
}

// uncovered leaves out the oddities of the sessions that already have a finding.
func uncovered(oddities, findings privacy.Findings) privacy.Findings {
	return oddities.Filter(func(oddity ledger.Record) bool {
		return len(oddity.Sessions) == 0 || !slices.ContainsFunc(findings.All(), func(r ledger.Record) bool {
			return r.Severity > finding.Info && slices.Contains(r.Sessions, oddity.Sessions[0])
		})
	})
}

// contextReader returns what reads a finding's context, from this cycle's sources but the private ones.
func (c Cycle) contextReader(seen *observation) explain.ContextReader {
	settings := c.Settings
	settings.Now = seen.now
	logs := privacy.NewLogs(c.State.Store, settings, c.State.Fleet.HostName(), seen.verdict.Covered)
	return func(ctx context.Context, f finding.Finding) prompts.Context {
		around := prompts.Context{InLogs: logs.Searcher(ctx, f)}
		if len(f.Evidence) > 0 && f.Evidence[0].Host != "" && f.Evidence[0].Host != c.State.Fleet.HostName() {
			around.Context = elsewhere(f.Evidence[0])
		} else {
			around.Context = seen.privacy.ReadContext(ctx, settings, f, seen.verdict)
		}
		c.Model.Repository.AddCode(ctx, f, &around)
		return around
	}
}

// elsewhere is all that is known around another host's line. A file of the same path here is another file.
func elsewhere(own finding.Evidence) diagnostics.Context {
	around := diagnostics.Context{Missing: []redact.Text{redact.Const("further lines and steps (they are on another machine)")}}
	for _, text := range own.Before {
		around.Before = append(around.Before, diagnostics.ContextLine{Evidence: finding.Evidence{Path: own.Path, Text: text}})
	}
	return around
}

// raise records oddities as findings of their sources, so that they are excluded and expire with those. It takes the
// lock again, since a batch also stores its source's cursor.
func (c Cycle) raise(ctx context.Context, seen *observation, ids []string) error {
	unlock, err := c.State.Lock(ctx, c.Log)
	if err != nil {
		return err
	}
	defer unlock()
	var batches []diagnostics.Batch
	for _, oddity := range seen.oddities {
		if !slices.Contains(ids, oddity.ID) {
			continue
		}
		saved, err := c.State.Store.Archive(ctx).Load(oddity.Source)
		if err != nil {
			return err
		}
		if saved.Summary != nil {
			// With a key, raising it again after a crash counts nothing twice.
			occurrence := finding.Occurrence{Finding: oddity.Finding, Key: string(ledger.IDOf(oddity.Source))}
			batches = append(batches, diagnostics.Batch{Saved: saved, Occurrences: []finding.Occurrence{occurrence}})
		}
	}
	if err := c.State.Store.Commit(ctx, batches); err != nil {
		return err
	}
	return c.State.Store.Publish(ctx, func(page []ledger.SourceTotal) error { return c.State.Own.Publish(ctx, seen.now, page) })
}
