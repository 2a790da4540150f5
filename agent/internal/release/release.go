// Package release names the build.
package release

import (
	"cmp"
	"runtime/debug"
)

// tag is set by the linker in a release build.
var tag string

// Version is the release, or what the Go toolchain stamped: a tag, or else the commit's date and hash.
func Version() string {
	var stamped string
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = info.Main.Version
	}
	return cmp.Or(tag, stamped, "(devel)")
}
