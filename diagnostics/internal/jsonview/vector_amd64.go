package jsonview

import "golang.org/x/sys/cpu"

// hasVectors is a variable so that tests can take both paths.
var hasVectors = cpu.X86.HasAVX2

// skipVectors passes the plain bytes of a string from i on, and its escapes \n, \r, \t and \". It stops at anything else,
// or within vectorBytes of the end, never inside an escape, and reports whether it met a backslash.
//
// Source code has an escape every 20 bytes, and a mispredicted branch for each was a tenth of a first scan.
//
//go:noescape
func skipVectors(text string, i int) (next int, escaped bool)

// decodeVectors decodes the content of a valid string from s[i] to out[n]. Out must be as long as s, and n at most i. It
// stops at a \u escape, or within decodeMargin of the end.
//
//go:noescape
func decodeVectors(out []byte, s string, i, n int) (nextI, nextN int)
