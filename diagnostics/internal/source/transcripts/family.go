package transcripts

import (
	"maps"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Families groups the transcripts among some sources so that no tree of sessions spans two groups. It keeps their order.
func Families(sources []*source.Source) [][]*source.Source {
	sets := disjointSets{}
	for _, src := range sources {
		for name := range src.Names.All {
			sets.union(name, src.Names.First())
		}
	}
	var families [][]*source.Source
	position := map[source.Name]int{}
	for _, src := range sources {
		if src.Names == "" {
			continue
		}
		root := sets.find(src.Names.First())
		if _, ok := position[root]; !ok {
			position[root] = len(families)
			families = append(families, nil)
		}
		families[position[root]] = append(families[position[root]], src)
	}
	return families
}

// disjointSets is a union-find structure. It maps a name to its parent, and has no entry for a root.
type disjointSets map[source.Name]source.Name

func (d disjointSets) find(name source.Name) source.Name {
	root := name
	for parent, ok := d[root]; ok; parent, ok = d[root] {
		root = parent
	}
	for name != root {
		parent := d[name]
		d[name] = root
		name = parent
	}
	return root
}

func (d disjointSets) union(a, b source.Name) {
	a, b = d.find(a), d.find(b)
	if a != b {
		d[a] = b
	}
}

// Family is the trees of sessions in transcripts that are related to one another and to no others.
type Family struct {
	trees []tree
	// sources and files tell where each session lies.
	sources map[*session.Summary]*source.Source
	files   map[*session.Summary]*detect.Transcript
}

// tree is a session with its sub-agents, and the process that holds it.
type tree struct {
	format *transcript.Format
	root   *session.Tree
	writer transcript.Writer
	// released is as in a [detect.Case].
	released bool
}

// NewFamily builds the trees of one of [Families]. None of its sources may be evicted.
func NewFamily(sources []*source.Source) *Family {
	f := &Family{sources: map[*session.Summary]*source.Source{}, files: map[*session.Summary]*detect.Transcript{}}
	byAgent := map[string][]*session.Summary{}
	for _, src := range sources {
		if src.Summary.Gone {
			continue
		}
		t := Of(src)
		for _, thread := range t.Threads {
			byAgent[src.Summary.Format] = append(byAgent[src.Summary.Format], &thread.Summary)
			f.sources[&thread.Summary] = src
			f.files[&thread.Summary] = t
		}
	}
	for _, format := range agents.All {
		for _, root := range session.Forest(byAgent[format.Agent]) {
			f.trees = append(f.trees, tree{format: format, root: root})
		}
	}
	return f
}

// otherParts returns a root session's other files, oldest first. Copies count once. A session may go on in a new file,
// as a Codex thread does when it is reverted. The part that moved last then stands for the session.
func (f *Family) otherParts(t tree) []*session.Summary {
	if t.format.Part == nil || len(f.sources) == 1 {
		return nil
	}
	own := t.format.Part(f.sources[t.root.Summary].Key())
	byPart := map[string]*session.Summary{}
	for summary, src := range f.sources {
		if summary.ID != t.root.ID || src.Summary.Format != t.format.Agent {
			continue
		}
		part := t.format.Part(src.Key())
		if copied := byPart[part]; part != own && (copied == nil || summary.LastActive.After(copied.LastActive)) {
			byPart[part] = summary
		}
	}
	return slices.SortedFunc(maps.Values(byPart), func(a, b *session.Summary) int { return a.LastActive.Compare(b.LastActive) })
}
