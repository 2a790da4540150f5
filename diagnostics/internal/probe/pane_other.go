//go:build !unix

package probe

// InTerminalOf cannot be known here.
func (Instance) InTerminalOf(int) bool { return false }
