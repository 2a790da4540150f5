package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxCachedAnswers and cachedAnswerLife bound the cache of answers. The oldest go first.
	maxCachedAnswers = 1000
	cachedAnswerLife = 30 * 24 * time.Hour
)

// WholeModel stands in for a finding's id in a [ModelFailure] of the server itself.
const WholeModel = ""

// Answer is a checked analysis of one revision of a finding.
type Answer struct {
	Finding string
	Standing
	Analysis report.Analysis
}

// Standing is the revision that an answer stands for, and the finding's severity when the model was asked.
type Standing struct {
	Revision int
	Severity finding.Severity
	AskedAt  time.Time
}

// ModelFailure is a run of failed tries to explain a finding.
type ModelFailure struct {
	// Revision and Settings say what was tried. A failure has no bearing on anything else.
	Revision int
	Settings string
	Failures int
	// NotBefore is the earliest time for the next try. It is kept to the millisecond.
	NotBefore time.Time
	Reason    redact.Text
}

// Analyses returns the newest checked answer of each finding that has one, by finding id.
func (l *Ledger) Analyses(ctx context.Context) (map[string]*report.Analysis, error) {
	analyses := map[string]*report.Analysis{}
	return analyses, l.each(ctx, "read the model's answers", `SELECT finding_id, analysis FROM answers`, nil, func(rows *sql.Rows) error {
		var id, stored string
		if err := rows.Scan(&id, &stored); err != nil {
			return err
		}
		analyses[id] = new(report.Analysis)
		return l.redactor.Unmarshal([]byte(stored), analyses[id])
	})
}

// Standings returns what each finding's answer is about, by finding id.
func (l *Ledger) Standings(ctx context.Context) (map[string]Standing, error) {
	standings := map[string]Standing{}
	return standings, l.each(ctx, "read the model's answers", `SELECT finding_id, revision, severity, asked_at FROM answers`, nil, func(rows *sql.Rows) error {
		var (
			id      string
			s       Standing
			askedAt int64
		)
		err := rows.Scan(&id, &s.Revision, &s.Severity, &askedAt)
		s.AskedAt = time.UnixMilli(askedAt).UTC()
		standings[id] = s
		return err
	})
}

// SaveAnswer makes an analysis its finding's, and ends the finding's failure. If that has meanwhile become a part of
// another, the analysis is the other's, unless it has one.
func (l *Ledger) SaveAnswer(ctx context.Context, answer Answer) error {
	stored, err := json.Marshal(answer.Analysis)
	if err != nil {
		return fmt.Errorf("save the answer for finding %s: %w", answer.Finding, err)
	}
	return l.applyBeside(ctx, "save the answer for finding "+answer.Finding, statement{`
		INSERT INTO answers (finding_id, revision, severity, asked_at, analysis) VALUES (` + followed + `, $2, $3, $4, $5)
		ON CONFLICT (finding_id) DO UPDATE SET revision = $2, severity = $3, asked_at = $4, analysis = $5 WHERE answers.finding_id = $1`,
		[]any{answer.Finding, answer.Revision, answer.Severity, answer.AskedAt.UnixMilli(), string(stored)},
	}, clearFailure(answer.Finding))
}

// RenewAnswer lets a finding's answer stand for another revision.
func (l *Ledger) RenewAnswer(ctx context.Context, id string, revision int) error {
	// Setting the analysis keeps out a reporter, which may set the revision alone.
	return l.applyBeside(ctx, "renew the answer for finding "+id,
		statement{`UPDATE answers SET revision = $2, analysis = analysis WHERE finding_id = $1`, []any{id, revision}})
}

// Cached decodes what is cached under a prompt's hash into answer, and reports whether there is anything.
func (l *Ledger) Cached(ctx context.Context, prompt string, answer any) (bool, error) {
	var stored string
	err := l.db.QueryRowContext(ctx, `SELECT answer FROM answer_cache WHERE prompt = $1`, prompt).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		err = l.redactor.Unmarshal([]byte(stored), answer)
	}
	if err != nil {
		return false, fmt.Errorf("read a cached answer: %w", err)
	}
	return true, nil
}

