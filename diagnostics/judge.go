package diagnostics

import (
	"cmp"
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
	sources := s.ordered()
	j := judgement{
		Scan:    s,
		Verdict: Verdict{Covered: map[string]bool{}, Settled: map[string]bool{}, Private: map[string]bool{}, Sessions: []Session{}},
		hosts:   s.hosts(sources),
		origins: map[*session.Summary]*source{},
		files:   map[*session.Summary]*detect.Transcript{},
	}
	j.gatherSleeps()
	summaries, copilots := map[string][]*session.Summary{}, map[string]*source{}
	for _, src := range sources {
		j.mark(src)
		j.probed(src)
		if src.summary.Log != nil && !src.summary.Gone {
			j.log(src)
		}
		t := src.summary.Transcript
		if t == nil || src.summary.Gone {
			continue
		}
		for _, thread := range t.Threads {
			summaries[src.summary.Format] = append(summaries[src.summary.Format], &thread.Summary)
			j.origins[&thread.Summary], j.files[&thread.Summary] = src, t
		}
		if src.summary.Format == copilot.Format.Agent {
			copilots[t.Main().ID] = src
		}
	}
	for _, format := range formats {
		for _, root := range session.Forest(summaries[format.Agent]) {
			j.tree(format, root)
		}
	}
	for summary, f := range j.friction.Findings {
		j.raise(finding.Condition{Finding: f, Basis: []string{j.origins[summary].key()}})
	}
	for folder, home := range j.hosts {
		for _, condition := range s.judgeHost(folder, home, copilots) {
			j.raise(condition)
		}
	}
	slices.SortStableFunc(j.Conditions, func(a, b finding.Condition) int { return cmp.Compare(a.ID, b.ID) })
	return j.Verdict
}

// judgement is a Verdict in the making.
type judgement struct {
	*Scan
	Verdict
	hosts    map[string]*polypilot.Home
	origins  map[*session.Summary]*source
	files    map[*session.Summary]*detect.Transcript
	friction detect.Friction
	sleeps   []fold.Span
}

// gatherSleeps adds the sleeps that hosts have logged to those that the caller knows of.
func (j *judgement) gatherSleeps() {
	for _, sleep := range j.settings.Sleeps {
		j.sleeps = append(j.sleeps, fold.Span(sleep))
	}
	for _, home := range j.hosts {
		for _, sleep := range home.Sleeps() {
			j.sleeps = append(j.sleeps, fold.Span(sleep))
		}
	}
	slices.SortFunc(j.sleeps, func(a, b fold.Span) int { return a.From.Compare(b.From) })
}

func (j *judgement) mark(src *source) {
	if src.covered {
		j.Covered[src.key()] = true
	}
	if src.settled {
		j.Settled[src.key()] = true
	}
	t := src.summary.Transcript
	if j.policy.private.hasPath(src.path()) || t != nil && j.policy.private.hasFolder(t.Main().Folder) {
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

func (j *judgement) tree(format *transcript.Format, root *session.Tree) {
	c := &detect.Case{Root: root, Format: format, Redactor: j.settings.Redactor, Now: j.settings.Now, Files: j.files, Sleeps: j.sleeps}
	if format.Writer != nil {
		c.Writer = format.Writer(j.origins[root.Summary].key(), root.ID)
	}
	for _, home := range j.hosts {
		if closed := home.TurnClosed(root.ID); closed.After(c.Closed) {
			c.Closed = closed
		}
	}

	if root.Superseded && root.LastActive.IsZero() {
		return // a stub that a resume left
	}
	var basis []string
	for member := range root.All {
		if key := j.origins[member.Summary].key(); !slices.Contains(basis, key) {
			basis = append(basis, key)
		}
		j.Sessions = append(j.Sessions, j.session(c, member))
	}
	if root.Superseded {
		return
	}
	j.friction.Add(c)
	for _, f := range c.Judge() {
		j.raise(finding.Condition{Finding: f, Basis: slices.Clone(basis)})
	}
}

func (j *judgement) session(c *detect.Case, member *session.Tree) Session {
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
	return Session{
		ID: member.ID, Agent: c.Format.Agent, Version: member.Version, Parent: member.Parent, State: c.State(member),
		Project: member.Project(c.Redactor), Folder: member.Folder, Branch: member.Branch, Title: title,
		LastActive: moved, Activity: c.Activity(member), Partial: member.Partial,
		Health: Health{
			Score: health.Score, Status: health.Status(), Risks: health.Risks, ContextFill: health.Fill,
			ShouldCheckpoint: member == c.Root && !c.CheckpointReason().IsZero(), Work: Work(member.Work.Counts),
		},
		Tokens: Tokens(member.Tokens), Below: Below(member.Below()), Resumes: Resumes(c.Resumes(member)), Command: command,
		Source: j.origins[member.Summary].key(),
	}
}
