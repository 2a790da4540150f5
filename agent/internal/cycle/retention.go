package cycle

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/ledger"
	"github.com/snagwatch/snagwatch/diagnostics"
)

func (c Cycle) terms() ledger.Terms {
	return ledger.Terms{
		QuietPeriod: cmp.Or(c.QuietPeriod, ledger.DefaultTerms.QuietPeriod),
		Retention:   cmp.Or(c.Retention, ledger.DefaultTerms.Retention),
	}
}

// expire deletes the findings that have outlived the retention. It comes before any reading, so that after a crash
// between the two databases it is finished before anything is counted again.
func (c Cycle) expire(ctx context.Context, now time.Time) error {
	cutoff := now.Add(-c.terms().Retention)
	ids, err := c.State.Ledger.Expired(ctx, cutoff)
	if err != nil {
		return err
	}
	if ids, err = c.State.Store.Expire(ctx, ids); err != nil {
		return err
	}
	return c.State.Ledger.Expire(ctx, ids, cutoff)
}

// inUse returns the test of whether a source is covered and still there. A source need not be a file: a session in a
// database is there while the verdict lists it, and a command while it is covered.
func inUse(verdict diagnostics.Verdict) func(string) bool {
	hasSession := map[string]bool{}
	for _, session := range verdict.Sessions {
		hasSession[session.Source] = true
	}
	return func(source string) bool {
		if !verdict.Covered[source] {
			return false
		}
		if hasSession[source] || !verdict.Settled[source] || !filepath.IsAbs(source) {
			return true
		}
		_, err := os.Lstat(source)
		return !errors.Is(err, fs.ErrNotExist)
	}
}
