package ledger

import (
	"context"

	"github.com/snagwatch/snagwatch/agent/internal/state/scrub"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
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
	if err := l.DB.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 `+task+`)`).Scan(&due); err != nil || !due {
		return err
	}
	if err := l.DB.Scrub(ctx, l.Redactor, redactedColumns); err != nil {
		return err
	}
	return sqldb.Apply(ctx, l.DB, "note that the ledger is redacted", []sqldb.Statement{sqldb.Stmt(`DELETE ` + task)})
}
