package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/shirou/gopsutil/v4/process"
)

const (
	maxPIDFileBytes = 256
	// startSlack covers the rounding of a process's start time and of a file's.
	startSlack = 5 * time.Second
)

// running is a live process.
type running struct {
	*process.Process
	name    string
	started time.Time
}

func (r running) program() uint64 { return xxhash.Sum64String(r.name) }

// inspect returns an outage for a process that is gone or a zombie.
func inspect(pid int32) (running, error) {
	p, err := process.NewProcess(pid)
	if err == nil {
		if status, err := p.Status(); err == nil && slices.Contains(status, process.Zombie) {
			return running{}, down("process %d has ended", pid)
		}
		name, nameErr := p.Name()
		started, startErr := p.CreateTime()
		if err = cmp.Or(nameErr, startErr); err == nil {
			return running{p, name, time.UnixMilli(started)}, nil
		}
	}
	if exists, existsErr := process.PidExists(pid); existsErr == nil && !exists {
		return running{}, down("process %d is gone", pid)
	}
	return running{}, fmt.Errorf("cannot inspect process %d; run snagwatch as its user, or probe a port: %w", pid, err)
}

// absent passes on an outage, unless the system hides other users' processes, as Linux does with hidepid.
func absent(outage error) error {
	if visible, _ := process.PidExists(1); !visible && runtime.GOOS == "linux" {
		return errors.New("cannot inspect other users' processes here, and found none of this user's; probe a port instead")
	}
	return outage
}

// is reports whether the process runs the program. Its arguments do not count: `less nginx` is not nginx.
func (r running) is(program string) bool {
	same := func(path string) bool {
		if runtime.GOOS == "windows" {
			return strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".exe") == strings.TrimSuffix(strings.ToLower(program), ".exe")
		}
		return filepath.Base(path) == program
	}
	if same(r.name) {
		return true
	}
	if executable, err := r.Exe(); err == nil && same(executable) {
		return true
	}
	arguments, _ := r.CmdlineSlice()
	return len(arguments) > 0 && same(arguments[0])
}

// byName returns the processes of a program, oldest first.
func byName(ctx context.Context, program string) (found []running, err error) {
	pids, err := process.PidsWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the processes; probe a port instead: %w", err)
	}
	for _, pid := range pids {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		// The name comes first, because it is cheap, and a status is not on every system.
		candidate := running{Process: &process.Process{Pid: pid}}
		if candidate.name, _ = candidate.Name(); !candidate.is(program) {
			continue
		}
		if p, inspectErr := inspect(pid); inspectErr == nil {
			found = append(found, p)
		} else if !errors.As(inspectErr, new(outage)) {
			err = inspectErr
		}
	}
	if len(found) == 0 {
		return nil, cmp.Or(err, absent(down("no process is named %s", program)))
	}
	slices.SortFunc(found, func(a, b running) int { return cmp.Or(a.started.Compare(b.started), cmp.Compare(a.Pid, b.Pid)) })
	return found, nil
}

// byPIDFile returns the process that a file names, if that is still the program that the file was written for.
func byPIDFile(path, program string, known []watched) ([]running, error) {
	pid, written, err := readPIDFile(path)
	if err != nil {
		return nil, err
	}
	p, err := inspect(pid)
	if errors.As(err, new(outage)) {
		return nil, absent(err)
	}
	if err != nil {
		return nil, err
	}
	// A process that started after the file was written was given a used pid, unless the clock was set in between.
	same := !p.started.After(written.Add(startSlack)) || len(known) > 0 && known[0].PID == pid && known[0].Program == p.program()
	if program != "" {
		same = p.is(program)
	}
	if !same {
		return nil, down("process %d is now another program (%s)", pid, p.name)
	}
	return []running{p}, nil
}

// readPIDFile takes the first word, since some servers write more below it.
func readPIDFile(path string) (pid int32, written time.Time, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, written, down("there is no pid file %s", path)
	}
	var text []byte
	if err == nil && info.Mode().IsRegular() {
		text, err = readStart(path)
	}
	if err != nil {
		return 0, written, fmt.Errorf("cannot read the pid file; check its permissions: %w", err)
	}
	// The marks and zero bytes are those of a file saved as UTF-16 or with a byte-order mark.
	words := strings.Fields(strings.NewReplacer("\ufeff", "", "\xff", "", "\xfe", "", "\x00", "").Replace(string(text)))
	if len(words) == 0 && info.Mode().IsRegular() {
		return 0, written, down("the pid file %s is empty", path)
	}
	number, err := strconv.ParseUint(append(words, "")[0], 10, 31)
	if err != nil || number == 0 {
		return 0, written, fmt.Errorf("%s does not start with a process id; check pid_file in the config", path)
	}
	return int32(number), info.ModTime(), nil
}

func readStart(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxPIDFileBytes))
}
