package finding

import (
	"cmp"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// MaxValues is how many different values a slot keeps. One more shows that it holds ids or people, not causes.
	MaxValues = 16
	// maxSlots bounds a finding's slots. The first ones stay.
	maxSlots = 16
	// maxValueBytes bounds the text of a value.
	maxValueBytes = 160
)

// Slot is one thing that varies between a finding's occurrences, such as the unit, host or route in its message.
type Slot struct {
	// Name is "source", "level", "program", "message", a field's key, or the word before the value.
	Name redact.Text `json:"name"`
	// Many is true once it has had more than MaxValues values. It then keeps none.
	Many bool `json:"many"`
	// Values is in the order in which they were first read.
	Values []Value `json:"values"`
}

// Latest returns the values, the last one seen first.
func (s Slot) Latest() []Value {
	values := slices.Clone(s.Values)
	slices.Reverse(values)
	slices.SortStableFunc(values, func(a, b Value) int { return b.LastSeen.Compare(a.LastSeen) })
	return values
}

// Value is one value of a slot, with "<*>" for any id in it.
type Value struct {
	Text      redact.Text `json:"text"`
	Count     int64       `json:"count"`
	FirstSeen time.Time   `json:"first_seen"`
	LastSeen  time.Time   `json:"last_seen"`
	// Was is the id of the finding that stood for this value alone, before its template widened. The key is absent
	// if there was none.
	Was string `json:"was,omitempty"`
}

// The slots that are no part of a message's text.
var (
	SourceSlot  = redact.Const("source")
	LevelSlot   = redact.Const("level")
	ProgramSlot = redact.Const("program")
	MessageSlot = redact.Const("message")
)

func (f *Finding) valueOf(text redact.Text) Value {
	return Value{Text: text, Count: f.Count, FirstSeen: f.FirstSeen, LastSeen: f.LastSeen}
}

// AddValue counts a value in the slot of this name, and reports whether the slot lacked it. A value with no text stands
// for too many to keep. It changes Slots in place, so no copy of the finding may be in use.
func (f *Finding) AddValue(name redact.Text, v Value) (added bool) {
	kept, added := f.value(name, v.Text)
	if kept != nil {
		kept.add(v.Count, v.FirstSeen, v.LastSeen, added)
		kept.Was = cmp.Or(kept.Was, v.Was)
	}
	return added
}

// CountValue is [Finding.AddValue] for occurrences at one instant.
func (f *Finding) CountValue(name, text redact.Text, count int64, at time.Time) (added bool) {
	kept, added := f.value(name, text)
	if kept != nil {
		kept.add(count, at, at, added)
	}
	return added
}

// value finds a slot's value, or adds it with no count. It returns nil if the slot does not keep it.
func (f *Finding) value(name, text redact.Text) (v *Value, added bool) {
	slot := f.slot(name)
	if slot == nil || slot.Many {
		return nil, false
	}
	text = text.Clip(maxValueBytes)
	for i := range slot.Values {
		if slot.Values[i].Text == text {
			return &slot.Values[i], false
		}
	}
	if text.IsZero() || len(slot.Values) == MaxValues {
		slot.Many, slot.Values = true, []Value{}
		return nil, false
	}
	slot.Values = append(slot.Values, Value{Text: text})
	return &slot.Values[len(slot.Values)-1], true
}

// AddWords adds values that all of the finding's occurrences have, as [Finding.AddValue] does.
func (f *Finding) AddWords(words ...Word) {
	for _, word := range words {
		f.AddValue(word.Slot, f.valueOf(word.Text))
	}
}

// slot returns nil if the finding has no slot of this name, and no room for one.
func (f *Finding) slot(name redact.Text) *Slot {
	for i := range f.Slots {
		if f.Slots[i].Name == name {
			return &f.Slots[i]
		}
	}
	if len(f.Slots) >= maxSlots && name != SourceSlot && name != LevelSlot {
		return nil
	}
	f.Slots = append(f.Slots, Slot{Name: name})
	return &f.Slots[len(f.Slots)-1]
}

// add counts occurrences from first to last. fresh says that the value has had none.
func (v *Value) add(count int64, first, last time.Time, fresh bool) {
	v.Count += count
	if fresh || first.Before(v.FirstSeen) {
		v.FirstSeen = first
	}
	if fresh || last.After(v.LastSeen) {
		v.LastSeen = last
	}
}

// CloneSlots gives the finding slots that it shares with no copy of it.
func (f *Finding) CloneSlots() {
	f.Slots = slices.Clone(f.Slots)
	for i := range f.Slots {
		f.Slots[i].Values = slices.Clone(f.Slots[i].Values)
	}
}

func (f *Finding) mergeSlots(more []Slot) {
	if len(more) == 0 {
		return
	}
	f.CloneSlots()
	for _, slot := range more {
		if slot.Many {
			f.AddValue(slot.Name, Value{})
		}
		for _, v := range slot.Values {
			f.AddValue(slot.Name, v)
		}
	}
}
