package sqlite

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"

	"modernc.org/sqlite"
)

// memory connects to one database in memory. It holds a connection of its own, because the pool drops one that was
// interrupted, and the database goes with its last connection.
type memory struct {
	address string
	keeper  driver.Conn
}

func inMemory() (*sql.DB, error) {
	m := &memory{address: "file:/" + rand.Text() + "?vfs=memdb&" + settings}
	var err error
	m.keeper, err = m.Driver().Open(m.address)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(m), nil
}

func (m *memory) Connect(context.Context) (driver.Conn, error) { return m.Driver().Open(m.address) }

func (m *memory) Driver() driver.Driver { return &sqlite.Driver{} }

func (m *memory) Close() error { return m.keeper.Close() }
