package store

import (
	"context"
	"database/sql"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const membershipNote = "membership"

// Membership is a state folder's place in a fleet. It is zero for one that was never given a fleet.
type Membership struct {
	// Folder is random, and tells this folder from another that uses the same host name.
	Folder string `json:"folder"`
	// Name is the host name that it last used. Claim is the same, but for a short-lived host, where it includes Folder.
	Name  string `json:"name"`
	Claim string `json:"claim"`
	// Fleet is the id of the fleet that it last reported to, Address where that was, and Key its Claim then.
	// They are empty until it has joined, and after it has left.
	Fleet   string      `json:"fleet"`
	Address redact.Text `json:"address"`
	Key     string      `json:"key"`
	// Joined says that this fleet has had all of its findings and mutes, and BroughtWork its answers and proposals.
	Joined      bool `json:"joined"`
	BroughtWork bool `json:"brought_work"`
}

// Alone returns what is left of a membership with no fleet.
func (m Membership) Alone() Membership {
	return Membership{Folder: m.Folder, Name: m.Name, Claim: m.Claim}
}

// Membership returns the folder's.
func (s *Store) Membership(ctx context.Context) (m Membership, err error) {
	err = s.note(ctx, membershipNote, &m)
	return m, wrap("read this host's place in the fleet", err)
}

// PeekMembership returns that of the store at path, which it neither creates nor migrates.
func PeekMembership(ctx context.Context, path string, r *redact.Redactor) (m Membership, err error) {
	err = sqlite.Peek(path, func(db *sql.DB) (err error) {
		m, err = (&Store{db: db, redactor: r}).Membership(ctx)
		return err
	})
	return m, err
}

// UpdateMembership changes it in one transaction, and returns the result.
func (s *Store) UpdateMembership(ctx context.Context, change func(*Membership)) (m Membership, err error) {
	err = s.write(ctx, "save this host's place in the fleet", func(w *writer) {
		w.note(membershipNote, &m)
		change(&m)
		w.putNote(membershipNote, m)
	})
	return m, err
}
