package detect

// session.friction: three sessions of one project meet the same obstacle within 14 days. What the machine lacks is
// counted across projects. session.setup: the same for an unknown skill or command, and for a hook or an MCP server
// that has failed in two sessions, or three times in one, and has not worked there since. Key: what is missing, and the project.

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// maxObstacles bounds what one session remembers. The oldest makes room.
const maxObstacles = 16

type frictionMemory struct {
	Met []obstacle `json:"met,omitempty"`
}

// obstacle is one session's meetings with one obstacle.
type obstacle struct {
	// Sort is an index into obstacleRules.
	Sort    int         `json:"sort"`
	Subject redact.Text `json:"subject"`
	// Calls counts the failures, and Last is the newest.
	Calls int64            `json:"calls"`
	Last  finding.Evidence `json:"last"`
	// Failed, Worked and Said are as in [finding.Attempt]. For a fault of the set-up, Failed is the setting, if that is known.
	Failed redact.Text `json:"failed,omitzero"`
	Worked redact.Text `json:"worked,omitzero"`
	Said   redact.Text `json:"said,omitzero"`
	// Detours counts the calls between a failure and its workaround. Tokens and Lost cover those and the failures.
	Detours int64         `json:"detours,omitempty"`
	Tokens  int64         `json:"tokens,omitempty"`
	Lost    time.Duration `json:"lost,omitempty"`
	Search  *search       `json:"search,omitempty"`
}

func (o *obstacle) rule() *obstacleRule { return &obstacleRules[o.Sort] }

func (o *obstacle) is(other obstacle) bool {
	return o.rule().name == other.rule().name && o.Subject == other.Subject
}

// add takes in other meetings with the same obstacle.
func (o *obstacle) add(other obstacle) {
	o.Calls += other.Calls
	o.Detours += other.Detours
	o.Tokens += other.Tokens
	o.Lost += other.Lost
	if o.Worked.IsZero() && !other.Worked.IsZero() {
		o.Failed, o.Worked = other.Failed, other.Worked
	}
	if other.Last.Time.After(o.Last.Time) {
		o.Last = other.Last
	}
}

func (f *frictionMemory) watch(m *moment) {
	if m.Copied {
		return
	}
	if m.Type == transcript.Setup {
		f.watchSetup(m)
		return
	}
	var met obstacle
	found := false
	if m.Finished != nil {
		met, found = findObstacle(m)
	}
	for i := range slices.Backward(f.Met) {
		if f.Met[i].Search != nil && !f.Met[i].follow(m, found || m.Outcome != transcript.Succeeded) {
			f.Met = slices.Delete(f.Met, i, i+1)
		}
	}
	if !found {
		return
	}
	if met.rule().part != 0 {
		met.Failed = redact.Text{}
	} else if met.Said.IsZero() {
		met.Lost = min(max(m.Time.Sub(m.Finished.Start.Time), 0), longestStep)
		met.Search = &search{Since: m.Time}
	}
	f.remember(met)
}

func (f *frictionMemory) watchSetup(m *moment) {
	if m.Outcome == transcript.Succeeded && len(f.Met) == 0 {
		return
	}
	met := obstacle{
		Sort:    slices.IndexFunc(obstacleRules, func(r obstacleRule) bool { return r.part == m.Part }),
		Subject: session.Label(m.Env.Redactor, m.ID), Calls: 1,
	}
	if m.Outcome == transcript.Succeeded {
		f.Met = slices.DeleteFunc(f.Met, met.is)
	} else if !met.Subject.IsZero() {
		met.Failed, met.Last = session.Label(m.Env.Redactor, m.Call), m.Evidence()
		f.remember(met)
	}
}

func (f *frictionMemory) remember(met obstacle) {
	if i := slices.IndexFunc(f.Met, met.is); i >= 0 {
		met.add(f.Met[i])
		f.Met = slices.Delete(f.Met, i, i+1)
	}
	f.Met = newest(append(f.Met, met), maxObstacles)
}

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
	for member := range c.Root.All {
		for _, o := range c.memory(member).Friction.Met {
			ids = append(ids, o.id(c.Root.Project(c.Redactor)))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// isMachines reports whether every project on the machine would meet the obstacle.
func (o *obstacle) isMachines() bool {
	subject := o.Subject.String()
	return o.rule().machine && (!strings.Contains(subject, "/") || o.rule().obstacle != finding.MissingPermission || transcript.Starts(subject, "/", "~"))
}

// id returns that of the finding which the obstacle is part of. A hook or server is often set up once for all projects.
func (o *obstacle) id(project redact.Text) string {
	rule := o.rule()
	if o.isMachines() || rule.broken {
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
	for _, o := range met {
		project := c.Root.Project(c.Redactor)
		f[o.id(project)] = append(f[o.id(project)], meeting{o, c.Root.Summary, project, c.Format})
	}
	return len(met) > 0
}

// isPattern tells a fault that lasts from one that passed, as when a hook builds code that is being edited.
func isPattern(meetings []meeting) bool {
	first := meetings[0]
	return len(meetings) >= frictionSessions || first.rule().broken && (len(meetings) > 1 || first.Calls >= frictionSessions)
}

// parts returns each tree's part of each finding. A part's lesson and cost are its own, since it may be private.
func (f friction) parts() (parts []Part) {
	for _, id := range slices.Sorted(maps.Keys(f)) {
		meetings := f[id]
		if meetings[0].rule().obstacle == finding.Refusal {
			meetings = forOneReason(meetings)
		}
		for _, m := range meetings {
			if !isPattern(meetings) {
				break
			}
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
	if !m.isMachines() && !rule.broken && !m.project.IsZero() {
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
