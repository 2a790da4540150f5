package finding

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxListed is how many words [List] names.
const maxListed = 5

// Word is a value's text with the name of its slot. A zero Text stands for too many values to keep.
type Word struct {
	Slot redact.Text `json:"slot"`
	Text redact.Text `json:"text"`
}

// Names returns the values that say which things failed and that the title does not show, the latest of each slot first.
func (f Finding) Names() (words []Word) {
	for _, slot := range f.Slots {
		if slot.Name == SourceSlot || slot.Name == LevelSlot {
			continue
		}
		for _, v := range slot.Latest() {
			repeated := slices.ContainsFunc(words, func(w Word) bool { return w.Text == v.Text })
			if !repeated && (len(slot.Values) > 1 || !f.titleShows(v.Text)) {
				words = append(words, Word{slot.Name, v.Text})
			}
		}
	}
	return words
}

func (f Finding) titleShows(text redact.Text) bool {
	lacks := func(piece string) bool { return !strings.Contains(f.Title.String(), piece) }
	return !slices.ContainsFunc(strings.Split(text.String(), "<*>"), lacks)
}

// List writes words for a person to read. It adds the slot's name to a value that would say nothing alone.
func List(words []Word) redact.Text {
	var parts []redact.Text
	for _, w := range words[:min(len(words), maxListed)] {
		switch {
		case w.Text.IsZero():
			parts = append(parts, redact.Sprintf("over %d values for %q", MaxValues, w.Slot))
		case w.Slot == SourceSlot, w.Slot == LevelSlot, w.Slot == ProgramSlot, strings.Trim(w.Text.String(), "0123456789") == "":
			parts = append(parts, redact.Sprintf("%s %s", w.Slot, w.Text))
		default:
			parts = append(parts, w.Text)
		}
	}
	if more := len(words) - maxListed; more > 0 {
		parts = append(parts, redact.Sprintf("and %d more", more))
	}
	return redact.Join(parts, ", ")
}
