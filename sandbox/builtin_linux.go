package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

const (
	// initName is the program name under which this program is the first process of a built-in sandbox.
	initName = "snagwatch-sandbox-init"
	// That process writes to reportFD either started, or why the command could not start.
	reportFD = 3
	started  = "started"
)

func runBuiltin(ctx context.Context, c Command, out *capture) (int, error) {
	c.Mounts = view(c)
	order, err := json.Marshal(c)
	if err != nil {
		return 0, err
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{initName}, Env: []string{}, Stdin: bytes.NewReader(order),
		ExtraFiles: []*os.File{reporter}, SysProcAttr: namespaces(c.Network),
	}
	if err := supervise(ctx, cmd, c.Limits, out, func() int { return cmd.Process.Pid }); err != nil {
		return 0, fmt.Errorf("make namespaces: %w", err)
	}
	switch report, _ := io.ReadAll(reports); string(report) {
	case started:
		return cmd.ProcessState.ExitCode(), nil
	case "":
		return 0, out.complaint()
	default:
		return 0, errors.New(string(report))
	}
}

func namespaces(network bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: inside(os.Geteuid()), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: inside(os.Getegid()), HostID: os.Getegid(), Size: 1}},
		// An ordinary user would otherwise lose, on exec, what it takes to furnish the namespaces.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_SYS_RESOURCE},
		Setsid:      true,
		Pdeathsig:   unix.SIGKILL,
	}
	if !network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	return attr
}

func init() {
	if len(os.Args) != 1 || os.Args[0] != initName || os.Getpid() != 1 {
		return
	}
	// Capabilities belong to a thread, so the one that drops them must be the one that starts the command.
	runtime.LockOSThread()
	unix.CloseOnExec(reportFD)
	report := os.NewFile(reportFD, "report")
	pid, err := startConfined()
	if err != nil {
		_, _ = report.WriteString(err.Error())
		syscall.Exit(1)
	}
	_, _ = report.WriteString(started)
	syscall.Exit(reapUntil(pid)) // os.Exit would run the exit hooks of a coverage or race build
}

func startConfined() (pid int, err error) {
	var c Command
	if err := json.NewDecoder(os.Stdin).Decode(&c); err != nil {
		return 0, fmt.Errorf("read the command: %w", err)
	}
	for _, step := range []func(Command) error{buildRoot, setUpNetwork, restrictFiles, dropPrivileges} {
		if err := step(c); err != nil {
			return 0, err
		}
	}
	if err := os.Chdir(c.Dir); err != nil {
		return 0, err
	}
	for _, variable := range append([]string{"PATH=/usr/bin:/bin"}, c.Env...) {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", path) // for the look-up of Args[0]
		}
	}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append([]string{}, c.Env...), os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return cmd.Process.Pid, nil
}

func setUpNetwork(c Command) error {
	if err := unix.Sethostname([]byte(hostname)); err != nil || c.Network {
		return os.NewSyscallError("sethostname", err)
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return os.NewSyscallError("bring up the loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
}

// restrictFiles repeats with Landlock what the mounts already say. On a kernel without Landlock the mounts stand alone.
func restrictFiles(c Command) error {
	rules := []landlock.Rule{landlock.RODirs("/"), landlock.RWDirs(scratchPaths...).WithRefer(), landlock.RWFiles("/dev")}
	for _, m := range c.Mounts {
		if info, err := os.Stat(m.At); m.Writable && err == nil && info.IsDir() {
			rules = append(rules, landlock.RWDirs(m.At).WithRefer())
		} else if m.Writable {
			rules = append(rules, landlock.RWFiles(m.At))
		}
	}
	return landlock.V3.BestEffort().RestrictPaths(rules...)
}

func dropPrivileges(Command) error {
	for capability := uintptr(0); ; capability++ {
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the kernel's last capability
		} else if err != nil {
			return os.NewSyscallError("drop a capability", err)
		}
	}
	var none [2]unix.CapUserData
	return os.NewSyscallError("drop privileges", errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		// This process's other threads keep their capabilities, so the command must not be able to trace it.
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
	))
}

// reapUntil collects orphans, as a first process must, until pid ends, and returns its exit code.
func reapUntil(pid int) int {
	for {
		var status unix.WaitStatus
		switch ended, err := unix.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 1
		case ended == pid && status.Signaled():
			return 128 + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}
