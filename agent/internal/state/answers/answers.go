// Package answers keeps, in a ledger's database, what a model was asked and what it said, its failures, and the daily
// budgets for calling it. In a fleet only a worker may write them.
package answers

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Store is the model's records in one ledger.
type Store struct{ ledger *ledger.Ledger }

// In returns the store in a ledger.
func In(l *ledger.Ledger) Store { return Store{l} }

const (
	// MaxCachedAnswers and cachedAnswerLife bound the cache of answers. The oldest go first.
	MaxCachedAnswers = 1000
	cachedAnswerLife = 30 * 24 * time.Hour
)

// WholeModel stands in for a finding's id in a [Failure] of the server itself.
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

// Failure is a run of failed tries to explain a finding.
type Failure struct {
	// Revision and Settings say what was tried. A failure has no bearing on anything else.
	Revision int
	Settings string
	Failures int
	// NotBefore is the earliest time for the next try. It is kept to the millisecond.
	NotBefore time.Time
	Reason    redact.Text
}

// Analyses returns the newest checked answer of each finding that has one, by finding id.
func (s Store) Analyses(ctx context.Context) (map[string]*report.Analysis, error) {
	analyses := map[string]*report.Analysis{}
	return analyses, sqldb.Read(ctx, s.ledger.DB, "read the model's answers", `SELECT finding_id, analysis FROM answers`, nil, func(rows *sql.Rows) error {
		var id, stored string
		if err := rows.Scan(&id, &stored); err != nil {
			return err
		}
		analyses[id] = new(report.Analysis)
		return s.ledger.Redactor.Unmarshal([]byte(stored), analyses[id])
	})
}

// Standings returns what each finding's answer is about, by finding id.
func (s Store) Standings(ctx context.Context) (map[string]Standing, error) {
	standings := map[string]Standing{}
	return standings, sqldb.Read(ctx, s.ledger.DB, "read the model's answers", `SELECT finding_id, revision, severity, asked_at FROM answers`, nil, func(rows *sql.Rows) error {
		var (
			id      string
			v       Standing
			askedAt int64
		)
		err := rows.Scan(&id, &v.Revision, &v.Severity, &askedAt)
		v.AskedAt = time.UnixMilli(askedAt).UTC()
		standings[id] = v
		return err
	})
}

// Save makes an analysis its finding's, and ends the finding's failure. If that has meanwhile become a part of
// another, the analysis is the other's, unless it has one.
func (s Store) Save(ctx context.Context, answer Answer) error {
	stored, err := json.Marshal(answer.Analysis)
	if err != nil {
		return fmt.Errorf("save the answer for finding %s: %w", answer.Finding, err)
	}
	return sqldb.ApplyBeside(ctx, s.ledger.DB, "save the answer for finding "+answer.Finding, sqldb.Stmt(`
		INSERT INTO answers (finding_id, revision, severity, asked_at, analysis) VALUES (`+ledger.PresentID+`, $2, $3, $4, $5)
		ON CONFLICT (finding_id) DO UPDATE SET revision = $2, severity = $3, asked_at = $4, analysis = $5 WHERE answers.finding_id = $1`,
		answer.Finding, answer.Revision, answer.Severity, answer.AskedAt.UnixMilli(), string(stored)), clearFailure(answer.Finding))
}

// Renew lets a finding's answer stand for another revision.
func (s Store) Renew(ctx context.Context, id string, revision int) error {
	// Setting the analysis keeps out a reporter, which may set the revision alone.
	return sqldb.ApplyBeside(ctx, s.ledger.DB, "renew the answer for finding "+id,
		sqldb.Stmt(`UPDATE answers SET revision = $2, analysis = analysis WHERE finding_id = $1`, id, revision))
}

// Cached decodes what is cached under a prompt's hash into answer, and reports whether there is anything.
func (s Store) Cached(ctx context.Context, prompt string, answer any) (bool, error) {
	var stored string
	err := s.ledger.DB.QueryRowContext(ctx, `SELECT answer FROM answer_cache WHERE prompt = $1`, prompt).Scan(&stored)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	if err == nil {
		err = s.ledger.Redactor.Unmarshal([]byte(stored), answer)
	}
	if err != nil {
		return false, fmt.Errorf("read a cached answer: %w", err)
	}
	return true, nil
}

