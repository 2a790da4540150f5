package cli

import (
	"context"
	"errors"
	"os"

	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
)

// withReader opens the state for the length of one piece of work.
func (p *program) withReader(ctx context.Context, work func(*query.Reader) error) error {
	if err := p.loadRedactor(); err != nil {
		return err
	}
	dir, err := p.stateFolder()
	if err != nil {
		return err
	}
	d, err := query.Open(ctx, dir, p.redactor)
	if err != nil {
		return err
	}
	p.mentionDamage(dir)
	if err = p.connect(ctx, d); err == nil {
		err = work(d)
	}
	err = errors.Join(err, d.Close())
	if sqlite.FromDatabase(err) { // and not from printing
		return state.Explain(dir, err)
	}
	return err
}

func (p *program) connect(ctx context.Context, d *query.Reader) error {
	if p.connectWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, p.connectWait)
		defer cancel()
	}
	return d.Connect(ctx, p.fleet, os.Getenv)
}
