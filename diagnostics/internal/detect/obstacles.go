package detect

// What counts as an obstacle, for session.friction and session.setup.
//
// Look-alikes: failures in general; a probe; such words in a call that succeeded, or about something that the call did
// not name, as in a test's output; and slips that no instruction would prevent, such as a `cd` from the wrong folder.

import (
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	frictionSessions = 3
	frictionWindow   = 14 * day
	// brokenWindow is short, because a hook or server that is still broken fails in every session. It spans a weekend.
	brokenWindow = 4 * day
	// obstacleBytes is how much of a line of output is searched.
	obstacleBytes = 2000
	// pipedBytes bounds the output that is searched for a failure that a pipe has hidden.
	pipedBytes = 1500
)

// obstacleRule describes one sort of obstacle. Rules with one name make one finding of equal subjects.
type obstacleRule struct {
	// obstacle is empty for a fault of the set-up.
	obstacle finding.Obstacle
	// hints, of at least hintBytes each, spare the pattern nearly all output. Its first group that matched names the subject.
	hints   []string
	pattern *lazy.Regexp
	// words, if set, are for a rule whose hints are common: the line must also have one of these, in any case.
	words []string
	// part is what a Setup event must be about.
	part transcript.Part
	// machine says that all projects share the subject. named says that the call must have named it.
	machine, named bool
	// broken says that the subject has failed, and is not just missing.
	broken       bool
	name, remedy redact.Text
}

var (
	moduleRemedy = redact.Const("Install it where the agents run, or say in the project's agent instructions which environment to use.")
	fileRemedy   = redact.Const("Say in the project's agent instructions where it really is, or mend whatever sends agents there.")
)

