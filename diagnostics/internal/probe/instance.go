package probe

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// Instance is one run of a process, which no later process with the same pid can be taken for.
type Instance struct {
	PID int `json:"pid"`
	// Started counts from an instant of the system's choosing, and Domain says where it and the pid have a meaning.
	Started time.Duration `json:"started"`
	Domain  string        `json:"domain,omitempty"`
}

// entry is a process as the system lists it.
type entry struct {
	parent  int
	started time.Duration
}

// Self returns this process, or the zero Instance if it cannot be inspected.
func Self() Instance {
	e, err := lookUp(os.Getpid())
	if err != nil {
		return Instance{}
	}
	return Instance{os.Getpid(), e.started, domain()}
}

// shells stand between a program and the command that it runs.
var shells = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "nu", "csh", "tcsh", "cmd", "powershell", "pwsh"}

func isShell(name string) bool {
	return slices.Contains(shells, strings.TrimSuffix(strings.ToLower(name), ".exe"))
}

// Caller returns the nearest process above this one that is no shell, or the zero Instance. It also reports whether
// that runs the given program. Otherwise it may be a wrapper, whose end would prove nothing.
func Caller(program string) (caller Instance, isProgram bool) {
	const maxShells = 8
	pid := os.Getppid()
	for range maxShells {
		e, err := lookUp(pid)
		if err != nil {
			break
		}
		p := &process.Process{Pid: int32(pid)}
		name, _ := p.Name()
		if isShell(name) {
			pid = e.parent
			continue
		}
		executable, _ := p.Exe()
		isProgram = slices.ContainsFunc(append(invocation(p), name, executable), func(text string) bool { return names(text, []string{program}) })
		if pid == 1 && !isProgram { // it has only adopted this one
			break
		}
		return Instance{pid, e.started, domain()}, isProgram
	}
	return Instance{}, false
}

// invocation returns a process's first two arguments that are no options: the program, and perhaps its script.
func invocation(p *process.Process) []string {
	arguments, _ := p.CmdlineSlice()
	arguments = slices.DeleteFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "-") })
	return arguments[:min(len(arguments), 2)]
}

// Life says whether the run still goes on. It is Unknown from another machine or container.
func (i Instance) Life() Life {
	if i.PID <= 0 || i.Domain != domain() {
		return Unknown
	}
	switch e, err := lookUp(i.PID); {
	case err == nil && e.started == i.Started:
		return Alive
	case err == nil || isGone(err):
		return Gone
	}
	return Unknown
}

// Runs looks for a child that started after a given instant, as Started counts, and that runs one of some shell
// commands. It returns how long after that instant the child started.
func (i Instance) Runs(commands []string, after time.Duration) (delay time.Duration, found bool) {
	pids, _ := process.Pids() // without the list, nothing is seen to run
	for _, pid := range pids {
		e, err := lookUp(int(pid))
		if err != nil || e.parent != i.PID || e.started <= after {
			continue
		}
		child := &process.Process{Pid: pid}
		name, _ := child.Name()
		arguments, _ := child.CmdlineSlice()
		if slices.ContainsFunc(commands, func(command string) bool { return runs(name, arguments, command) }) {
			return e.started - after, true
		}
	}
	return 0, false
}

// runs reports whether a process is a shell or wrapper that was given the command, or one of the command's programs,
// which a shell has become. It compares only the names of programs, since the command is redacted and may be cut.
func runs(name string, arguments []string, command string) bool {
	wanted, given := baseWords(command), baseWords(strings.Join(arguments, " "))
	if len(wanted) == 0 || len(given) == 0 {
		return false
	}
	return slices.Contains(given, wanted[0]) || !isShell(name) && (slices.Contains(wanted, name) || slices.Contains(wanted, given[0]))
}

// baseWords returns the words of a command line, each without its folders.
func baseWords(line string) []string {
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n;&|(){}<>='\"`", r) })
	for i, word := range words {
		words[i] = filepath.Base(word)
	}
	return words
}
