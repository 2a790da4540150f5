package sandbox

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// watchInterval is how often a command's processes are measured, and so how long it can be over a limit. Resource
// limits cannot do this job: RLIMIT_NPROC does not bind root, and RLIMIT_AS breaks runtimes that reserve address space.
const watchInterval = 20 * time.Millisecond

// supervise runs cmd within the limits, and closes its ExtraFiles. Once cmd has started, findInit returns the first
// process of its pid namespace, or 0 if there is none. The kernel ends every other process there before that one.
func supervise(ctx context.Context, cmd *exec.Cmd, limits Limits, out *capture, findInit func() int) error {
	// The signal that ends a sandbox with its parent is tied to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, endTime
	if err := start(cmd); err != nil {
		return err
	}
	first := findInit()
	endNamespace := func() {}
	if handle, err := unix.PidfdOpen(first, 0); err == nil {
		defer unix.Close(handle)
		endNamespace = func() { killAndAwait(handle) }
	}
	defer endNamespace()

	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the caller reads the exit code
		close(done)
	}()
	processes := tree{root: first}
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	for {
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			_ = cmd.Process.Kill()
			endNamespace()
			<-done
			return nil
		case <-tick.C:
			if limit := processes.over(limits); limit != "" {
				out.stop(limit)
			}
		}
	}
}

// start keeps from cmd any descriptor that this program was itself started with, which os/exec would pass on.
func start(cmd *exec.Cmd) error {
	for _, file := range cmd.ExtraFiles {
		defer file.Close()
	}
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			for unix.Stderr+len(cmd.ExtraFiles) < fd {
				cmd.ExtraFiles = append(cmd.ExtraFiles, nil) // a nil entry is closed in the child
			}
		}
	}
	return cmd.Start()
}

func killAndAwait(pidfd int) {
	_ = unix.PidfdSendSignal(pidfd, unix.SIGKILL, nil, 0) // it may be gone already
	for {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, int(endTime.Milliseconds()))
		if err != unix.EINTR {
			return
		}
	}
}

// tree finds the descendants of a pid namespace's first process. None can leave it, since orphans go to that process.
type tree struct {
	root int
	// inside remembers the last look, so that the machine's other processes are read only once.
	inside map[int]bool
}

// over returns the limit that the descendants exceed now, if any.
func (t *tree) over(limits Limits) exceeded {
	members := t.members()
	if len(members) > limits.Processes {
		return "process"
	}
	var threads, resident int64
	for _, pid := range members {
		status := readProc(pid, "status")
		threads += status.sum("Threads")
		resident += status.resident()
	}
	if threads > int64(limits.Processes)*threadsPerProcess {
		return "process"
	}
	if resident > limits.Memory && proportional(members) > limits.Memory {
		return "memory"
	}
	return ""
}

func (t *tree) members() []int {
	if t.root == 0 {
		return nil
	}
	entries, _ := os.ReadDir("/proc") // what was read before an error still counts
	now := map[int]bool{0: false, t.root: true}
	var isInside func(pid int) bool
	isInside = func(pid int) bool {
		if inside, ok := now[pid]; ok {
			return inside
		}
		inside, ok := t.inside[pid]
		if !ok {
			status := readProc(pid, "status")
			parent := int(status.sum("PPid"))
			inside = isInside(parent)
			if _, settled := now[parent]; status == "" || !settled {
				return false // it or its parent has just ended, so the next look decides
			}
		}
		now[pid] = inside
		return inside
	}
	var members []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != t.root && isInside(pid) {
			members = append(members, pid)
		}
	}
	t.inside = now
	return members
}

// proportional is the processes' memory with each shared page counted once, which is slower to find than resident.
func proportional(pids []int) (total int64) {
	for _, pid := range pids {
		if rollup := readProc(pid, "smaps_rollup"); strings.Contains(string(rollup), "Pss_Anon") {
			total += rollup.sum("Pss_Anon", "Pss_Shmem", "SwapPss") << 10
		} else {
			total += readProc(pid, "status").resident()
		}
	}
	return total
}

// procFile is a file of "Key: number" lines. It is empty if the process has ended.
type procFile string

func readProc(pid int, name string) procFile {
	data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return procFile(data)
}

func (f procFile) resident() int64 { return f.sum("RssAnon", "RssShmem", "VmSwap") << 10 }

func (f procFile) sum(keys ...string) (total int64) {
	for _, key := range keys {
		_, rest, _ := strings.Cut(string(f), "\n"+key+":")
		line, _, _ := strings.Cut(rest, "\n")
		n, _ := strconv.ParseInt(strings.Trim(line, " \tkB"), 10, 64)
		total += n
	}
	return total
}
