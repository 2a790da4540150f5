package shared

import (
	"context"
	"errors"

	"github.com/snagwatch/snagwatch/agent/internal/fleet/postgres"
	"github.com/snagwatch/snagwatch/agent/internal/state/ledger"
)

// Exam is how a fleet would receive a host.
type Exam struct {
	postgres.Exam
	// Worker and Decider are as in a [postgres.DB].
	Worker, Decider bool
	// Taken is why the host may not report under its name, or nil. It is looked at only if the tables are up to date.
	Taken error
	// Displaces says that it would take the name from another state folder.
	Displaces bool
}

// Examine says how a fleet would receive the member, and changes nothing. Its errors are those of [postgres.Open].
func Examine(ctx context.Context, server postgres.Server, member func(fleetID string) Member) (exam Exam, err error) {
	db, found, err := postgres.Examine(ctx, server, postgres.Schema{Migrations: ledger.Migrations(), Access: access})
	if err != nil {
		return exam, err
	}
	exam = Exam{Exam: found, Worker: db.Worker, Decider: db.Decider}
	if found.Version == found.Wanted {
		var holder hostRow
		m := member(db.ID)
		holder, err = hostOf(ctx, db.DB, m.Host)
		exam.Taken = holder.refuses(m, db.Now())
		exam.Displaces = holder.folder != "" && holder.folder != m.Folder
		if err == nil && exam.Taken == nil {
			exam.Taken = nameIsFree(ctx, db.DB, db, m.Host)
		}
	}
	return exam, errors.Join(err, db.Close())
}
