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
	// maxUsageDays is how many days' counts of calls and tokens are kept.
	maxUsageDays = 90
)

// WholeModel stands in for a finding's id in a [Setback] of the server itself.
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

// Setback is a run of failed tries to explain a finding.
type Setback struct {
	// Revision and Settings say what was tried. A setback has no bearing on anything else.
	Revision int
	Settings string
	Failures int
	// NotBefore is the earliest time for the next try. It is kept to the millisecond.
	NotBefore time.Time
	Reason    redact.Text
}

// Spending is a number of model calls and tokens.
type Spending struct {
	Calls  int
	Tokens int64
}

// Analyses returns the newest checked answer of each finding that has one, by finding id.
func (l *Ledger) Analyses(ctx context.Context) (map[string]*report.Analysis, error) {
	analyses := map[string]*report.Analysis{}
	return analyses, l.eachAnswerRow(ctx, `SELECT finding_id, analysis FROM answers`, func(rows *sql.Rows) error {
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
	return standings, l.eachAnswerRow(ctx, `SELECT finding_id, revision, severity, asked_at FROM answers`, func(rows *sql.Rows) error {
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

// SaveAnswer makes an analysis its finding's, and ends the finding's setback.
func (l *Ledger) SaveAnswer(ctx context.Context, answer Answer) error {
	stored, err := json.Marshal(answer.Analysis)
	if err == nil {
		_, err = l.db.ExecContext(ctx, `
			INSERT INTO answers (finding_id, revision, severity, asked_at, analysis) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (finding_id) DO UPDATE SET revision = $2, severity = $3, asked_at = $4, analysis = $5`,
			answer.Finding, answer.Revision, answer.Severity, answer.AskedAt.UnixMilli(), string(stored))
	}
	if err != nil {
		return fmt.Errorf("save the answer for finding %s: %w", answer.Finding, err)
	}
	return l.ClearSetback(ctx, answer.Finding)
}

// RenewAnswer lets a finding's answer stand for another revision.
func (l *Ledger) RenewAnswer(ctx context.Context, id string, revision int) error {
	if _, err := l.db.ExecContext(ctx, `UPDATE answers SET revision = $2 WHERE finding_id = $1`, id, revision); err != nil {
		return fmt.Errorf("renew the answer for finding %s: %w", id, err)
	}
	return nil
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
	if err == nil {
		_, err = l.db.ExecContext(ctx, `
			INSERT INTO answer_cache (prompt, answer, used_at) VALUES ($1, $2, $3)
			ON CONFLICT (prompt) DO UPDATE SET answer = $2, used_at = $3`, prompt, string(stored), now.UnixMilli())
	}
	if err != nil {
		return fmt.Errorf("cache an answer: %w", err)
	}
	return nil
}

// Setbacks returns the setbacks by finding id, or [WholeModel].
func (l *Ledger) Setbacks(ctx context.Context) (map[string]Setback, error) {
	setbacks := map[string]Setback{}
	const query = `SELECT finding_id, revision, settings, failures, not_before, reason FROM model_setbacks`
	return setbacks, l.eachAnswerRow(ctx, query, func(rows *sql.Rows) error {
		var (
			id, reason string
			notBefore  int64
			s          Setback
		)
		err := rows.Scan(&id, &s.Revision, &s.Settings, &s.Failures, &notBefore, &reason)
		s.NotBefore, s.Reason = time.UnixMilli(notBefore).UTC(), l.redactor.Text(reason)
		setbacks[id] = s
		return err
	})
}

// SaveSetback replaces the setback of a finding, or of [WholeModel].
func (l *Ledger) SaveSetback(ctx context.Context, id string, s Setback) error {
	_, err := l.db.ExecContext(ctx, `
		INSERT INTO model_setbacks (finding_id, revision, settings, failures, not_before, reason) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (finding_id) DO UPDATE SET revision = excluded.revision, settings = excluded.settings,
			failures = excluded.failures, not_before = excluded.not_before, reason = excluded.reason`,
		id, s.Revision, s.Settings, s.Failures, s.NotBefore.UnixMilli(), s.Reason.String())
	if err != nil {
		return fmt.Errorf("save a failure of the model: %w", err)
	}
	return nil
}

// ClearSetback ends the setback of a finding, or of [WholeModel], if there is one.
func (l *Ledger) ClearSetback(ctx context.Context, id string) error {
	if _, err := l.db.ExecContext(ctx, `DELETE FROM model_setbacks WHERE finding_id = $1`, id); err != nil {
		return fmt.Errorf("clear a failure of the model: %w", err)
	}
	return nil
}

// ReserveSpending adds more to the spending of now's UTC day, unless that would pass the limit. One statement both
// tests and adds, so processes that share the ledger cannot overspend together.
func (l *Ledger) ReserveSpending(ctx context.Context, now time.Time, more, limit Spending) (bool, error) {
	if more.Calls > limit.Calls || more.Tokens > limit.Tokens {
		return false, nil
	}
	var calls int
	err := l.db.QueryRowContext(ctx, `
		INSERT INTO model_usage (day, calls, tokens) VALUES ($1, $2, $3)
		ON CONFLICT (day) DO UPDATE SET calls = model_usage.calls + excluded.calls, tokens = model_usage.tokens + excluded.tokens
		WHERE model_usage.calls + excluded.calls <= $4 AND model_usage.tokens + excluded.tokens <= $5
		RETURNING calls`,
		usageDay(now), more.Calls, more.Tokens, limit.Calls, limit.Tokens).Scan(&calls)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("reserve a model call: %w", err)
	}
	return err == nil, nil
}

// SettleSpending replaces a reservation that was made at now with what was used.
func (l *Ledger) SettleSpending(ctx context.Context, now time.Time, reserved, used Spending) error {
	_, err := l.db.ExecContext(ctx, `UPDATE model_usage SET calls = calls + $1, tokens = tokens + $2 WHERE day = $3`,
		used.Calls-reserved.Calls, used.Tokens-reserved.Tokens, usageDay(now))
	if err != nil {
		return fmt.Errorf("record a model call: %w", err)
	}
	return nil
}

// PruneAnswers bounds the cache and the days of usage, and drops what is kept for findings that no longer exist.
func (l *Ledger) PruneAnswers(ctx context.Context, now time.Time) error {
	for _, step := range []struct {
		query string
		args  []any
	}{
		{`DELETE FROM answers WHERE finding_id NOT IN (SELECT id FROM findings)`, nil},
		{`DELETE FROM model_exchanges WHERE finding_id NOT IN (SELECT id FROM findings) AND finding_id NOT IN (SELECT alias FROM aliases)`, nil},
		{`DELETE FROM model_reviewed WHERE id NOT IN (SELECT id FROM model_reviewed ORDER BY reviewed_at DESC, id LIMIT $1)`, []any{maxReviewed}},
		{`DELETE FROM model_review_usage WHERE day NOT IN (SELECT day FROM model_review_usage ORDER BY day DESC LIMIT $1)`, []any{maxUsageDays}},
		{`DELETE FROM model_setbacks WHERE finding_id <> $1 AND finding_id NOT IN (SELECT id FROM findings)`, []any{WholeModel}},
		{`DELETE FROM answer_cache WHERE used_at < $1`, []any{now.Add(-cachedAnswerLife).UnixMilli()}},
		{`DELETE FROM answer_cache WHERE prompt NOT IN (SELECT prompt FROM answer_cache ORDER BY used_at DESC, prompt LIMIT $1)`, []any{maxCachedAnswers}},
		// By count, not by age: one run with --now in the future must not wipe today's spending.
		{`DELETE FROM model_usage WHERE day NOT IN (SELECT day FROM model_usage ORDER BY day DESC LIMIT $1)`, []any{maxUsageDays}},
	} {
		if _, err := l.db.ExecContext(ctx, step.query, step.args...); err != nil {
			return fmt.Errorf("prune the model's answers: %w", err)
		}
	}
	return nil
}

func (l *Ledger) eachAnswerRow(ctx context.Context, query string, scan func(*sql.Rows) error) error {
	rows, err := l.db.QueryContext(ctx, query)
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			err = scan(rows)
		}
		err = errors.Join(err, rows.Err())
	}
	if err != nil {
		return fmt.Errorf("read the model's answers: %w", err)
	}
	return nil
}

func usageDay(now time.Time) int64 { return now.Truncate(24 * time.Hour).UnixMilli() }
