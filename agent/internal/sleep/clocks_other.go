//go:build !linux && !darwin && !windows

package sleep

import (
	"errors"
	"time"
)

func sinceBoot() (up, awake time.Duration, err error) { return 0, 0, errors.ErrUnsupported }
