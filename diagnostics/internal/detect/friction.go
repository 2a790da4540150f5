package detect

// session.friction: three sessions of one project meet the same obstacle within 14 days. What the machine lacks is
// counted across projects. session.setup: the same for an unknown skill or command, and for a hook or an MCP server
// that has failed in two sessions, or three times in one, and has not worked there since. Key: what is missing, and the project.

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// obstacles returns what a tree has met lately, with each obstacle once.
func (c *Case) obstacles() (met []obstacle) {
	for member := range c.Root.All {
		for _, o := range c.memory(member).Friction.Met {
			if c.Now.Sub(o.Last.Time) > o.rule().window() {
				continue
			}
			if i := slices.IndexFunc(met, o.is); i >= 0 {
				met[i].add(o)
			} else {
				met = append(met, o)
			}
		}
	}
	return met
}

// Obstacles returns the ids of all the obstacles that the tree remembers, however old, if member is its root.
func (c *Case) Obstacles(member *session.Tree) (ids []string) {
	if member != c.Root {
		return nil
	}
	project := sync.OnceValue(func() redact.Text { return c.Root.Project(c.Redactor) })
	for member := range c.Root.All {
		for _, o := range c.memory(member).Friction.Met {
			ids = append(ids, o.id(project()))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// isMachineWide reports whether the obstacle is counted across projects. A permission for a relative path is not.
func (o *obstacle) isMachineWide() bool {
	subject := o.Subject.String()
	inside := o.rule().obstacle == finding.MissingPermission && strings.Contains(subject, "/") && !transcript.Starts(subject, "/", "~")
	return o.rule().machine && !inside
}

// id returns that of the finding which the obstacle is part of.
func (o *obstacle) id(project redact.Text) string {
	rule := o.rule()
	if o.isMachineWide() {
		return finding.ID(rule.kind(), rule.name.String(), o.Subject.String())
	}
	return finding.ID(rule.kind(), rule.name.String(), o.Subject.String(), strings.ToLower(project.String()))
}

// friction holds, for each finding's id, what each tree met of it.
type friction map[string][]meeting

type meeting struct {
	obstacle
	root    *session.Summary
	project redact.Text
	format  *transcript.Format
}

// add takes in one tree, which counts as one session, and reports whether it has met anything.
func (f friction) add(c *Case) bool {
	met := c.obstacles()
	if len(met) == 0 {
		return false
	}
	project := c.Root.Project(c.Redactor)
	for _, o := range met {
		id := o.id(project)
		f[id] = append(f[id], meeting{o, c.Root.Summary, project, c.Format})
	}
	return true
}

// isPattern tells a fault that lasts from one that passed, as when a hook builds code that is being edited.
func isPattern(meetings []meeting) bool {
	if len(meetings) == 0 {
		return false
	}
	first := meetings[0]
	return len(meetings) >= frictionSessions || first.rule().broken && (len(meetings) > 1 || first.Calls >= frictionSessions)
}

// withoutNamesakes leaves out the meetings that make a pattern only together with another repository of the same name.
// One whose checkout is gone may be of any.
func withoutNamesakes(meetings []meeting) []meeting {
	sessions := map[uint64]int{}
	for _, m := range meetings {
		sessions[m.root.Remote]++
	}
	return slices.DeleteFunc(slices.Clone(meetings), func(m meeting) bool {
		return !m.isMachineWide() && m.root.Remote != 0 && sessions[m.root.Remote]+sessions[0] < frictionSessions
	})
}

// parts returns each tree's part of each finding. A part's lesson and cost are its own, since it may be private.
func (f friction) parts() (parts []Part) {
	for _, id := range slices.Sorted(maps.Keys(f)) {
		meetings := withoutNamesakes(f[id])
		if f[id][0].rule().obstacle == finding.Refusal {
			meetings = forOneReason(meetings)
		}
		if !isPattern(meetings) {
			continue
		}
		for _, m := range meetings {
			part := newFinding(id, m.rule().kind(), m.root.ID, m.wording(len(meetings)), m.Last)
			part.Count = m.Calls
			if sort := m.rule().obstacle; sort != "" {
				part.Cost = finding.Cost{Calls: m.Calls + m.Detours, Tokens: m.Tokens, Seconds: int64(m.Lost.Round(time.Second).Seconds())}
				attempt := finding.Attempt{Project: m.project, Agent: m.format.Agent, Failed: m.Failed, Worked: m.Worked, Said: m.Said}
				part.Lesson = &finding.Lesson{Obstacle: sort, Subject: m.Subject, Attempts: []finding.Attempt{attempt}}
			}
			parts = append(parts, Part{m.root, part})
		}
	}
	return parts
}

func (m *meeting) wording(sessions int) wording {
	rule := m.rule()
	w := wording{title: redact.Sprintf("%s: %s", quoted(m.Subject), rule.name), remedy: rule.remedy}
	if sessions > 1 {
		w.title = redact.Sprintf("%s, in %d sessions", w.title, sessions)
	}
	if !m.isMachineWide() && !m.project.IsZero() {
		w.title = redact.Sprintf("%s of %s", w.title, m.project)
	}
	setting := cmp.Or(m.Failed, m.format.Settings[rule.part], redact.Const("the agent's settings"))
	switch rule.part {
	case transcript.Hook:
		w.remedy = redact.Sprintf("Whatever the hook is for is not being done. Mend or remove it in %s.", setting)
	case transcript.Server:
		w.remedy = redact.Sprintf("Sessions are working without its tools. Mend or remove it in %s.", setting)
	case transcript.Skill:
		w.remedy = redact.Sprintf("Add it to %s, or take its name out of the instructions and prompts that ask for it.", setting)
	}
	return w
}
