package claude

import (
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

var repair = transcript.Repair{
	Harmless: []transcript.Damage{transcript.Joined},
	Folders: func(path, id string) []string {
		project := filepath.Dir(path)
		data := filepath.Dir(filepath.Dir(project))
		return []string{filepath.Join(project, id), filepath.Join(data, "file-history", id), filepath.Join(data, "tasks", id)}
	},
	LeftOut: []string{".lock"},
	Cures: map[transcript.Refusal]transcript.Replacer{
		transcript.Media: func(_ string, block jsonview.Value) (string, bool) {
			kind := block.Get("type").PeekStr()
			return `{"type":"text","text":"` + transcript.LeftOutText + `"}`, (kind == "image" || kind == "document") && block.Get("source").IsObject()
		},
		transcript.Reasoning: func(key string, block jsonview.Value) (string, bool) {
			kind := block.Get("type").PeekStr()
			return "", key == "content" && (kind == "thinking" || kind == "redacted_thinking")
		},
	},
	Survey: relink,
}

const (
	// maxLinks bounds the records whose parents are held in memory, at about 40 bytes each, and maxGaps the parents that
	// are missing at one time.
	maxLinks, maxGaps = 2_000_000, 10_000
	// maxCandidates is how many of the records before a gap may be tried as its parent.
	maxCandidates = 8
)

// links is the tree of one transcript's records.
type links struct {
	parents map[digest]digest
	// gaps holds the parents that no record has turned out to be.
	gaps map[digest]*missingParent
	// recent holds the ids of the last records that can be parents.
	recent []string
}

// missingParent has the number of the first record that named it, and the ids of those before that one.
type missingParent struct {
	id     digest
	number int
	before []string
}

// relink points each record whose parent is missing at the record before it. Hooks' progress is passed over, since it
// hangs on side branches, and so is any record that would close a loop. Sub-agents in their parent's file stay as they are.
func relink(records iter.Seq[jsonview.Value], _ transcript.Refusal) (transcript.Mender, error) {
	l := links{parents: map[digest]digest{}, gaps: map[digest]*missingParent{}}
	var sidechain bool
	for line := range records {
		var rec record
		line.ForEach(rec.take)
		if len(l.parents) == 0 {
			sidechain = rec.sidechain // as all of a sub-agent's own file is
		}
		if rec.uuid == "" || rec.bookkeeping {
			continue
		}
		l.add(&rec, rec.sidechain == sidechain)
		if len(l.parents) > maxLinks || len(l.gaps) > maxGaps {
			return nil, fmt.Errorf("it has over %d messages, or over %d missing parents", maxLinks, maxGaps)
		}
	}
	bridges := l.bridges()
	return func(line jsonview.Value, edit *transcript.Mending) {
		parent := line.Get("parentUuid")
		if id, found := bridges[digestOf(parent.PeekStr())]; found {
			edit.Replace(parent, strconv.Quote(id))
			edit.Relinked = true
		}
	}, nil
}

func (l *links) add(rec *record, own bool) {
	id, parent := digestOf(rec.uuid), digestOf(rec.parent)
	l.parents[id] = parent
	delete(l.gaps, id)
	if !own {
		return
	}
	if _, known := l.parents[parent]; !known && !masked(rec.parent) && l.gaps[parent] == nil {
		l.gaps[parent] = &missingParent{parent, len(l.parents), slices.Clone(l.recent)}
	}
	if rec.kind != "progress" && !masked(rec.uuid) && transcript.SafeID(rec.uuid) == rec.uuid {
		l.recent = bounded.Append(l.recent, transcript.SafeID(rec.uuid), maxCandidates)
	}
}

// bridges returns, for each missing parent, the id of the record that takes its place.
func (l *links) bridges() map[digest]string {
	bridges := map[digest]string{}
	for _, gap := range slices.SortedFunc(maps.Values(l.gaps), func(a, b *missingParent) int { return a.number - b.number }) {
		for _, candidate := range slices.Backward(gap.before) {
			if !l.descends(digestOf(candidate), gap.id) {
				bridges[gap.id], l.parents[gap.id] = candidate, digestOf(candidate)
				break
			}
		}
	}
	return bridges
}

// descends reports whether the way up from a record leads to another, or goes round for ever.
func (l *links) descends(id, from digest) bool {
	for range len(l.parents) + 1 {
		parent, known := l.parents[id]
		if !known {
			return id == from
		}
		id = parent
	}
	return true
}
