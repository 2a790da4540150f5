package scan

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/changes"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/hook"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// maxFollowed bounds the transcripts that are followed from the start, and leaves the watcher room for their locks.
	maxFollowed = 300
	// walSuffix ends the name of a database's write-ahead log, which changes in its place.
	walSuffix = "-wal"
	// lookAgainAfter is how many looks after the last change to a database or a lock it is looked at once more. A commit
	// shows only after its last write, and the readers of locks keep their listings for 2 seconds.
	lookAgainAfter = 3
	// An approval that only a hook has told of ends when its command starts, which writes no file. Looking for that takes
	// a list of all processes, so it is done each time the wait has grown by 1/recheckShare, within these bounds.
	recheckShare           = 20
	minRecheck, maxRecheck = 2 * time.Second, 30 * time.Second
)

// triggers is the part of a [Live] that knows what to look at.
type triggers struct {
	watcher *changes.Watcher
	// roots match the transcripts in the agents' places. lockFolders holds the agent of each folder of locks.
	roots       []*tail.Root
	lockFolders map[string]string
	// followed holds the transcripts whose files are polled. besideLocks holds, by folder, those whose locks lie there.
	followed    map[string]bool
	besideLocks map[string][]string
	// writers holds, by the key of a tree's own transcript, the process that was last found for it.
	writers map[string]writer
	// held spares reading the locks of a tree that is not woken.
	held transcripts.Held

	// changed holds the files to read, and woken the sessions to judge even if their files are unchanged.
	changed map[string]bool
	woken   map[source.Name]bool
	// again counts down the looks until a path is taken as changed once more.
	again map[string]int
}

// writer is a tree's process, as it was when it was judged. busy says that the tree has open work.
type writer struct {
	transcript.Writer
	judged time.Time
	busy   bool
}

// mayHaveChanged reports whether the process may have done what no file shows.
func (w writer) mayHaveChanged(now time.Time) bool {
	if !w.busy || w.Life != probe.Alive {
		return false
	}
	recheck := min(max(now.Sub(w.Wait.Since)/recheckShare, minRecheck), maxRecheck)
	if w.Wait.Kind == finding.Approval && !w.HasStatus && now.Sub(w.judged) >= recheck {
		return true
	}
	return w.PID == 0 || !probe.Running(w.PID) // without a pid, only its lock can tell
}

// activity is what a transcript's saved state says of how likely it is to change.
type activity struct {
	key  string
	last time.Time
	open bool
}

func activityOf(src *source.Source, t *detect.Transcript) activity {
	open := slices.ContainsFunc(t.Threads, func(thread *detect.Thread) bool { return thread.Open })
	return activity{src.Key(), cmp.Or(t.Clock, t.Touched), open}
}

func (l *Live) startTriggers(since time.Time, polling func(error)) {
	policy := &source.NewConfig(l.settings).Policy
	patterns := transcriptGlobs(l.settings.Home, l.settings.Getenv)
	excluded := func(path string) bool { return policy.Exclude.HasPath(path) && !policy.Owns(path) }
	l.triggers = triggers{
		watcher: changes.New(changes.Options{Prune: excluded, Poll: l.settings.Poll, Polling: polling}),
		roots:   tail.Roots(patterns), lockFolders: map[string]string{},
		changed: map[string]bool{}, woken: map[source.Name]bool{}, again: map[string]int{},
	}
	l.watcher.Add(append(patterns, hook.Folder(l.settings.Hooks).Globs()...), since)
}

// Close stops gathering changes.
func (l *Live) Close() { l.watcher.Close() }

// Folders returns how many folders are watched.
func (l *Live) Folders() int { return l.watcher.Folders() }

// resetTriggers follows the transcripts that are not dormant, the latest first, and wakes those with open work or a lock.
func (l *Live) resetTriggers(recent []activity) {
	l.writers, l.followed, l.besideLocks = map[string]writer{}, map[string]bool{}, map[string][]string{}
	l.held = transcripts.Held{}
	l.watcher.Forget()
	for agent, folder := range l.known.cache.LockFolders {
		l.followLocks(agent, folder)
	}
	slices.SortFunc(recent, func(a, b activity) int { return b.last.Compare(a.last) })
	for _, a := range recent[:min(len(recent), maxFollowed)] {
		if src := l.known.sources[a.key]; l.covers(src.Path()) && !detect.Dormant(a.last, l.settings.Now, nil) {
			l.follow(src)
			if a.open {
				l.Wake(a.key)
			}
		}
	}
	l.wakeLocked(slices.Collect(maps.Keys(l.lockFolders)))
}

// follow has a transcript's file and its locks watched.
func (l *Live) follow(src *source.Source) {
	if l.followed[src.Key()] {
		return
	}
	l.followed[src.Key()] = true
	path, dir := src.Path(), filepath.Dir(src.Path())
	if !l.watcher.Matches(path) { // it is among the user's own paths
		l.watcher.Add([]string{filepath.Join(tail.EscapeGlob(dir), "*")}, time.Now())
	}
	l.watcher.Keep(path)
	if src.Summary.Row != "" {
		l.watcher.Keep(path + walSuffix)
	}
	switch format := agents.Named(src.Summary.Format); {
	case format == nil:
	case format.Locks.Beside:
		l.besideLocks[dir] = append(l.besideLocks[dir], src.Key())
	case format.Locks.Folder != nil:
		l.followLocks(format.Agent, format.Locks.Folder(path))
	}
}

func (l *Live) followLocks(agent, folder string) {
	if folder != "" && l.lockFolders[folder] == "" {
		l.lockFolders[folder] = agent
		l.watcher.Add([]string{filepath.Join(tail.EscapeGlob(folder), "*")}, time.Now())
	}
}

