package scan

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/cache"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/transcripts"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// Verdict is what is true now.
type Verdict struct {
	// Conditions holds only those whose whole basis is settled. Like Sessions, it leaves out those of the sources that
	// stayed dormant.
	Conditions []finding.Condition
	// Sessions holds the sessions of every saved source, covered by this cycle or not.
	Sessions []finding.Session
	// Covered holds the sources that this cycle's paths and home folder take in, with those that have vanished from there.
	Covered map[string]bool
	// Settled holds the covered sources that were read to their end or are gone. Only these prove an absence.
	Settled map[string]bool
	// Private holds the sources that must not leave this machine.
	Private map[string]bool
	// Gone holds the settled sources that no longer exist.
	Gone map[string]bool
	// Faults names the sources that could not be judged, which are therefore not settled.
	Faults []source.Reading
	// Judged lists the sources that were not dormant, and Dormant is the index for the next cycle. Both are nil unless
	// the scan was resumed.
	Judged  []string
	Dormant *cache.Index
	// Partial says that it was made between cycles, and speaks only of the sources in Judged. Dormant is then nil.
	Partial bool
}

// leftToCycles holds the conditions that a partial verdict neither raises nor ends. They rest on many trees, on what
// earlier cycles found, or on a note that a cycle saves.
var leftToCycles = []finding.Kind{
	finding.SessionFriction, finding.SessionSetup, finding.SessionWaste, finding.SourceLost, finding.SessionCheckpointDue,
}

// Decides reports whether the verdict would hold a condition of this kind, if that were true of its settled sources.
func (v *Verdict) Decides(kind finding.Kind) bool {
	return !v.Partial || !slices.Contains(leftToCycles, kind)
}

// Judge returns what is true now. It gathers what the rules need from outside, such as locks, and the rules do no I/O.
func (s *Scan) Judge() Verdict {
	sources, homes := s.sources.Sorted(), polypilot.NewHomes(s.sources, s.Config)
	j := s.newJudgement(homes, len(s.sources)+s.cache.Len())
	s.cache.Report(j.Covered, j.Settled, j.Private, j.Gone)
	for _, src := range sources {
		s.release(src)
		j.mark(src)
		j.guard([]*source.Source{src}, func() { j.judgeAlone(src) })
		s.cache.AddIfOld(src, j.Private[src.Key()])
		if j.Settled[src.Key()] && src.Covered {
			s.cache.AddLog(src, j.Private[src.Key()])
		}
	}
	for _, family := range transcripts.Families(sources) {
		j.guard(family, func() { j.judgeFamily(family) })
		for _, src := range family {
			s.release(src)
		}
	}
	j.judgePatterns()
	j.judgePolyPilot(homes, sources)
	j.judgeLosses(sources)
	slices.SortStableFunc(j.Conditions, func(a, b finding.Condition) int { return cmp.Compare(a.ID, b.ID) })
	j.Dormant = s.cache.Next()
	if j.Dormant != nil {
		j.Judged = slices.Collect(maps.Keys(s.sources))
	}
	return j.Verdict
}

// judgement builds a Verdict.
type judgement struct {
	Verdict
	scan   *Scan
	sleeps []fold.Span
	rules  *transcripts.Judge
	// polyPilot holds the sessions that PolyPilot's files speak of.
	polyPilot map[source.Name]bool
	// writers gets each tree's process, by the key of its own transcript, if the verdict is partial.
	writers map[string]transcript.Writer
	// held is nil in a cycle, which reads every lock.
	held transcripts.Held
}

// newJudgement starts a verdict that will speak of about so many sources.
func (s *Scan) newJudgement(homes polypilot.Homes, size int) *judgement {
	sleeps := homes.Sleeps(s.Config.Sleeps)
	sessions := 0
	for _, src := range s.sources {
		if src.Names != "" {
			sessions++
		}
	}
	return &judgement{
		scan: s,
		Verdict: Verdict{
			Covered: make(map[string]bool, size), Settled: make(map[string]bool, size), Partial: s.partial,
			Private: map[string]bool{}, Gone: map[string]bool{}, Sessions: make([]finding.Session, 0, sessions),
		},
		sleeps:    sleeps,
		rules:     &transcripts.Judge{Config: s.Config, Sleeps: sleeps, App: homes},
		polyPilot: polypilot.Sessions(s.sources),
		writers:   map[string]transcript.Writer{},
	}
}

