package fold

import "github.com/snagwatch/snagwatch/diagnostics/finding"

// Tally is a batch's occurrences. The zero Tally is empty and ready to use.
type Tally struct {
	entries []finding.Occurrence
	index   map[entryKey]int
}

type entryKey struct{ id, key string }

// Add counts f.Count more occurrences of a finding.
func (t *Tally) Add(f finding.Finding) { t.entry(f.ID, "").Merge(f) }

// Put records one named event, or replaces what was recorded under that key in this batch or an earlier one.
func (t *Tally) Put(key string, f finding.Finding) { t.entry(f.ID, key).Finding = f }

// Retract takes back what Put recorded, in this batch or an earlier one.
func (t *Tally) Retract(id, key string) { t.entry(id, key).Finding = finding.Finding{ID: id} }

// Len returns the number of entries, so that a caller can end a batch before it grows large.
func (t *Tally) Len() int { return len(t.entries) }

// Take returns the occurrences and empties the tally.
func (t *Tally) Take() []finding.Occurrence {
	entries := t.entries
	*t = Tally{}
	return entries
}

func (t *Tally) entry(id, key string) *finding.Occurrence {
	i, ok := t.index[entryKey{id, key}]
	if !ok {
		if t.index == nil {
			t.index = map[entryKey]int{}
		}
		i = len(t.entries)
		t.index[entryKey{id, key}] = i
		t.entries = append(t.entries, finding.Occurrence{Key: key})
	}
	return &t.entries[i]
}
