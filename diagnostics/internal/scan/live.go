package scan

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/cache"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/lines"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/stored"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
)

const (
	// One look reads at most maxLook changed files, for at most lookTime. The next goes on from there.
	maxLook  = 200
	lookTime = time.Second
	// maxPinned bounds the transcripts that stay decoded from one look to the next.
	maxPinned = 256
	// liveRowsFor is how long after its last prompt a session in a database is looked at between cycles.
	liveRowsFor = 24 * time.Hour
)

// Live follows the agents' sessions between cycles. Each [Live.Look] is a scan of only the transcripts that have changed
// (trigger.go) and of their trees.
//
// It keeps their state in memory, ahead of the archive. Storing it costs several times as much as reading a record, and
// most records only say that a working session works on. So a look says whether anything else has happened, and the
// caller chooses when to [Live.Take] the batches. If it never does, the archive's cursors still lead to the same bytes.
type Live struct {
	settings source.Settings
	triggers

	// known holds every source that is not dormant. It is nil until Load has run.
	known      *Scan
	covers     func(path string) bool
	homes      polypilot.Homes
	logs       *cache.Logs
	neighbours lines.Neighbours
	private    map[string]bool
	pinned     map[*source.Source]bool

	// batches holds, in order, what has been read and not taken. It is the only record of that.
	batches []source.Batch
	// unsaved holds the transcripts of which the archive is behind, and whether that matters at once.
	unsaved map[string]bool
	// outcomes holds, by transcript, a hash of what mattered in its family's last verdict.
	outcomes map[string]uint64
}

// Follow starts to gather the changes since an instant. Polling is called once if file events are not to be had.
func Follow(settings source.Settings, since time.Time, polling func(reason error)) *Live {
	settings.Progress = nil
	l := &Live{settings: settings}
	l.startTriggers(since, polling)
	return l
}

// Load forgets what it has read, and starts from the archive. Call it first, and again whenever anything else has
// changed the archive. The next look reads again what was not taken, and judges the sessions that have open work.
func (l *Live) Load(archive cache.Archive, now time.Time) error {
	l.Wake(slices.Collect(maps.Keys(l.unsaved))...)
	l.batches, l.unsaved, l.outcomes = nil, map[string]bool{}, map[string]uint64{}
	l.private, l.pinned = map[string]bool{}, map[*source.Source]bool{}
	l.settings.Now = now
	s := New(l.settings, archive, DefaultLimits)
	s.partial = true
	var recent []activity
	s.admitted = func(src *source.Source) {
		l.notePrivacy(s, src)
		if t := transcripts.Of(src); t != nil && !src.Summary.Gone {
			recent = append(recent, activityOf(src, t))
		}
	}
	if err := s.cache.Open(); err != nil {
		return err
	}
	s.admitted = nil
	if err := s.pinPolyPilotSessions(); err != nil {
		return err
	}
	s.spreadPrivacy()
	for _, src := range s.sources {
		l.notePrivacy(s, src)
	}
	s.cache.Report(map[string]bool{}, map[string]bool{}, l.private, map[string]bool{})
	l.known, l.covers = s, tail.Coverage(append(transcriptGlobs(l.settings.Home, l.settings.Getenv), l.settings.Paths...))
	l.homes, l.logs = polypilot.NewHomes(s.sources, s.Config), s.cache.Logs()
	l.neighbours = lines.NewNeighbours(s.sources, l.logs)
	l.resetTriggers(recent)
	return nil
}

// notePrivacy also counts a source that is excluded, since it stays in the archive until a cycle has run.
func (l *Live) notePrivacy(s *Scan, src *source.Source) {
	exclude := &s.Config.Policy.Exclude
	if s.isPrivate(src) || exclude.HasPath(src.Path()) || exclude.HasFolder(src.Project()) {
		l.private[src.Key()] = true
	}
}

// Private returns the sources that these settings keep on the machine, whatever the last cycle's settings were.
func (l *Live) Private() []string { return slices.Collect(maps.Keys(l.private)) }

// Covered returns the known sources that the settings' paths and home folder take in.
func (l *Live) Covered() map[string]bool {
	covered := map[string]bool{}
	for key, src := range l.known.sources {
		if l.covers(src.Path()) {
			covered[key] = true
		}
	}
	for key := range l.known.cache.Keys {
		if l.covers(key) {
			covered[key] = true
		}
	}
	return covered
}

