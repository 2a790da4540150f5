package finding

import "github.com/snagwatch/snagwatch/diagnostics/redact"

// Occurrence is what new lines of one source add to a finding.
//
// With no Key its Count is added to the finding's. With a Key it is one named event that later lines may still
// change: it replaces the occurrence with the same finding id and Key, and counts once however many sources hold a
// copy of it. A Count of 0 takes it back.
type Occurrence struct {
	Finding
	Key string
}

// Condition is a finding that is true now, such as a stalled session. It ends in the first cycle that has read all of
// its Basis and no longer finds it.
type Condition struct {
	Finding
	// Basis names the sources that it was judged from. The first is the one that it is counted under.
	Basis []string
}

// Rename says that a log's template has widened, so the finding From is from now on a part of the finding To.
type Rename struct {
	From, To string
	// Title is To's.
	Title redact.Text
	// Words holds, by slot, the words of From's template that are values in To's.
	Words []Word
	// Regrouped is set if instead the rules for grouping crashes have changed, and is the trace of To. The rename then
	// holds only if From is stored under that very id, with no trace or with one that has the same root.
	Regrouped *Trace
}

// Apply returns some of From's occurrences as To's.
func (r Rename) Apply(f Finding) Finding {
	f.CloneSlots()
	for _, word := range r.Words {
		v := f.valueOf(word.Text)
		v.Was = r.From
		if f.Count > 0 {
			f.AddValue(word.Slot, v)
		}
	}
	f.ID, f.Title = r.To, r.Title
	return f
}
