//go:build !amd64

package jsonview

var hasVectors = false

func skipVectors(_ string, i int) (next int, escaped bool) { return i, false }

func decodeVectors(_ []byte, _ string, i, n int) (nextI, nextN int) { return i, n }
