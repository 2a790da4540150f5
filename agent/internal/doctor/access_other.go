//go:build !unix

package doctor

// mayRead cannot tell without opening the file.
func mayRead(string) bool { return true }
