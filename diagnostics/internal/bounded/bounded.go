// Package bounded keeps the lists of a saved summary from growing.
package bounded

import "slices"

// Append appends to a list that keeps its newest limit entries.
func Append[T any](list []T, entry T, limit int) []T {
	if len(list) >= limit {
		list = slices.Delete(list, 0, len(list)-limit+1)
	}
	return append(list, entry)
}
