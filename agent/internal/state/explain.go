package state

import (
	"errors"
	"fmt"

	"github.com/snagwatch/snagwatch/agent/internal/state/sqlite"
)

// explained is an error that already says what to do.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// Explain adds the cause and the way out to an error from work on the folder, if it is damage, a full disk or a lack
// of access.
func Explain(dir string, err error) error {
	var advice string
	switch _, done := errors.AsType[explained](err); {
	case err == nil || done:
		return err
	case sqlite.Damaged(err):
		advice = "the state in %s is damaged: restore a backup, or run `snagwatch state repair`, as the next scan would, " +
			"to set the file aside and keep what can be read"
	case sqlite.NoRoom(err):
		advice = "the disk that holds %s is full or failing: make room, and the next cycle goes on from what was last saved"
	case sqlite.Denied(err):
		advice = "check that this user may write to %s and the files in it, or name another folder with --state"
	default:
		return err
	}
	return explained{fmt.Errorf("%w; "+advice, err, dir)}
}

// Passing reports whether the folder's trouble is of a sort that a cycle repairs, or outwaits.
func Passing(err error) bool { return sqlite.Damaged(err) || sqlite.NoRoom(err) }