// Cache keeps a checked answer, as JSON, under its prompt's hash.
func (l *Ledger) Cache(ctx context.Context, now time.Time, prompt string, answer any) error {
	stored, err := json.Marshal(answer)
	if err != nil {
		return fmt.Errorf("cache an answer: %w", err)
	}
	return l.applyBeside(ctx, "cache an answer", statement{
		`INSERT INTO answer_cache (prompt, answer, used_at) VALUES ($1, $2, $3) ON CONFLICT (prompt) DO UPDATE SET answer = $2, used_at = $3`,
		[]any{prompt, string(stored), now.UnixMilli()},
	})
}

// ModelFailures returns the failures by finding id, or [WholeModel].
func (l *Ledger) ModelFailures(ctx context.Context) (map[string]ModelFailure, error) {
	failures := map[string]ModelFailure{}
	const query = `SELECT finding_id, revision, settings, failures, not_before, reason FROM model_setbacks`
	return failures, l.each(ctx, "read the model's answers", query, nil, func(rows *sql.Rows) error {
		var (
			id, reason string
			notBefore  int64
			s          ModelFailure
		)
		err := rows.Scan(&id, &s.Revision, &s.Settings, &s.Failures, &notBefore, &reason)
		s.NotBefore, s.Reason = time.UnixMilli(notBefore).UTC(), l.redactor.Text(reason)
		failures[id] = s
		return err
	})
}

// SaveModelFailure replaces the failure of a finding, or of [WholeModel].
func (l *Ledger) SaveModelFailure(ctx context.Context, id string, s ModelFailure) error {
	return l.applyBeside(ctx, "save a failure of the model", statement{`
		INSERT INTO model_setbacks (finding_id, revision, settings, failures, not_before, reason) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (finding_id) DO UPDATE SET revision = $2, settings = $3, failures = $4, not_before = $5, reason = $6`,
		[]any{id, s.Revision, s.Settings, s.Failures, s.NotBefore.UnixMilli(), s.Reason.String()},
	})
}

// ClearModelFailure ends the failure of a finding, or of [WholeModel], if there is one.
func (l *Ledger) ClearModelFailure(ctx context.Context, id string) error {
	return l.applyBeside(ctx, "clear a failure of the model", clearFailure(id))
}

func clearFailure(id string) statement {
	return statement{`DELETE FROM model_setbacks WHERE finding_id = $1`, []any{id}}
}

// PruneAnswers bounds the cache and the days of usage, and drops what is kept for findings that no longer exist.
func (l *Ledger) PruneAnswers(ctx context.Context, now time.Time) error {
	return l.apply(ctx, "prune the model's answers", []statement{
		{`DELETE FROM answers WHERE finding_id NOT IN (SELECT id FROM findings)`, nil},
		{`DELETE FROM model_exchanges WHERE finding_id NOT IN (SELECT id FROM findings) AND finding_id NOT IN (SELECT alias FROM aliases)`, nil},
		{`DELETE FROM model_reviewed WHERE id NOT IN (SELECT id FROM model_reviewed ORDER BY reviewed_at DESC, id LIMIT $1)`, []any{maxReviewed}},
		{`DELETE FROM model_review_usage WHERE day NOT IN (SELECT day FROM model_review_usage ORDER BY day DESC LIMIT $1)`, []any{maxUsageDays}},
		{`DELETE FROM model_setbacks WHERE finding_id <> $1 AND finding_id NOT IN (SELECT id FROM findings)`, []any{WholeModel}},
		{`DELETE FROM answer_cache WHERE used_at < $1`, []any{now.Add(-cachedAnswerLife).UnixMilli()}},
		{`DELETE FROM answer_cache WHERE prompt NOT IN (SELECT prompt FROM answer_cache ORDER BY used_at DESC, prompt LIMIT $1)`, []any{maxCachedAnswers}},
		// By count, not by age: one run with --now in the future must not wipe today's spending.
		{`DELETE FROM model_usage WHERE day NOT IN (SELECT day FROM model_usage ORDER BY day DESC LIMIT $1)`, []any{maxUsageDays}},
	})
}
