//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

func runBubblewrap(context.Context, Command, *capture) (int, error) {
	return 0, errors.New("it needs Linux")
}

var runBuiltin = runBubblewrap
