package diagnostics

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/polypilot"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript/copilot"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// Judge returns what is true now, from the summaries, the processes that hold sessions, and the time.
func (s *Scan) Judge() Verdict {
	sources, size := s.ordered(), len(s.sources)+s.dormant.size()
	j := judgement{
		Scan: s,
		Verdict: Verdict{
			Covered: make(map[string]bool, size), Settled: make(map[string]bool, size), Private: map[string]bool{}, Gone: map[string]bool{},
			Sessions: make([]finding.Session, 0, len(sources)),
		},
		hosts: s.hosts(sources), hostedNames: s.hosted(), copilots: map[string]*source{}, obstructed: map[*session.Summary]string{},
		lulled: &Dormant{locks: map[lockFolder]bool{}},
	}
	j.sleeps = s.knownSleeps(j.hosts)
	j.markDormant()
	for _, src := range sources {
		s.shelve(src)
		j.mark(src)
		j.guard([]*source{src}, func() {
			j.probed(src)
			if src.summary.Log != nil && !src.summary.Gone {
				j.log(src)
			}
		})
		j.lullOld(src)
	}
	for _, family := range families(sources) {
		j.guard(family, func() { j.family(family) })
		for _, src := range family {
			s.shelve(src)
		}
	}
	j.acrossSessions(sources)
	j.lost(sources)
	slices.SortStableFunc(j.Conditions, func(a, b finding.Condition) int { return cmp.Compare(a.ID, b.ID) })
	if s.archive != nil {
		j.Judged, j.Dormant = slices.Collect(maps.Keys(s.sources)), s.dormant.with(j.lulled)
	}
	return j.Verdict
}

// judgement is a Verdict in the making.
type judgement struct {
	*Scan
	Verdict
	sleeps      []fold.Span
	hosts       map[string]*polypilot.Home
	hostedNames map[name]bool
	// copilots holds the transcripts that a host may ask for, by session.
	copilots map[string]*source
	// origins and files are about the family in hand.
	origins  map[*session.Summary]*source
	files    map[*session.Summary]*detect.Transcript
	friction detect.Friction
	// obstructed holds the source of each root that friction may name.
	obstructed map[*session.Summary]string
	lulled     *Dormant
}

// guard runs rules. A panic costs the sources that they were about, which then prove nothing.
func (j *judgement) guard(sources []*source, rules func()) {
	sessions, conditions := len(j.Sessions), len(j.Conditions)
	defer func() {
		if cause := recover(); cause != nil {
			j.Sessions, j.Conditions = j.Sessions[:sessions], j.Conditions[:conditions]
			j.fail(sources, fmt.Errorf("snagwatch failed to judge this file, which is a bug: %v", cause))
		}
	}()
	rules()
}

func (j *judgement) fail(sources []*source, err error) {
	for _, src := range sources {
		delete(j.Settled, src.key())
		j.Faults = append(j.Faults, j.failure(src, err))
	}
}

// family judges transcripts whose sessions are related to one another and to no others.
func (j *judgement) family(family []*source) {
	j.origins, j.files = map[*session.Summary]*source{}, map[*session.Summary]*detect.Transcript{}
	var failure error
	for _, src := range family {
		err := j.unshelve(src)
		if failure = cmp.Or(failure, err); err != nil && len(j.policy.private.paths) > 0 || err == nil && j.policy.private.hasFolder(src.summary.Transcript.Main().Folder) {
			j.Private[src.key()] = true
		}
	}
	if failure != nil {
		j.fail(family, failure)
		return
	}
	summaries := map[string][]*session.Summary{}
	for _, src := range family {
		if src.summary.Gone {
			continue
		}
		t := src.summary.Transcript
		for _, thread := range t.Threads {
			summaries[src.summary.Format] = append(summaries[src.summary.Format], &thread.Summary)
			j.origins[&thread.Summary], j.files[&thread.Summary] = src, t
		}
		if src.summary.Format == copilot.Format.Agent && src.namedIn(j.hostedNames) {
			j.copilots[t.Main().ID] = src
		}
	}
	var cases []*detect.Case
	for _, format := range formats {
		for _, root := range session.Forest(summaries[format.Agent]) {
			cases = append(cases, j.tree(format, root))
		}
	}
	j.lull(family, cases)
}

