package claude

import (
	"cmp"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// recentLinks is how many records are known exactly. Nearly every parent is one of the last few.
	recentLinks = 32
	// minLost is the least loss worth telling: a prompt, a call, its result and the answer. In public transcripts a
	// missing parent cost either one message at most, or dozens.
	minLost = 4
	// maxBackstep is well over the 174 seconds by which time has been seen to go back between new messages.
	maxBackstep = 5 * time.Minute
)

// chain follows the parents of the main thread, as a resume would from its newest message. A missing parent matters
// only once the conversation goes on below it, and no longer when the parent turns up, the conversation returns to
// the whole part, or a compaction starts afresh.
type chain struct {
	Recent []link `json:"recent,omitempty"`
	Seen   filter `json:"seen,omitzero"`
	// Messages counts those since the last root. Rooted says that there was one, so the start is not missing.
	Messages int  `json:"messages,omitempty"`
	Rooted   bool `json:"rooted,omitempty"`
	// Excused is for how many more records a missing parent is put down to a damaged line.
	Excused int `json:"excused,omitempty"`
	Told    gap `json:"told,omitzero"`
	// Newest is the latest time of a message. Replaying says that the last record was one written before.
	Newest    time.Time `json:"newest,omitzero"`
	Replaying bool      `json:"replaying,omitempty"`
}

// link is a record, with the nearest gap above it if there is one.
type link struct {
	ID  digest `json:"id"`
	Gap *gap   `json:"gap,omitzero"`
}

func newLink(id digest, above gap) link {
	if above == (gap{}) {
		return link{ID: id}
	}
	return link{id, new(above)}
}

type gap struct {
	Parent string `json:"parent"`
	Lost   int    `json:"lost"`
}

func (c *chain) find(id digest) *link {
	for i := range slices.Backward(c.Recent) {
		if c.Recent[i].ID == id {
			return &c.Recent[i]
		}
	}
	return nil
}

// repeats reports whether the record is already in the file, as when a resume writes history out again. The filter
// may err, so its word counts only for a record that is also too old to be new.
func (c *chain) repeats(rec *record) bool {
	id := rec.id
	old := !rec.at.IsZero() && !rec.at.After(c.Newest) && (c.Replaying || !within(rec.at, c.Newest, maxBackstep))
	c.Replaying = !masked(rec.uuid) && (c.find(id) != nil || old && c.Seen.has(id))
	return c.Replaying
}

func (c *chain) add(rec *record, part role, say func(transcript.Event)) {
	above := c.gapAbove(rec)
	for i, l := range c.Recent {
		if l.Gap != nil && l.Gap.Parent == rec.uuid { // written after its child
			c.Recent[i] = newLink(l.ID, above)
		}
	}
	c.Recent = bounded.Append(c.Recent, newLink(rec.id, above), recentLinks)
	c.Seen.add(rec.id)
	c.Excused = max(c.Excused-1, 0)
	if part != aside {
		c.Messages++
		if rec.at.After(c.Newest) {
			c.Newest = rec.at
		}
	}
	// A result is often written before its parent, and hooks write side branches that lead nowhere.
	live := part != aside && part != result || rec.subtype == "compact_boundary" || rec.uuid == c.Told.Parent
	if live && above != c.Told {
		if c.Told.Lost > 0 {
			say(transcript.Event{Type: transcript.ChainBroken, ID: c.Told.Parent})
		}
		if c.Told = above; above.Lost > 0 {
			say(transcript.Event{Type: transcript.ChainBroken, ID: above.Parent, Count: above.Lost})
		}
	}
}

func (c *chain) gapAbove(rec *record) gap {
	if rec.parent == "" || rec.subtype == "compact_boundary" {
		// A hook's record may have no parent and no child either; the count starts again only where history does.
		if rec.kind != "progress" {
			c.Messages = 0
			c.Seen.age()
		}
		c.Rooted = true
		return gap{}
	}
	parent := rec.parentID
	if known := c.find(parent); known != nil {
		return *cmp.Or(known.Gap, &gap{})
	}
	// Without the start of the file, a user's record may well point into it: that is a rewind.
	harmless := c.Messages < minLost || c.Excused > 0 || masked(rec.parent) || !c.Rooted && rec.kind == "user"
	if harmless || c.Seen.has(parent) {
		c.Seen.add(parent)
		return c.Told
	}
	return gap{transcript.SafeID(rec.parent), c.Messages}
}

const (
	// filterBytes and filterProbes make the filter err, in theory, for 1 id in 450 at 1,000 records and 1 in 14 at
	// 3,000. An error hides a gap; it never invents one.
	filterBytes  = 2048
	filterProbes = 4
	// filterFill is the number of records from which a compaction starts a new generation.
	filterFill = 1000
)

// filter is a Bloom filter of the records seen, in two generations so that a long session does not fill it.
type filter struct {
	Bits  []byte `json:"bits,omitempty"`
	Older []byte `json:"older,omitempty"`
	Count int    `json:"count,omitempty"`
}

func (f *filter) add(id digest) {
	if len(f.Bits) != filterBytes {
		f.Bits = make([]byte, filterBytes)
	}
	for _, bit := range probes(id) {
		f.Bits[bit/8] |= 1 << (bit % 8)
	}
	f.Count++
}

func (f *filter) has(id digest) bool {
	wanted := probes(id)
	holds := func(bits []byte) bool {
		return len(bits) == filterBytes && !slices.ContainsFunc(wanted[:], func(bit digest) bool { return bits[bit/8]&(1<<(bit%8)) == 0 })
	}
	return holds(f.Bits) || holds(f.Older)
}

func (f *filter) age() {
	if f.Count >= filterFill {
		*f = filter{Older: f.Bits}
	}
}

func probes(id digest) (bits [filterProbes]digest) {
	step := id>>16 | 1
	for i := range bits {
		bits[i], id = id%(filterBytes*8), id+step
	}
	return bits
}