// trackWriters remembers the processes that a judgement of some sources has found.
func (l *Live) trackWriters(sources []*source.Source, found map[string]transcript.Writer, sessions []finding.Session) {
	for _, src := range sources {
		delete(l.writers, src.Key())
	}
	for _, s := range sessions {
		w, isRoot := found[s.Source]
		if src := l.known.sources[s.Source]; src.Covered && !s.State.Over() {
			l.follow(src)
		}
		if !isRoot || w.Path == "" {
			continue
		}
		busy := !s.State.Over() && (s.State != finding.Idle || s.Wait.Blocks())
		l.writers[s.Source] = writer{w, l.known.Config.Now, busy || l.writers[s.Source].busy}
		if w.Life == probe.Alive && !w.Hooked {
			l.watcher.Keep(w.Path)
		}
	}
}

// Wake has the next look read and judge the transcripts with these keys, whether they have changed or not.
func (l *Live) Wake(keys ...string) {
	for _, key := range keys {
		src := l.known.sources[key]
		if src == nil {
			continue
		}
		l.changed[src.Path()] = true
		if src.Names != "" {
			l.woken[src.Names.First()] = true
		}
	}
}

// gather notes what the next look is to take in.
func (l *Live) gather(now time.Time) {
	locks := map[string]bool{}
	for path := range l.again {
		l.again[path]--
		if l.again[path] == 0 {
			delete(l.again, path)
			l.notice(path, locks)
		}
	}
	for _, path := range l.watcher.Changed() {
		if l.notice(path, locks) {
			l.again[path] = lookAgainAfter
		}
	}
	unknown := maps.Clone(locks)
	for key, w := range l.writers {
		delete(unknown, w.Path)
		if locks[w.Path] || w.mayHaveChanged(now) {
			l.Wake(key)
		}
	}
	var folders []string
	for _, path := range slices.Sorted(maps.Keys(unknown)) {
		folders = append(folders, filepath.Dir(path))
	}
	l.wakeLocked(slices.Compact(folders))
}

// notice sorts a changed path, and adds it to locks if it may be one. It reports whether the path needs a second look.
func (l *Live) notice(path string, locks map[string]bool) (again bool) {
	config, dir := l.known.Config, filepath.Dir(path)
	if file := strings.TrimSuffix(path, walSuffix); l.isTranscript(file) {
		l.changed[file] = true
		return config.DatabaseFormat(file) != nil
	}
	if id, ok := hook.Folder(config.Hooks).SessionAt(path); ok {
		l.woken[source.NameOf(id)] = true
		return false
	}
	if l.lockFolders[dir] != "" {
		locks[path] = true
		return true
	}
	l.Wake(l.besideLocks[dir]...)
	return false
}

// isTranscript reports whether a file is one that agents write as they work. A compressed one is not.
func (l *Live) isTranscript(path string) bool {
	if src := l.known.sources[path]; src != nil && src.IsSaved() {
		return src.Names != "" || l.known.Config.DatabaseFormat(path) != nil
	}
	inPlace := slices.ContainsFunc(l.roots, func(r *tail.Root) bool { return r.Matches(path) })
	return (inPlace || agents.At(path) != nil && l.covers(path)) && !tail.IsCompressed(path) && !l.logs.Has(path)
}

// wakeLocked wakes the sessions that have a lock in one of some folders.
func (l *Live) wakeLocked(folders []string) {
	for _, folder := range folders {
		for _, id := range transcripts.Locked(l.lockFolders[folder], folder) {
			l.woken[source.NameOf(id)] = true
		}
	}
}

// due returns the sources of the files that this look reads, and the keys of those that it judges in any case.
func (l *Live) due() (files []*source.Source, woken []string, err error) {
	s := l.known
	if len(l.woken) > 0 {
		if _, err := s.cache.InvalidateNamed(slices.Collect(maps.Keys(l.woken))); err != nil {
			return nil, nil, err
		}
		for key, src := range s.sources {
			if !src.Names.AnyIn(l.woken) {
				continue
			}
			woken = append(woken, key)
			delete(l.held, key)
			if !src.Settled || !l.isUnchanged(src) {
				files = append(files, src)
			}
		}
		clear(l.woken)
	}
	var unknown []string
	limit := len(files) + maxLook
	for path := range l.changed {
		if len(files)+len(unknown) >= limit {
			break
		}
		delete(l.changed, path)
		switch src := s.sources[path]; {
		case src == nil || !src.IsSaved():
			unknown = append(unknown, path)
		case !l.isUnchanged(src):
			files = append(files, src)
		}
	}
	added, err := l.discover(unknown)
	return append(files, added...), woken, err
}

// isUnchanged spares loading and opening a transcript that has been read to its end.
func (l *Live) isUnchanged(src *source.Source) bool {
	info, err := os.Stat(src.Key())
	return err == nil && !src.Summary.Gone && src.Cursor.Unchanged(tail.Source{Info: info}, tail.Options{Now: l.known.Config.Now})
}

// discover pairs files that are new or dormant with their sources, as a cycle would. It leaves links to the cycle.
func (l *Live) discover(paths []string) (sources []*source.Source, err error) {
	if len(paths) == 0 {
		return nil, nil
	}
	s := l.known
	found := tail.Found{Sources: tail.Find(paths, s.Config.Policy.Ignores).Sources}
	found.Sources = slices.DeleteFunc(found.Sources, func(file tail.Source) bool { return file.Link != "" })
	for i := range found.Sources {
		found.Sources[i].Named = false
	}
	if err := s.take(found, false); err != nil {
		return nil, err
	}
	s.passedOver = nil
	for _, file := range found.Sources {
		if src := s.sources[file.Path]; src != nil {
			sources = append(sources, src)
		}
	}
	return sources, nil
}
