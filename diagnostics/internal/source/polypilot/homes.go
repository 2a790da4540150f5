package polypilot

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Homes holds PolyPilot's files by the folder that they lie in.
type Homes map[string]*Home

// NewHomes gathers PolyPilot's files from the sources, but for those that are gone.
func NewHomes(sources source.Set, config *source.Config) Homes {
	homes := Homes{}
	var keys []string
	for key, src := range sources {
		if Of(src) != (Content{}) && !src.Summary.Gone {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		folder := filepath.Dir(key)
		if homes[folder] == nil {
			homes[folder] = &Home{}
		}
		home := homes[folder]
		switch c := Of(sources[key]); {
		case c.Log != nil:
			home.Log, home.LogSource = c.Log, key
		case c.Roster != nil:
			home.Roster, home.RosterSource = rosterBeside(key, sources, config), key
		case c.History != nil:
			home.History, home.HistorySource = c.History, key
		case c.Server != nil:
			home.Server, home.ServerSource = c.Server, key
		}
	}
	return homes
}

// Name implements [transcripts.App].
func (h Homes) Name(sessionID string) (name redact.Text) {
	for _, home := range h {
		name = cmp.Or(home.Name(sessionID), name)
	}
	return name
}

// TurnClosed implements [transcripts.App].
func (h Homes) TurnClosed(sessionID string) (latest time.Time) {
	for _, home := range h {
		latest = fold.Later(latest, home.TurnClosed(sessionID))
	}
	return latest
}

// Sleeps returns the given sleeps of the machine and those that PolyPilot has logged, in the order of their start.
func (h Homes) Sleeps(known []fold.Span) []fold.Span {
	sleeps := slices.Clone(known)
	for _, home := range h {
		for _, sleep := range home.Sleeps() {
			sleeps = append(sleeps, fold.Span(sleep))
		}
	}
	slices.SortFunc(sleeps, func(a, b fold.Span) int { return a.From.Compare(b.From) })
	return sleeps
}

// Sessions returns the sessions that PolyPilot's files speak of. Those files bear on their verdict, so their
// transcripts must be neither cached nor evicted.
func Sessions(sources source.Set) map[source.Name]bool {
	names := map[source.Name]bool{}
	for _, src := range sources {
		c := Of(src)
		if c.Log != nil {
			for id := range c.Log.Subjects.Folders {
				names[source.NameOf(id)] = true
			}
		}
		for _, listed := range c.Roster.entries() {
			names[source.NameOf(listed.ID)] = true
		}
	}
	return names
}

// Transcripts returns, by id, what [Home.Judge] needs to know of the sessions of the home in a folder. A session with
// no transcript has an empty one if its folder is there, since only that shows that nothing is being saved.
func (h Homes) Transcripts(folder string, sources []*source.Source, policy *source.Policy) map[string]Transcript {
	found := map[string]Transcript{}
	for _, src := range sources {
		t := transcripts.Of(src)
		if t == nil || src.Summary.Gone || src.Summary.Format != copilot.Format.Agent {
			continue
		}
		main := t.Main()
		var lastPrompt time.Time
		if len(main.Prompts) > 0 {
			lastPrompt = main.Prompts[len(main.Prompts)-1]
		}
		found[main.ID] = Transcript{
			Source: src.Key(), Label: main.Title, Last: main.Last,
			LastEvent: main.LastEvent, LastPrompt: lastPrompt, LastReply: main.LastReply, Prompts: main.Prompts,
		}
	}
	for _, listed := range h[folder].Roster.entries() {
		if _, ok := found[listed.ID]; ok || listed.Excluded {
			continue
		}
		path := copilot.Path(filepath.Join(filepath.Dir(folder), copilot.Format.Folder), listed.ID)
		if tail.IsAbsent(path) && tail.Exists(filepath.Dir(path)) && !policy.Ignores(path) {
			found[listed.ID] = Transcript{}
		}
	}
	return found
}