// Look reads what has changed since the last look, and judges the trees that it belongs to. It fails only if the archive
// does.
func (l *Live) Look(ctx context.Context, now time.Time, sleeps func() []fold.Span) error {
	l.gather(now)
	if len(l.changed)+len(l.woken) == 0 {
		return nil
	}
	config := *l.known.Config // an abandoned task may still read the last one
	config.Now, config.Sleeps = now, sleeps()
	l.known.Config = &config
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()

	first := len(l.batches)
	files, woken, err := l.due()
	if err != nil {
		return err
	}
	l.read(ctx, files)
	for _, batch := range l.batches[first:] {
		woken = append(woken, batch.Source)
		l.unsaved[batch.Source] = l.unsaved[batch.Source] || !isRoutine(batch)
	}
	// A relative that no look has read yet may have moved on since the last cycle.
	sources, err := l.withRelatives(woken)
	if err != nil {
		return err
	}
	second := len(l.batches)
	l.read(ctx, slices.DeleteFunc(slices.Clone(sources), func(src *source.Source) bool {
		return src.Settled || slices.ContainsFunc(files, func(file *source.Source) bool { return file.Key() == src.Path() })
	}))
	for _, batch := range l.batches[second:] {
		l.unsaved[batch.Source] = true
	}
	for _, family := range transcripts.Families(l.current(sources)) {
		l.noteOutcome(family, l.judge(family))
	}
	return l.logs.Err()
}

// isRoutine reports whether a batch only moves a cursor and a summary on.
func isRoutine(b source.Batch) bool { return !b.Forget && len(b.Occurrences)+len(b.Renames) == 0 }

// current returns what now stands for some sources. A round replaces the source of a task that hangs.
func (l *Live) current(sources []*source.Source) []*source.Source {
	for i, src := range sources {
		sources[i] = l.known.sources[src.Key()]
	}
	return sources
}

// part returns a scan of some of the known sources.
func (l *Live) part(sources []*source.Source) *Scan {
	s := *l.known
	s.sources = make(source.Set, len(sources))
	for _, src := range sources {
		s.sources[src.Key()] = src
	}
	return &s
}

// read runs a round over the files of some sources.
func (l *Live) read(ctx context.Context, sources []*source.Source) {
	files := l.open(sources)
	if len(files) == 0 {
		return
	}
	s := l.part(slices.Concat(files, l.rowsOf(files)))
	r := &round{scan: s, neighbours: l.neighbours}
	_, _ = r.run(ctx, files, func(batches []source.Batch) error { // only this could fail it
		l.batches = append(l.batches, batches...)
		return nil
	})
	s.spreadPrivacy()
	for key, src := range s.sources {
		l.known.sources[key] = src
		l.notePrivacy(s, src)
		if t := transcripts.Of(src); t != nil {
			t.Crowded = 0 // it is among the skips now
			t.Busy = l.pinned[src]
		}
		if !src.Settled && src.Damage == nil && !src.Evicted {
			src.Damage = stored.Decode(src, s.Config.Redactor) // a read that failed may have run ahead of its last batch
			if ctx.Err() != nil {
				l.changed[src.Path()] = true
			}
		}
	}
}

// open finds the files of some sources, and returns the sources to read. A file that is missing stands as it was last
// read, since only a cycle can tell whether it was deleted, moved or compressed.
func (l *Live) open(sources []*source.Source) (files []*source.Source) {
	for _, src := range sources {
		file := l.known.sources[src.Path()]
		if file == nil || slices.Contains(files, file) || !l.covers(file.Key()) {
			continue
		}
		src.Covered, file.Covered = true, true
		info, err := tail.Stat(file.Key())
		if err != nil {
			src.Settled = src.IsSaved() && tail.IsAbsent(file.Key())
			continue
		}
		file.File, file.Settled = &tail.Source{Path: file.Key(), Info: info}, false
		l.known.found[file.Key()] = true
		l.pin(file)
		files = append(files, file)
	}
	return files
}

// rowsOf returns the known sessions of the databases among some sources.
func (l *Live) rowsOf(files []*source.Source) (rows []*source.Source) {
	for _, file := range files {
		if l.known.Config.DatabaseFormat(file.Key()) == nil {
			continue
		}
		for _, src := range l.known.sources {
			if src.Summary.Row != "" && src.Path() == file.Key() {
				src.Covered = true
				rows = append(rows, src)
			}
		}
	}
	return rows
}

// pin keeps a source in memory, as the archive may soon be behind it.
func (l *Live) pin(src *source.Source) {
	if !src.Pinned {
		src.Pinned, l.pinned[src] = true, true
	}
}