// mark adds a source to the verdict's sets.
func (j *judgement) mark(src *source.Source) {
	if src.Covered {
		j.Covered[src.Key()] = true
	}
	if src.Settled {
		j.Settled[src.Key()] = true
	}
	if src.Settled && src.Summary.Gone {
		j.Gone[src.Key()] = true
	}
	if j.scan.isPrivate(src) {
		j.Private[src.Key()] = true
	}
}

// guard runs rules. A panic costs the sources that they were about, which then prove nothing.
func (j *judgement) guard(sources []*source.Source, rules func()) {
	sessions, conditions := len(j.Sessions), len(j.Conditions)
	defer func() {
		if cause := recover(); cause != nil {
			j.Sessions = j.Sessions[:sessions]
			j.Conditions = j.Conditions[:conditions]
			j.fail(fmt.Errorf("snagwatch failed to judge this file, which is a bug: %v", cause), sources...)
		}
	}()
	rules()
}

func (j *judgement) fail(err error, sources ...*source.Source) {
	for _, src := range sources {
		delete(j.Settled, src.Key())
		j.Faults = append(j.Faults, j.scan.failure(src, err))
	}
}

// raise keeps each condition for which everything that it rests on was read to the end.
func (j *judgement) raise(conditions ...finding.Condition) {
	for _, condition := range conditions {
		condition.Basis = slices.DeleteFunc(condition.Basis, func(key string) bool { return key == "" })
		if !slices.ContainsFunc(condition.Basis, func(key string) bool { return !j.Settled[key] }) {
			j.Conditions = append(j.Conditions, condition)
		}
	}
}

// judgeAlone runs the rules that need no other source.
func (j *judgement) judgeAlone(src *source.Source) {
	if src.Summary.Content == nil || src.Summary.Gone {
		return
	}
	for _, f := range src.Summary.Content.Judge(src.Key(), j.scan.Config, j.sleeps) {
		j.raise(finding.Condition{Finding: f, Basis: []string{src.Key()}})
	}
}

// judgeFamily loads related transcripts, reads their locks, judges them, and caches them if they are dormant.
func (j *judgement) judgeFamily(sources []*source.Source) {
	if err := j.reload(sources); err != nil {
		j.fail(err, sources...)
		return
	}
	family := transcripts.NewFamily(sources)
	family.ReadLocks(j.scan.Config, j.held, func(src *source.Source, err error) {
		if j.Settled[src.Key()] {
			j.fail(err, src)
		}
	})
	result := j.rules.Family(family)
	j.Sessions = append(j.Sessions, result.Sessions...)
	j.raise(result.Conditions...)
	if j.Partial {
		maps.Insert(j.writers, family.Writers)
		return
	}

	uncacheable := func(src *source.Source) bool { return !j.Settled[src.Key()] || src.Names.AnyIn(j.polyPilot) }
	if since, ok := result.QuietSince(); ok && !slices.ContainsFunc(sources, uncacheable) {
		j.scan.cache.AddFamily(sources, since, j.sleeps, j.Private)
	}
}

// reload brings transcripts into memory, and marks those of private projects. One that fails to load may be such.
func (j *judgement) reload(sources []*source.Source) (failure error) {
	private := &j.scan.Config.Policy.Private
	for _, src := range sources {
		err := j.scan.cache.Reload(src)
		failure = cmp.Or(failure, err)
		if err != nil && !private.IsEmpty() || private.HasFolder(src.Project()) {
			j.Private[src.Key()] = true
		}
	}
	return failure
}

func (j *judgement) judgePatterns() {
	var sources []*source.Source
	for _, key := range j.rules.PatternSources() {
		sources = append(sources, j.scan.sources[key])
	}
	j.guard(sources, func() { j.raise(j.rules.Patterns()...) })
}

// judgePolyPilot holds each PolyPilot folder's records against the transcripts of its sessions.
func (j *judgement) judgePolyPilot(homes polypilot.Homes, sources []*source.Source) {
	c := j.scan.Config
	for folder, home := range homes {
		files := slices.DeleteFunc(slices.Clone(sources), func(src *source.Source) bool { return filepath.Dir(src.Key()) != folder })
		j.guard(files, func() {
			sessions := homes.Transcripts(folder, sources, &c.Policy)
			j.raise(home.Judge(c.Redactor, c.Now, func(id string) (polypilot.Transcript, bool) {
				t, ok := sessions[id]
				return t, ok
			})...)
		})
	}
}
