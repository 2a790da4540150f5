//go:build !linux

package notify

import "time"

// lastInput is unknown here, so only tmux can tell that a person is typing.
func lastInput(int) time.Time { return time.Time{} }