// withRelatives returns, in order, the sources with these keys and all that share a tree with one, dormant or not.
func (l *Live) withRelatives(keys []string) ([]*source.Source, error) {
	found, names := source.Set{}, map[source.Name]bool{}
	add := func(src *source.Source) {
		found[src.Key()] = src
		for name := range src.Names.All {
			names[name] = true
		}
	}
	for _, key := range keys {
		if src := l.known.sources[key]; src != nil {
			add(src)
		}
	}
	for before := 0; before != len(names); {
		before = len(names)
		if _, err := l.known.cache.InvalidateNamed(slices.Collect(maps.Keys(names))); err != nil {
			return nil, err
		}
		for _, src := range l.known.sources {
			if src.Names.AnyIn(names) {
				add(src)
			}
		}
	}
	return found.Sorted(), nil
}

// judge runs the rules that need no more than these sources.
func (l *Live) judge(sources []*source.Source) Verdict {
	j := l.part(sources).newJudgement(l.homes, len(sources))
	j.held = l.held
	for _, src := range sources {
		l.pin(src)
		j.mark(src)
		j.Judged = append(j.Judged, src.Key())
	}
	for _, family := range transcripts.Families(sources) {
		j.guard(family, func() { j.judgeFamily(family) })
	}
	j.Conditions = slices.DeleteFunc(j.Conditions, func(c finding.Condition) bool { return !j.Decides(c.Kind) })
	maps.Copy(l.private, j.Private)
	l.trackWriters(sources, j.writers, j.Sessions)
	return j.Verdict
}

// noteOutcome marks a family as urgent if its verdict differs from the last in more than the progress of its work.
func (l *Live) noteOutcome(family []*source.Source, verdict Verdict) {
	sum := xxhash.New()
	out := json.NewEncoder(sum)
	matters := []any{verdict.Settled}
	for _, c := range verdict.Conditions {
		matters = append(matters, c.ID, c.Severity)
	}
	for _, s := range verdict.Sessions {
		switch {
		case s.Parent != "":
		case s.State == finding.Working:
			matters = append(matters, s.ID)
		default:
			matters = append(matters, s)
		}
	}
	_ = out.Encode(matters) // storing the verdict reports a failure
	for _, src := range family {
		if l.outcomes[src.Key()] != sum.Sum64() {
			l.outcomes[src.Key()], l.unsaved[src.Key()] = sum.Sum64(), true
		}
	}
}

// Unsaved returns how many transcripts the archive is behind on, and whether any has news that should not wait: a
// finding, a condition that has begun or ended, or a session that does anything but work on.
func (l *Live) Unsaved() (count int, urgent bool) {
	for _, is := range l.unsaved {
		urgent = urgent || is
	}
	return len(l.unsaved), urgent
}

// Take returns the batches and the verdict of the trees that have urgent news, or with all of every tree that is unsaved.
// The caller must store them, or else call Load.
func (l *Live) Take(all bool) ([]source.Batch, Verdict, error) {
	var keys []string
	for key, urgent := range l.unsaved {
		if urgent || all {
			keys = append(keys, key)
		}
	}
	sources, err := l.withRelatives(keys)
	if err != nil {
		return nil, Verdict{}, err
	}
	verdict := l.judge(sources)
	var taken, left []source.Batch
	for _, src := range sources {
		delete(l.unsaved, src.Key())
	}
	for _, batch := range withoutOutdated(l.batches) {
		if _, stays := l.unsaved[batch.Source]; stays {
			left = append(left, batch)
		} else {
			taken = append(taken, batch)
		}
	}
	l.batches = left
	return taken, verdict, nil
}

// withoutOutdated leaves out the routine batches that a later one of their source replaces.
func withoutOutdated(batches []source.Batch) (kept []source.Batch) {
	later := map[string]bool{}
	for _, batch := range slices.Backward(batches) {
		if !isRoutine(batch) || !later[batch.Source] {
			kept = append(kept, batch)
		}
		later[batch.Source] = true
	}
	slices.Reverse(kept)
	return kept
}

// Stored tells that all which was taken is in the archive, from which it can be loaded again if memory is short.
func (l *Live) Stored() {
	if len(l.pinned) <= maxPinned {
		return
	}
	for src := range l.pinned {
		if _, unsaved := l.unsaved[src.Key()]; !unsaved {
			delete(l.pinned, src)
			src.Pinned = false
			if t := transcripts.Of(src); t != nil {
				t.Busy = false
			}
			l.known.release(src)
		}
	}
}
