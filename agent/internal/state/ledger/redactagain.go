package ledger

import (
	"context"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/scrub"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
)

// redactedColumns hold text from watched sources, or about it.
var redactedColumns = []scrub.Column{
	{Table: "sightings", Name: "body"},
	{Table: "sessions", Name: "body"},
	{Table: "findings", Name: "resolution"},
	{Table: "mutes", Name: "body"},
	{Table: "answers", Name: "analysis"},
	{Table: "answer_cache", Name: "answer"},
	{Table: "model_exchanges", Name: "exchanges"},
	{Table: "model_setbacks", Name: "reason"},
	{Table: "outboxes", Name: "body"},
	{Table: "proposals", Name: "body"},
	{Table: "audit", Name: "body"},
	{Table: "fix_status", Name: "body"},
}

// RedactAgain passes the stored text through the redactor if a migration has asked for that, and leaves no old copy in the
// database's files. After a failure it is still due. In a fleet only a worker may call it.
func (l *Ledger) RedactAgain(ctx context.Context) error {
	const task = `FROM upgrade_tasks WHERE name = 'redact-again'`
	var due bool
	if err := l.db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 `+task+`)`).Scan(&due); err != nil || !due {
		return err
	}
	db := scrub.Database{Querier: l.db, RowID: "rowid", Write: l.write}
	if l.server != nil {
		ctx, db.RowID = postgres.Patient(ctx), "ctid"
	}
	if err := db.Columns(ctx, l.redactor, redactedColumns); err != nil {
		return err
	}
	if err := l.compact(ctx); err != nil {
		return fmt.Errorf("clear the ledger's files of old text: %w", err)
	}
	return l.apply(ctx, "note that the ledger is redacted", []statement{{query: `DELETE ` + task}})
}

func (l *Ledger) compact(ctx context.Context) error {
	if l.server == nil {
		return sqlite.Compact(ctx, l.db)
	}
	var tables []string
	for _, c := range redactedColumns {
		tables = append(tables, c.Table)
	}
	return l.server.Compact(ctx, tables)
}
