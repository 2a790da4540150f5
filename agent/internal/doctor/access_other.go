//go:build !unix

package doctor

// mayRead cannot tell without opening the file. Doctor does.
func mayRead(string) bool { return true }
