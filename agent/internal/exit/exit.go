// Package exit says why a command fails, and with which exit code.
package exit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/state"
)

// The errors that have exit codes of their own.
var (
	ErrUsage      = errors.New("wrong usage")
	ErrIncomplete = errors.New("the report is incomplete")
	ErrFailOn     = errors.New("--fail-on was met")
)

// Code returns the exit code of a command that ended with err.
func Code(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrFailOn):
		return 4
	case errors.Is(err, ErrIncomplete):
		return 3
	case errors.Is(err, ErrUsage), errors.Is(err, config.ErrInvalid), errors.Is(err, query.ErrNoHost), errors.Is(err, state.ErrInFleet):
		return 2
	}
	return 1
}

// Usagef returns an [ErrUsage] with a message.
func Usagef(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrUsage, fmt.Errorf(format, args...))
}

// Usage makes an error an [ErrUsage]. It returns nil for nil.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return Usagef("%w", err)
}

// UsageIf makes an error an [ErrUsage] if it is one of the user's mistakes, and else returns it as it is.
func UsageIf(err error, mistakes ...error) error {
	if slices.ContainsFunc(mistakes, func(mistake error) bool { return errors.Is(err, mistake) }) {
		return Usage(err)
	}
	return err
}

// Unreadable returns the [ErrIncomplete] for a number of sources that could not be read.
func Unreadable(sources int) error {
	return fmt.Errorf("%w: %d of its sources could not be read", ErrIncomplete, sources)
}