// acrossSessions runs the rules that span trees.
func (j *judgement) acrossSessions(sources []*source) {
	var blamed []*source
	for _, key := range slices.Compact(slices.Sorted(maps.Values(j.obstructed))) {
		blamed = append(blamed, j.sources[key])
	}
	j.guard(blamed, func() {
		for root, f := range j.friction.Findings {
			j.raise(finding.Condition{Finding: f, Basis: []string{j.obstructed[root]}})
		}
	})
	for folder, home := range j.hosts {
		files := slices.DeleteFunc(slices.Clone(sources), func(src *source) bool { return filepath.Dir(src.key()) != folder })
		j.guard(files, func() {
			for _, condition := range j.judgeHost(folder, home, j.copilots) {
				j.raise(condition)
			}
		})
	}
}

// knownSleeps adds the sleeps that hosts have logged to those that the caller knows of.
func (s *Scan) knownSleeps(hosts map[string]*polypilot.Home) (sleeps []fold.Span) {
	for _, sleep := range s.settings.Sleeps {
		sleeps = append(sleeps, fold.Span(sleep))
	}
	for _, home := range hosts {
		for _, sleep := range home.Sleeps() {
			sleeps = append(sleeps, fold.Span(sleep))
		}
	}
	slices.SortFunc(sleeps, func(a, b fold.Span) int { return a.From.Compare(b.From) })
	return sleeps
}

func (j *judgement) mark(src *source) {
	if src.covered {
		j.Covered[src.key()] = true
	}
	if src.settled {
		j.Settled[src.key()] = true
	}
	if src.settled && src.summary.Gone {
		j.Gone[src.key()] = true
	}
	if j.isPrivate(src) {
		j.Private[src.key()] = true
	}
}

// raise keeps a condition if everything that it rests on was read to the end.
func (j *judgement) raise(condition finding.Condition) {
	condition.Basis = slices.DeleteFunc(condition.Basis, func(key string) bool { return key == "" })
	if !slices.ContainsFunc(condition.Basis, func(key string) bool { return !j.Settled[key] }) {
		j.Conditions = append(j.Conditions, condition)
	}
}

func (j *judgement) tree(format *transcript.Format, root *session.Tree) *detect.Case {
	c := &detect.Case{Root: root, Format: format, Redactor: j.settings.Redactor, Now: j.settings.Now, Files: j.files, Sleeps: j.sleeps}
	var err error
	origin := j.origins[root.Summary]
	if c.Writer, err = j.writerOf(format, root); err != nil && j.Settled[origin.key()] {
		j.fail([]*source{origin}, err)
	}
	for _, home := range j.hosts {
		if closed := home.TurnClosed(root.ID); closed.After(c.Closed) {
			c.Closed = closed
		}
	}

	parts := j.otherParts(format, root)
	if root.Superseded && (root.LastActive.IsZero() || len(parts) > 0) {
		return c // a stub that a resume left, or a file that the session has gone on from
	}
	var basis []string
	first := len(j.Sessions)
	listed := map[string]bool{}
	for member := range root.All {
		if key := j.origins[member.Summary].key(); !listed[key] {
			basis, listed[key] = append(basis, key), true
		}
		j.Sessions = append(j.Sessions, j.session(c, member))
	}
	addParts(&j.Sessions[first], parts)
	if root.Superseded {
		return c
	}
	if c.Obstructed() {
		j.obstructed[root.Summary] = basis[0]
		j.friction.Add(c)
	}
	for _, f := range c.Judge() {
		j.raise(finding.Condition{Finding: f, Basis: slices.Clone(basis)})
	}
	return c
}

func (j *judgement) session(c *detect.Case, member *session.Tree) finding.Session {
	file := j.files[member.Summary]
	moved, title := cmp.Or(member.Moved(), file.Clock, file.Touched), member.Title
	for _, home := range j.hosts {
		title = cmp.Or(home.Name(member.ID), title)
	}
	health := member.Work.Health()
	var command redact.Text
	if member == c.Root {
		command = c.ResumeCommand()
	}
	return finding.Session{
		ID: member.ID, Agent: c.Format.Agent, Version: member.Version, Parent: member.Parent, State: c.State(member),
		Project: member.Project(c.Redactor), Folder: member.Folder, Branch: member.Branch, Title: title,
		LastActive: moved, Activity: c.Activity(member), Partial: member.Partial,
		Health: finding.Health{
			Score: health.Score, Status: health.Status(), Risks: health.Risks, ContextFill: health.Fill,
			ShouldCheckpoint: member == c.Root && !c.CheckpointReason().IsZero(), Work: finding.Work(member.Work.Counts),
		},
		Tokens: finding.Tokens(member.Tokens), Below: finding.Below(member.Below()), Resumes: finding.Resumes(c.Resumes(member)), Command: command,
		Source: j.origins[member.Summary].key(),
	}
}
