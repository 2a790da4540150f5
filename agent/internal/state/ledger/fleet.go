package ledger

import (
	"context"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Identity is a host's place in a fleet.
type Identity struct {
	// Host is the key of the host that looks. Its own sources keep the ids that they have on it.
	Host string
	// Name is what other hosts are told while it holds a lease.
	Name string
	// Term is how long a lease outlasts its holder.
	Term time.Duration
	// Visiting is set for all but a cycle and an upgrade. A visitor never migrates, as that locks every older host out.
	Visiting bool
}

// OpenShared opens a fleet's ledger. Its errors are those of [postgres.Open].
func OpenShared(ctx context.Context, server postgres.Server, identity Identity, r *redact.Redactor) (*Ledger, error) {
	db, err := postgres.Open(ctx, server, postgres.Schema{Migrations: migrations, Access: access, KeepVersion: identity.Visiting})
	if err != nil {
		return nil, err
	}
	return &Ledger{db: db.DB, server: db, identity: identity, redactor: r}, nil
}

// Server is nil unless the ledger is a fleet's.
func (l *Ledger) Server() *postgres.DB { return l.server }