// obstacleRules are tried in order. Their positions are stored, so add at the end.
var obstacleRules = []obstacleRule{
	{
		obstacle: finding.MissingCommand, machine: true, hints: []string{"not found", "not recognized", "env: "},
		pattern: lazy.MustCompile(`command not found: ([\w.+-]+)|([\w.+-]+): command not found$|sh: (?:\d+: )?([\w.+-]+): not found|` +
			`'([\w.+-]+)' is not recognized as|"([\w.+-]+)": executable file not found|env: ['‘]?([\w.+-]+)['’]?: No such file`),
		name: redact.Const("command not found"), remedy: redact.Const("Install it, or say in the project's agent instructions what to run instead."),
	},
	{
		obstacle: finding.MissingModule, machine: true, hints: []string{"No module named", "cannot load such file"},
		pattern: lazy.MustCompile(`No module named '?(\w+)|cannot load such file -- (\w[\w/-]*)`),
		name:    redact.Const("module not found"), remedy: moduleRemedy,
	},
	{
		obstacle: finding.MissingPermission, machine: true, hints: []string{"ermission denied", "not permitted", "requested permissions"},
		pattern: lazy.MustCompile(`(\S+): Permission denied|[Pp]ermission denied[:,] (?:\w+ )?'([^'\n]+)'|permission denied: (\S+)|` +
			`permission denied while trying to connect to the (\w+)|(\S+): (?:permission denied|[Oo]peration not permitted)$|` +
			`requested permissions to (?:use|write to|read from) (\S+), but`),
		name:   redact.Const("permission denied"),
		remedy: redact.Const("Grant the permission, or say in the project's agent instructions how to do without it."),
	},
	{
		obstacle: finding.MissingModule, hints: []string{"Cannot find"},
		pattern: lazy.MustCompile(`Cannot find (?:module|package) '([@\w][\w@/.-]*)'`),
		name:    redact.Const("module not found"), remedy: moduleRemedy,
	},
	{
		obstacle: finding.MissingScript, named: true, hints: []string{"issing script", "not found", "script named", "not defined"},
		pattern: lazy.MustCompile(`(?:[Mm]issing script:|Script not found|find a script named) "?([\w:.-]*\w)|Command "([\w:.-]+)" (?:not found|is not defined)`),
		name:    redact.Const("no such script"), remedy: redact.Const("Add the script, or say in the project's agent instructions what to run instead."),
	},
	{
		obstacle: finding.MissingTarget, named: true, hints: []string{"No rule to", "recipe", "ask "},
		pattern: lazy.MustCompile("No rule to make target [`'‘]([\\w:./-]+)['’]\\.|does not contain recipes? `([\\w:-]+)`|" +
			`Task ['"]([\w:.-]+)['"] (?:not found|does not exist)|know how to build task '([\w:-]+)'|no task ([\w:.-]+) found`),
		name: redact.Const("no such target"), remedy: redact.Const("Add the target, or say in the project's agent instructions what to run instead."),
	},
	{
		obstacle: finding.MissingFlag, named: true, hints: []string{"flag", "ption", "rgument", "command"},
		words: []string{"unknown", "unrecogni", "unexpected", "invalid", "illegal", "such", "bad", "provided", "not"},
		pattern: lazy.MustCompile(`(?i)(?:(?:unknown|unrecogni[sz]ed|unexpected|invalid|illegal|no such|bad) (?:flag|option|argument)s?|flag provided but not defined)` +
			":? (?:-- )?[`'\"‘]?(-{0,2}\\w[\\w-]*)|(?:unknown|no such) (?:sub)?command:? [`'\"]([\\w-]+)|'([\\w-]+)' is not a \\w+ command|" +
			`^go ([\w-]+): unknown command`),
		name: redact.Const("not accepted"), remedy: redact.Const("Say in the project's agent instructions how to call it, or upgrade the program."),
	},
	{
		obstacle: finding.MissingFile, named: true, hints: []string{"o such file", "Cannot find", "not found"},
		pattern: lazy.MustCompile(`^(?:\S*/)?(?:cat|head|tail|nl|sed|rg|grep|wc|(?:ba|z|da)?sh): (?:(?:line )?\d+: )?(?:can't read |cannot open )?'?([^\s:']+)'?` +
			`(?: for reading)?: (?:No such file|not found$)|can't open file '([^\s']+)'|^(?:zsh|\(eval\)):\d+: no such file or directory: (\S+)|Cannot find path '([^\s']+)'|Cannot find module '(/[^\s']+)'`),
		name: redact.Const("no such file"), remedy: fileRemedy,
	},
	{
		// What the agents' own tools say. Where they give no path, it is the call's.
		obstacle: finding.MissingFile, hints: []string{"does not exist", "ile not found"},
		pattern: lazy.MustCompile(`^(?:Error: )?(?:(?:Path does not exist|File not found): (\S*[^\s.])\.?(?: Note: .*| Did you mean.*)?$|Path (\S+) does not exist|(?:File|Path) does not exist\.?(?: [A-Z].*)?$)`),
		name:    redact.Const("no such file"), remedy: fileRemedy,
	},
	{
		part: transcript.Skill, machine: true, hints: []string{"Unknown skill", "Skill "},
		pattern: lazy.MustCompile(`^(?:Error: )?(?:Unknown skill: |Skill not found: )([\w:.-]*\w)|^(?:Error: )?Skill "([\w:.-]+)" not found`),
		name:    redact.Const("unknown skill or command"),
	},
	{part: transcript.Hook, machine: true, broken: true, name: redact.Const("this hook fails")},
	{part: transcript.Server, machine: true, broken: true, name: redact.Const("this MCP server did not start")},
	{
		obstacle: finding.Refusal, name: redact.Const("you refused it for a like reason"),
		remedy: redact.Const("If you would say the same every time, say it once in the project's agent instructions."),
	},
}

func (r *obstacleRule) kind() finding.Kind {
	if r.part != 0 {
		return finding.SessionSetup
	}
	return finding.SessionFriction
}

func (r *obstacleRule) window() time.Duration {
	if r.broken {
		return brokenWindow
	}
	return frictionWindow
}
