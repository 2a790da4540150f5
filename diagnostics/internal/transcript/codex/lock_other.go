//go:build !linux && !darwin

package codex

import (
	"io/fs"

	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
)

// holder cannot tell: here the only test of a lock is to take it.
func holder(string, fs.FileInfo) (life probe.Life, pid int) { return probe.Unknown, 0 }
