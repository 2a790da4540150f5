package sqlite

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqldb"
)

func TestWriteKeepsAllOrNothing(t *testing.T) {
	db, err := Open(t.Context(), "", fstest.MapFS{"migrations/1.sql": {Data: []byte(`CREATE TABLE kept (name TEXT)`)}})
	require.NoError(t, err)
	defer db.Close()
	write := func(name string, end func(cancel func()) error) error {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		return Write(ctx, db, func(tx sqldb.Executor) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO kept VALUES ($1)`, name)
			require.NoError(t, err)
			return end(cancel)
		})
	}

	failure := errors.New("no")
	require.ErrorIs(t, write("failed", func(func()) error { return failure }), failure)
	require.ErrorIs(t, write("cancelled", func(cancel func()) error { cancel(); return nil }), context.Canceled)
	require.Panics(t, func() { _ = write("panicked", func(func()) error { panic("bug") }) })
	require.NoError(t, write("whole", func(func()) error { return nil }))

	names, err := sqldb.Column(t.Context(), db, `SELECT name FROM kept`)
	require.NoError(t, err)
	assert.Equal(t, []string{"whole"}, names)
}
