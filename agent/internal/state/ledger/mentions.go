package ledger

import "context"

// Mentioning returns the findings that have a source total whose JSON holds word, in any case. The word must be lower-case
// ASCII letters and digits, which JSON never escapes. An id may come more than once.
func (l *Ledger) Mentioning(ctx context.Context, word string) ([]string, error) {
	return l.ids(ctx, `SELECT finding FROM sightings WHERE lower(body) LIKE $1`, "%"+word+"%")
}