// Cache keeps a checked answer, as JSON, under its prompt's hash.
func (s Store) Cache(ctx context.Context, now time.Time, prompt string, answer any) error {
	stored, err := json.Marshal(answer)
	if err != nil {
		return fmt.Errorf("cache an answer: %w", err)
	}
	return sqldb.ApplyBeside(ctx, s.ledger.DB, "cache an answer", sqldb.Stmt(
		`INSERT INTO answer_cache (prompt, answer, used_at) VALUES ($1, $2, $3) ON CONFLICT (prompt) DO UPDATE SET answer = $2, used_at = $3`,
		prompt, string(stored), now.UnixMilli()))
}

// Failures returns the failures by finding id, or [WholeModel].
func (s Store) Failures(ctx context.Context) (map[string]Failure, error) {
	failures := map[string]Failure{}
	const query = `SELECT finding_id, revision, settings, failures, not_before, reason FROM model_setbacks`
	return failures, sqldb.Read(ctx, s.ledger.DB, "read the model's answers", query, nil, func(rows *sql.Rows) error {
		var (
			id, reason string
			notBefore  int64
			v          Failure
		)
		err := rows.Scan(&id, &v.Revision, &v.Settings, &v.Failures, &notBefore, &reason)
		v.NotBefore, v.Reason = time.UnixMilli(notBefore).UTC(), s.ledger.Redactor.Text(reason)
		failures[id] = v
		return err
	})
}

// SaveFailure replaces the failure of a finding, or of [WholeModel].
func (s Store) SaveFailure(ctx context.Context, id string, v Failure) error {
	return sqldb.ApplyBeside(ctx, s.ledger.DB, "save a failure of the model", sqldb.Stmt(`
		INSERT INTO model_setbacks (finding_id, revision, settings, failures, not_before, reason) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (finding_id) DO UPDATE SET revision = $2, settings = $3, failures = $4, not_before = $5, reason = $6`,
		id, v.Revision, v.Settings, v.Failures, v.NotBefore.UnixMilli(), v.Reason.String()))
}

// ClearFailure ends the failure of a finding, or of [WholeModel], if there is one.
func (s Store) ClearFailure(ctx context.Context, id string) error {
	return sqldb.ApplyBeside(ctx, s.ledger.DB, "clear a failure of the model", clearFailure(id))
}

func clearFailure(id string) sqldb.Statement {
	return sqldb.Stmt(`DELETE FROM model_setbacks WHERE finding_id = $1`, id)
}

// Prune bounds the cache and the days of usage, and drops what is kept for findings that no longer exist.
func (s Store) Prune(ctx context.Context, now time.Time) error {
	return sqldb.Apply(ctx, s.ledger.DB, "prune the model's answers", []sqldb.Statement{
		sqldb.Stmt(`DELETE FROM answers WHERE finding_id NOT IN (SELECT id FROM findings)`),
		sqldb.Stmt(`DELETE FROM model_exchanges WHERE finding_id NOT IN (SELECT id FROM findings) AND finding_id NOT IN (SELECT alias FROM aliases)`),
		sqldb.Stmt(`DELETE FROM model_reviewed WHERE id NOT IN (SELECT id FROM model_reviewed ORDER BY reviewed_at DESC, id LIMIT $1)`, MaxReviewed),
		sqldb.Stmt(`DELETE FROM model_review_usage WHERE day NOT IN (SELECT day FROM model_review_usage ORDER BY day DESC LIMIT $1)`, MaxUsageDays),
		sqldb.Stmt(`DELETE FROM model_setbacks WHERE finding_id <> $1 AND finding_id NOT IN (SELECT id FROM findings)`, WholeModel),
		sqldb.Stmt(`DELETE FROM answer_cache WHERE used_at < $1`, now.Add(-cachedAnswerLife).UnixMilli()),
		sqldb.Stmt(`DELETE FROM answer_cache WHERE prompt NOT IN (SELECT prompt FROM answer_cache ORDER BY used_at DESC, prompt LIMIT $1)`, MaxCachedAnswers),
		// By count, not by age: one run with --now in the future must not wipe today's spending.
		sqldb.Stmt(`DELETE FROM model_usage WHERE day NOT IN (SELECT day FROM model_usage ORDER BY day DESC LIMIT $1)`, MaxUsageDays),
	})
}
