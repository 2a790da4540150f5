package transcript

import (
	"bytes"
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Repair is what differs between agents when a mended copy of a session is made under a new id.
type Repair struct {
	// Harmless lists the sorts of damage with which the agent resumes as much as it would from a mended copy.
	Harmless []Damage
	// Path, if set, returns where a transcript's copy goes. By default the new id takes the old one's place in the path.
	Path func(path, id, newID string) string
	// Folders, if set, returns the other folders that belong to a session. Each has the id in its name.
	Folders func(path, id string) []string
	// LeftOut and Naming hold globs for the files in such a folder that are not copied, such as locks, and for those
	// that give the session's id.
	LeftOut, Naming []string
	// Cures holds, for each refusal that a copy can cure, what replaces a refused block. It holds nil where Survey's
	// mender does that work.
	Cures map[Refusal]Replacer
	// Survey, if set, reads one transcript's records, and returns what mends the faults that only this agent has.
	Survey func(records iter.Seq[jsonview.Value], refused Refusal) (Mender, error)
}

// Replacer is shown each object in a record, with the key under which it or its list stands. It reports whether that is
// a block of the refused sort, and returns the JSON to put in its place. With none, the block is taken out of its list.
type Replacer func(key string, block jsonview.Value) (replacement string, refused bool)

// Mender notes the changes that a record needs. It keeps no state from one record to the next.
type Mender func(record jsonview.Value, edit *Mending)

// Repairs reports whether a mended copy can be made of the transcript at path.
func (f *Format) Repairs(path string) bool {
	return f.Repair != nil && strings.Contains(filepath.Base(path), ".jsonl")
}

// Mends reports whether a copy without some damage would resume better.
func (r *Repair) Mends(damage Damage) bool { return !slices.Contains(r.Harmless, damage) }

// CanCure reports whether a copy can do without what the provider refuses.
func (r *Repair) CanCure(refused Refusal) bool {
	_, found := r.Cures[refused]
	return found || refused == HalfCharacter
}

// The keys that a repair adds to the records of a copy. Agents pass over keys that they do not know.
const (
	// CopiedFrom is on every record, and names the session that first wrote it.
	CopiedFrom = "snagwatchCopiedFrom"
	// RepairOf is on the last, and names the session that the copy replaces.
	RepairOf = "snagwatchRepairOf"
)

// LeftOutText stands in for an image or a document. It needs no escaping in JSON.
const LeftOutText = "[An image or document was left out here, because the provider refused it.]"

// Refusal is what a provider's error blames in a session's history.
type Refusal uint8

// The sorts of refusal. The zero Refusal is any other.
const (
	// Media is an image or a document.
	Media Refusal = iota + 1
	// Reasoning is a model's thinking whose signature or encryption does not verify.
	Reasoning
	// HalfCharacter is one half of a surrogate pair, as cutting a text leaves it.
	HalfCharacter
	// Unanswered is a call with no result.
	Unanswered
)

var refusals = []struct {
	sort  Refusal
	words *lazy.Regexp
}{
	{HalfCharacter, lazy.MustCompile(`(?i)surrogate`)},
	{Unanswered, lazy.MustCompile(`(?i)tool_use.*(?:without|not followed by).*tool_result|tool_calls.*followed by tool messages|no tool output found`)},
	{Reasoning, lazy.MustCompile(`(?i)signature.*thinking|thinking.*(?:signature|cannot be modified)|encrypted.content`)},
	{Media, lazy.MustCompile(`(?i)(?:\b|_)(?:images?|pdf|document\.source|media.type|inline.data)(?:\b|_)|request.too.large`)},
}

// RefusalOf tells from a provider's error what it refuses.
func RefusalOf(message string) Refusal {
	for _, refusal := range refusals {
		if refusal.words.MatchString(message) {
			return refusal.sort
		}
	}
	return 0
}

// Mending gathers the changes to one record. All other bytes of the record stay as they are.
type Mending struct {
	// Relinked says that the record was given another parent.
	Relinked bool
	// Results holds the records to add after it, each the result of a call that had none.
	Results []string

	splices []splice
}

type splice struct {
	from, to int
	text     string
}

// Replace puts JSON in the place of one of the record's values. With none, it takes the value out of its list.
func (e *Mending) Replace(value jsonview.Value, json string) {
	e.splices = append(e.splices, splice{value.Offset(), value.Offset() + len(value.Peek()), json})
}

// Apply returns the record's text with the changes made.
func (e *Mending) Apply(record jsonview.Value) string {
	text := record.Peek()
	if len(e.splices) == 0 {
		return text
	}
	slices.SortFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	edited, done := make([]byte, 0, len(text)), 0
	for _, s := range e.splices {
		from, to := s.from-record.Offset(), s.to-record.Offset()
		edited = append(append(edited, text[done:max(from, done)]...), s.text...)
		done = to
		if s.text != "" {
			continue
		}
		// One comma goes with the element: that after it, or at the list's end that before it.
		if rest, found := strings.CutPrefix(strings.TrimSpace(text[to:]), ","); found {
			done = len(text) - len(rest)
		} else {
			edited = bytes.TrimRight(edited, ", \t")
		}
	}
	return string(append(edited, text[done:]...))
}
