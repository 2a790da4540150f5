package lines

import (
	"path/filepath"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Unloaded is the logs that are saved, but not among a cycle's sources. It must be safe for concurrent use.
type Unloaded interface {
	Heads(yield func(key string, heads tail.Heads) bool)
	// Load returns nil if there is no such log.
	Load(key string) *source.Source
}

// Neighbours holds the logs as they were when the cycle began, so that one which was moved keeps its cursor.
type Neighbours struct {
	known    *tail.Known
	loaded   map[string]neighbour
	unloaded Unloaded
}

type neighbour struct {
	cursor tail.Cursor
	// target is where its path last led, if that has a link in it.
	target  redact.Text
	covered bool
}

func neighbourOf(src *source.Source) neighbour {
	n := neighbour{cursor: src.Cursor, covered: src.Covered}
	if targets := src.Summary.Targets; len(targets) > 0 {
		n.target = targets[len(targets)-1]
	}
	return n
}

// NewNeighbours notes the cursors of the logs among the sources.
func NewNeighbours(sources source.Set, unloaded Unloaded) Neighbours {
	n := Neighbours{loaded: map[string]neighbour{}, unloaded: unloaded}
	for key, src := range sources {
		if logfile.Is(src) || polypilot.Of(src).Log != nil {
			n.loaded[key] = neighbourOf(src)
		}
	}
	n.known = tail.NewKnown(n.heads, func(key string) tail.Cursor { return n.at(key).cursor })
	return n
}

func (n Neighbours) heads(yield func(string, tail.Heads) bool) {
	for key, log := range n.loaded {
		if !yield(key, log.cursor.Heads()) {
			return
		}
	}
	n.unloaded.Heads(yield)
}

// at returns the log with this key, or the zero neighbour.
func (n Neighbours) at(key string) neighbour {
	if log, ok := n.loaded[key]; ok {
		return log
	}
	if src := n.unloaded.Load(key); src != nil {
		return neighbourOf(src)
	}
	return neighbour{}
}

// mayTakeCursor reports whether the source may take over another's cursor. A report leaves out the findings of a log
// that the cycle does not cover, so such a log or its link's target must at least be of the same folder, and a gate reads
// its lines again. The folders are compared in their redacted form, which is how targets are stored.
func (n Neighbours) mayTakeCursor(p *source.Pass, other string) bool {
	log := n.at(other)
	beside := func(path redact.Text) bool {
		return !path.IsZero() && filepath.Dir(path.String()) == filepath.Dir(p.Reading.Path.String())
	}
	return log.covered || !p.Config.Gate && (beside(p.Config.Redactor.Text(other)) || beside(log.target))
}
