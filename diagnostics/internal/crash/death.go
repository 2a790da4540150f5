package crash

import (
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// A death is reported by others: a shell, the kernel, systemd, a server's parent process. Each of them speaks once, so
// several such lines, and the trace before them, are one crash.

const (
	// namedTime is how long after a crash a line that names the same program may report it. A core dump takes a while.
	namedTime = 90 * time.Second
	// A line that names no program, or another, must come within nearTime and nearLines.
	nearTime  = 2 * time.Second
	nearLines = 3
)

// process is who crashed, as far as the log tells.
type process struct {
	Name redact.Text `json:"name,omitzero"`
	Unit redact.Text `json:"unit,omitzero"`
	PID  int         `json:"pid,omitempty"`
	// Heard has a bit for each witness that has reported this death.
	Heard uint32 `json:"heard,omitempty"`
}

// witness is one sort of line that reports a death. Its pattern's groups are name, unit, pid and how.
type witness struct {
	clues   []string
	pattern *lazy.Regexp
	// alone says that only a header may stand before the match.
	alone bool
	// kind is the crash's type if how names none. With neither, the line counts only after a crash.
	kind string
	// routineKill says that this witness also reports a SIGKILL that was asked for, as after a slow stop.
	routineKill bool
	// asked, if one of the lines just before has it and the unit's name, says that the program was told to end.
	asked string
}

const (
	signalWords = `(?P<how>Segmentation fault|Aborted|Abort trap|Bus error|Illegal instruction|Floating point exception|Trace/breakpoint trap|Killed)`
	// supervisord numbers the processes of one program.
	supervised     = `(?P<unit>\S+?)(?:_\d\d)?`
	unexpectedExit = "unexpected exit"
	unitName       = `(?P<unit>[\w@.:\\-]+)\.(?:service|scope): `
)

var signalClues = []string{"Segmentation fault", "Aborted", "Abort trap", "Bus error", "Illegal instruction", "Floating point exc", "Trace/breakpoint", " Killed "}

var witnesses = []witness{
	{clues: signalClues, routineKill: true, pattern: lazy.MustCompile(`line \d+: +(?P<pid>\d+) ` + signalWords + `(?:: \d+)? +(?:\(core dumped\) +)?(?:\w+=\S* )*(?P<name>\S*)`)},
	{clues: signalClues, alone: true, pattern: lazy.MustCompile(`(?P<how>Segmentation fault|Bus error|Illegal instruction|Floating point exception)(?:: \d+| +\(core dumped\))?$`)},
	{clues: []string{"Aborted (core"}, alone: true, kind: "SIGABRT", pattern: lazy.MustCompile(`Aborted \(core dumped\)$`)},
	// Other programs say this too, when a person declines.
	{clues: []string{"Aborted"}, alone: true, pattern: lazy.MustCompile(`Aborted$`)},
	{clues: []string{"segfault at "}, kind: "SIGSEGV", pattern: lazy.MustCompile(`(?P<name>[^\s\[\]]+)\[(?P<pid>\d+)\]:? segfault at [0-9a-f]+ r?ip `)},
	{clues: []string{"traps: "}, pattern: lazy.MustCompile(`traps: (?P<name>.+?)\[(?P<pid>\d+)\] (?:trap )?(?P<how>general protection|invalid opcode|divide error|int3)`)},
	{clues: []string{"terminated abnormally"}, pattern: lazy.MustCompile(`Process (?P<pid>\d+) \((?P<name>.+)\) of user \d+ terminated abnormally with signal (?P<how>\d+)`)},
	{clues: []string{"dumped core"}, kind: "core dump", pattern: lazy.MustCompile(`Process (?P<pid>\d+) \((?P<name>.+)\) of user \d+ dumped core\.`)},
	{clues: []string{"process exited, code="}, routineKill: true, pattern: lazy.MustCompile(unitName + `[Mm]ain process exited, code=(?:exited, status=[1-9]|(?:killed|dumped), status=\d+/(?P<how>\w+))`)},
	{clues: []string{"Failed with result"}, pattern: lazy.MustCompile(unitName + `Failed with result '(?P<how>exit-code|signal|core-dump|oom-kill)'`)},
	{clues: []string{"OOM killer", "systemd-oomd killed"}, kind: outOfMemory, pattern: lazy.MustCompile(unitName + `(?:A process of this unit has been killed by the OOM killer|systemd-oomd killed )`)},
	{clues: []string{" due to memory "}, kind: outOfMemory, pattern: lazy.MustCompile(`Killed /(?:\S+/)?(?P<unit>\S+)\.(?:service|scope) due to memory (?:pressure|used)`)},
	// nginx and PHP-FPM, Apache, then PostgreSQL.
	{clues: []string{"exited on signal"}, pattern: lazy.MustCompile(`(?P<name>(?:worker|cache \w+) process|child) (?P<pid>\d+) exited on signal (?P<how>\d+)`)},
	{clues: []string{"exit signal "}, pattern: lazy.MustCompile(`(?P<name>child) pid (?P<pid>\d+) exit signal .*?\((?P<how>\d+)\)`)},
	{clues: []string{"terminated by signal"}, pattern: lazy.MustCompile(`(?P<name>[A-Za-z][A-Za-z ]*(?:"[^"]*")?) \(PID (?P<pid>\d+)\) was terminated by signal (?P<how>\d+)`)},
	// go run, then Docker Compose.
	{clues: []string{"exit status ", "signal: "}, alone: true, pattern: lazy.MustCompile(`(?:exit status [1-9]\d*|signal: [a-z ]+(?: \(core dumped\))?)$`)},
	{clues: []string{"exited with code "}, pattern: lazy.MustCompile(`^\S+ exited with code [1-9]\d*$`)},
	// supervisord, then pm2. Each says when a program has ended, and when it will start it no more.
	{clues: []string{"not expected)"}, kind: unexpectedExit, pattern: lazy.MustCompile(`exited: ` + supervised + ` \((?:terminated by SIG(?P<how>\w+))?.*; not expected\)$`)},
	{clues: []string{"entered FATAL state"}, kind: unexpectedExit, pattern: lazy.MustCompile(`gave up: ` + supervised + ` entered FATAL state`)},
	{clues: []string{"] via signal ["}, kind: unexpectedExit, asked: "Stopping app:", pattern: lazy.MustCompile(
		`App \[(?P<unit>[^\]]+?)(?::\d+)?\] .*exited with code (?:\[[1-9]\d*\]|\[0\] via signal \[SIG(?P<how>SEGV|ABRT|BUS|ILL|FPE|KILL)\])`)},
	{clues: []string{"unstable restarts"}, kind: unexpectedExit, pattern: lazy.MustCompile(`Script (?P<name>.+) had too many unstable restarts`)},
}

// signals maps what witnesses say to types. Signals that ask a program to stop are not in it, nor numbers that differ
// between systems.
var signals = map[string]string{
	"11": "SIGSEGV", "SEGV": "SIGSEGV", "Segmentation fault": "SIGSEGV", "general protection": "SIGSEGV",
	"6": "SIGABRT", "ABRT": "SIGABRT", "Aborted": "SIGABRT", "Abort trap": "SIGABRT",
	"7": "SIGBUS", "BUS": "SIGBUS", "Bus error": "SIGBUS",
	"4": "SIGILL", "ILL": "SIGILL", "Illegal instruction": "SIGILL", "invalid opcode": "SIGILL",
	"8": "SIGFPE", "FPE": "SIGFPE", "Floating point exception": "SIGFPE", "divide error": "SIGFPE",
	"5": "SIGTRAP", "TRAP": "SIGTRAP", "Trace/breakpoint trap": "SIGTRAP", "int3": "SIGTRAP",
	"9": "SIGKILL", "KILL": "SIGKILL", "Killed": "SIGKILL", "SYS": "SIGSYS", "oom-kill": outOfMemory,
}

func signalName(words string) string {
	if name, ok := signals[words]; ok {
		return name
	}
	return words
}

// report is what one witness said.
type report struct {
	process
	kind string
}

// hear returns what a line reports, and whether that is a crash even with none before it.
func hear(in *input) (said report, standsAlone, ok bool) {
	text := string(in.searched())
	r := in.row(nil, true)
	for i, w := range witnesses {
		if !contains(text, w.clues...) {
			continue
		}
		m := w.pattern.FindStringSubmatch(text)
		if m == nil || w.alone && !in.startsAt(len(text)-len(m[0])) {
			continue
		}
		group := func(name string) string {
			if at := w.pattern.SubexpIndex(name); at >= 0 {
				return m[at]
			}
			return ""
		}
		if w.wasAsked(in, group("unit")) {
			continue
		}
		said.process = process{Name: r.name(baseName(group("name"))), Unit: r.name(group("unit")), PID: number(group("pid")), Heard: 1 << i}
		if said.kind = signals[group("how")]; said.kind == "" {
			said.kind = w.kind
		}
		return said, said.kind != "" && (said.kind != "SIGKILL" || !w.routineKill), true
	}
	return said, false, false
}

func (w *witness) wasAsked(in *input, unit string) bool {
	if w.asked == "" || in.line.Before == nil {
		return false
	}
	before := in.line.Before.Lines()
	// A program that has come online since was not the one that was stopped.
	for _, line := range slices.Backward(before) {
		if contains(line.String(), "["+unit+":") && contains(line.String(), "] online") {
			break
		}
		if contains(line.String(), w.asked+unit+" ", "could not be stopped", "failed to kill", "still alive after") {
			return true
		}
	}
	return false
}

// death returns the crash that a line reports, which is a new one if none that is open fits, or nil.
func (f *Finder) death(in *input) *trace {
	said, standsAlone, ok := hear(in)
	if !ok {
		return nil
	}
	f.fillOpen(in.env)
	r := in.row(in.text, true)
	for _, named := range []bool{true, false} {
		for _, t := range slices.Backward(f.Open) {
			if t.explains(said, named, in.line.At) {
				t.witnessed(r, said)
				return t
			}
		}
	}
	if !standsAlone {
		return nil
	}
	t := &trace{Runtime: "death", cause: cause{Type: r.name(said.kind)}}
	t.witnessed(r, said)
	t.Top = r.name(instance.ReplaceAllString(said.Name.String()+said.Unit.String(), ""))
	t.start(in)
	f.add(in, t)
	return t
}

// instance matches what differs between the runs of one unit: "worker@3", "docker-4f9a…", "session-12".
var instance = lazy.MustCompile(`@.*|-r?[0-9a-f]{12,}$|-u?\d+$`)

// explains reports whether a death is this crash's, by its name or else by being right after it.
func (t *trace) explains(said report, named bool, at time.Time) bool {
	p, after := t.Process, at.Sub(t.Last)
	killed := said.kind == outOfMemory || said.kind == "SIGKILL"
	switch {
	case !t.Sure, p.Heard&said.Heard != 0, after > namedTime, !t.Fatal && t.Gap > nearLines:
		return false
	case killed && t.Type.String() != outOfMemory && t.Type.String() != "SIGKILL":
		return false
	case !p.Unit.IsZero() && !said.Unit.IsZero():
		return p.Unit == said.Unit
	case p.PID != 0 && said.PID != 0:
		return p.PID == said.PID
	case named:
		return sameProgram(p.Name.String(), said.Name.String()+said.Unit.String()) || sameProgram(p.Unit.String(), said.Name.String())
	case !t.Fatal && said.kind != "" && said.kind != unexpectedExit && !t.Uncaught: // A logged exception does not raise a signal.
		return false
	}
	return t.Idle <= nearLines && (after <= nearTime || t.Idle == 0 && p.Name.IsZero())
}

// sameProgram allows for the kernel, which cuts names to 15 bytes, and for units such as "postgresql@16-main".
func sameProgram(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

func (t *trace) witnessed(r row, said report) {
	p := &t.Process
	if p.Heard |= said.Heard; p.Name.IsZero() {
		p.Name = said.Name
	}
	if p.Unit.IsZero() {
		p.Unit = said.Unit
	}
	if p.PID == 0 {
		p.PID = said.PID
	}
	if t.Runtime == "death" && said.kind != "" && (t.Type.String() == "core dump" || said.kind == outOfMemory) {
		t.Type = r.name(said.kind)
	}
	t.Wordy, t.path = false, 0
	t.dies()
	t.quote(r)
}

// stepDeath takes what a witness adds: the kernel's dump of the code, or systemd-coredump's stacks.
func stepDeath(t *trace, r row) bool {
	if r.starts("#") && r.is(nativeFrame) {
		if t.Depth++; t.Depth <= quotedFrames {
			t.quote(r)
		}
		return true
	}
	return r.starts("Stack trace of thread ", "ELF object binary") || r.kernel && contains(r.text, "Code: ")
}
