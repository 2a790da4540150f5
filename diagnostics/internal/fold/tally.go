package fold

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// Tally is a batch's occurrences. The zero Tally is empty and ready to use.
type Tally struct {
	entries []finding.Occurrence
	index   map[entryKey]int
	renames []finding.Rename
}

type entryKey struct{ id, key string }

// Add counts f.Count more occurrences of a finding.
func (t *Tally) Add(f finding.Finding) { t.entry(f.ID, "").Merge(f) }

// AddBare counts one more occurrence, with these values but no evidence, of a finding that has been added at least
// twice in this batch.
func (t *Tally) AddBare(id string, at time.Time, words []finding.Word) {
	f := t.entry(id, "")
	f.CountAt(at, 1)
	for _, word := range words {
		f.CountValue(word.Slot, word.Text, 1, at)
	}
}

// Put records one named event, or replaces what was recorded under that key in this batch or an earlier one.
func (t *Tally) Put(key string, f finding.Finding) { t.entry(f.ID, key).Finding = f }

// Retract takes back what Put recorded, in this batch or an earlier one.
func (t *Tally) Retract(id, key string) { t.entry(id, key).Finding = finding.Finding{ID: id} }

// Rename moves what has been recorded of a finding, in this batch and in earlier ones, to another.
func (t *Tally) Rename(rename finding.Rename) {
	t.renames = append(t.renames, rename)
	for i := range t.entries {
		if moved := t.entries[i]; moved.ID == rename.From {
			delete(t.index, entryKey{moved.ID, moved.Key})
			t.entries[i] = finding.Occurrence{}
			t.entry(rename.To, moved.Key).Merge(rename.Apply(moved.Finding))
		}
	}
}

// Each calls change with every finding that has an occurrence so far.
func (t *Tally) Each(change func(*finding.Finding)) {
	for i := range t.entries {
		if f := &t.entries[i].Finding; f.Count > 0 {
			change(f)
		}
	}
}

// Regroup is Rename for a crash that earlier batches may have recorded under another id. This batch's entries stay.
func (t *Tally) Regroup(rename finding.Rename) { t.renames = append(t.renames, rename) }

// Len returns the number of entries, so that a caller can end a batch before it grows large.
func (t *Tally) Len() int { return len(t.entries) + len(t.renames) }

// Take returns the occurrences and forgets them.
func (t *Tally) Take() []finding.Occurrence {
	entries := slices.DeleteFunc(t.entries, func(o finding.Occurrence) bool { return o.ID == "" })
	t.entries, t.index = nil, nil
	return entries
}

// TakeRenames returns the renames and forgets them. They come before the occurrences.
func (t *Tally) TakeRenames() []finding.Rename {
	renames := t.renames
	t.renames = nil
	return renames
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
