package detect

// session.friction: the same missing command, module or permission fails calls in three or more sessions within a
// week. Key: what is missing.
//
// Look-alikes: failures in general, a missing file of the project's own, and such words in a call that succeeded.

import (
	"maps"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	frictionSessions = 3
	frictionWindow   = 7 * day
	maxObstacles     = 8
	// obstacleBytes is how much of a line of output is searched.
	obstacleBytes = 2000
)

// obstacles are tried in order. Each pattern's first group that matched names what is missing.
var obstacles = []struct {
	// hints spare the pattern nearly all output.
	hints        []string
	pattern      *lazy.Regexp
	name, remedy redact.Text
}{
	{
		[]string{"not found", "not recognized", "env: "},
		lazy.MustCompile(`(?m)command not found: ([\w.+-]+)|([\w.+-]+): command not found$|sh: (?:\d+: )?([\w.+-]+): not found|'([\w.+-]+)' is not recognized as|"([\w.+-]+)": executable file not found|env: ['‘]?([\w.+-]+)['’]?: No such file`),
		redact.Const("command not found"), redact.Const("Install it, or say in the project's agent instructions what to run instead."),
	},
	{
		[]string{"No module named", "Cannot find", "cannot load such file"},
		lazy.MustCompile(`No module named '?(\w+)|Cannot find (?:module|package) '([@\w][\w@/.-]*)'|cannot load such file -- (\w[\w/-]*)`),
		redact.Const("module not found"), redact.Const("Install it where the agents run, or say in the project's agent instructions which environment to use."),
	},
	{
		[]string{"ermission denied", "not permitted", "requested permissions"},
		lazy.MustCompile(`(?m)(\S+): Permission denied|[Pp]ermission denied[:,] (?:\w+ )?'([^'\n]+)'|permission denied: (\S+)|permission denied while trying to connect to the (\w+)` +
			`|(\S+): (?:permission denied|[Oo]peration not permitted)$|requested permissions to (?:use|write to|read from) (\S+), but`),
		redact.Const("permission denied"), redact.Const("Grant the permission, or say in the project's agent instructions how to do without it."),
	},
}

type frictionMemory struct {
	Met []obstacle `json:"met,omitempty"`
}

type obstacle struct {
	// Sort is an index into obstacles.
	Sort    int              `json:"sort"`
	Subject redact.Text      `json:"subject"`
	Calls   int64            `json:"calls"`
	Last    finding.Evidence `json:"last"`
}

func (f *frictionMemory) watch(m *moment) {
	if m.Finished == nil || m.Outcome != transcript.Failed || m.Copied {
		return
	}
	for sort, o := range obstacles {
		line, subject := findObstacle(m, o.hints, o.pattern)
		if subject.IsZero() {
			continue
		}
		met := obstacle{Sort: sort, Subject: subject, Calls: 1}
		met.Last = m.Env.Evidence(m.Line, m.Time, redact.Sprintf("%s failed: %s", quoted(m.Finished.Settle().Label), line))
		if i := slices.IndexFunc(f.Met, func(other obstacle) bool { return other.id() == met.id() }); i >= 0 {
			met.Calls, f.Met = f.Met[i].Calls+1, slices.Delete(f.Met, i, i+1)
		}
		f.Met = newest(append(f.Met, met), maxObstacles)
		return
	}
}

// findObstacle returns the first line of output that matches, and what it says is missing.
func findObstacle(m *moment, hints []string, pattern *lazy.Regexp) (line, subject redact.Text) {
	for text := range strings.Lines(m.Text) {
		if !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		line = m.Env.Redactor.Head([]byte(text), obstacleBytes).OneLine()
		if groups := pattern.FindStringSubmatch(line.String()); groups != nil {
			return line.Clip(200), m.Env.Redactor.Text(strings.Join(groups[1:], "")).Clip(80)
		}
	}
	return redact.Text{}, redact.Text{}
}

func (o obstacle) id() string {
	return finding.ID(finding.SessionFriction, obstacles[o.Sort].name.String(), o.Subject.String())
}

// Friction gathers obstacles from every tree. The zero Friction is ready to use.
type Friction struct {
	// met holds, for each obstacle, what each root session's tree met of it.
	met map[string][]rootObstacle
}

type rootObstacle struct {
	obstacle
	root *session.Summary
}

// Add takes in one tree, which counts as one session.
func (f *Friction) Add(c *Case) {
	for member := range c.Root.All {
		for _, o := range c.memory(member).Friction.Met {
			if c.Now.Sub(o.Last.Time) > frictionWindow {
				continue
			}
			if f.met == nil {
				f.met = map[string][]rootObstacle{}
			}
			if list := f.met[o.id()]; len(list) > 0 && list[len(list)-1].root == c.Root.Summary {
				list[len(list)-1].Calls += o.Calls
			} else {
				f.met[o.id()] = append(list, rootObstacle{o, c.Root.Summary})
			}
		}
	}
}

// Findings yields each root session's part of each finding.
func (f *Friction) Findings(yield func(*session.Summary, finding.Finding) bool) {
	for _, id := range slices.Sorted(maps.Keys(f.met)) {
		if len(f.met[id]) < frictionSessions {
			continue
		}
		for _, o := range f.met[id] {
			part := newFinding(id, finding.SessionFriction, o.root.ID, wording{
				title:  redact.Sprintf("%s: %s, in %d sessions this week", quoted(o.Subject), obstacles[o.Sort].name, len(f.met[id])),
				remedy: obstacles[o.Sort].remedy,
			}, o.Last)
			if part.Count = o.Calls; !yield(o.root, part) {
				return
			}
		}
	}
}
