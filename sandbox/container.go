package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

const (
	// threadsPerProcess times the process limit is how many threads a command may have in all.
	threadsPerProcess = 16
	// endTime is how long a killed command may take to be gone.
	endTime = 30 * time.Second
)

// userID is a variable so that tests run by root can be an ordinary user.
var userID = os.Getuid

// container runs commands through the Docker or Podman client. The engine's cgroup holds the limits.
type container struct {
	client, image string
	// relabel has the engine give the folders an SELinux label that containers may use.
	relabel bool
	// rootless runs commands as the container's root, which under rootless Docker is the user.
	rootless bool
}

// fit returns the mechanism with the first settings under which a container can write to a private folder. As nobody but
// its owner may, what the command writes there belongs to this user.
func (e container) fit(ctx context.Context) (*Sandbox, error) {
	dir, err := trialFolder()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.client, err)
	}
	defer os.RemoveAll(dir)
	var first error
	for _, e.rootless = range []bool{false, true} {
		for _, e.relabel = range []bool{false, true} {
			s := &Sandbox{e.client, e.run}
			err := s.probe(ctx, `: >/trial/proof && echo confined`, Mount{Host: dir, At: "/trial", Writable: true, Relabel: true})
			switch {
			case err == nil:
				return s, nil
			case first == nil && !errors.Is(err, errTrial): // the engine itself fails
				return nil, err
			}
			first = cmp.Or(first, err)
		}
	}
	return nil, fmt.Errorf("%w; its containers must be able to write to this user's folders, such as %s", first, dir)
}

// trialFolder makes a folder of mode 0700. It is below the home folder if possible, as an engine in a virtual machine may
// see no other.
func trialFolder() (string, error) {
	if cache, err := os.UserCacheDir(); err == nil {
		if dir, err := os.MkdirTemp(cache, "snagwatch-trial-"); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", "snagwatch-trial-")
}

func (e container) run(ctx context.Context, c Command, out *capture) (int, error) {
	if e.image == "" || e.image[0] == '-' {
		return 0, errors.New("no image is named")
	}
	// In a file, the values stay out of the machine's process list.
	env, err := os.CreateTemp("", "snagwatch-env-")
	if err != nil {
		return 0, err
	}
	defer os.Remove(env.Name())
	_, err = env.WriteString(strings.Join(c.Env, "\n") + "\n")
	if err := errors.Join(err, env.Close()); err != nil {
		return 0, err
	}

	name := "snagwatch-" + strings.ToLower(rand.Text())
	cmd := exec.CommandContext(ctx, e.client, e.arguments(c, name, env.Name())...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = out, out, endTime
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	_ = cmd.Wait() // the exit code says it all
	e.remove(ctx, name)
	switch code := cmd.ProcessState.ExitCode(); code {
	case -1, 125: // the client or the engine failed
		return 0, out.complaint()
	case 137: // SIGKILL, which is how the engine enforces memory
		out.stop(exceeded("memory"))
		return code, nil
	default:
		return code, nil
	}
}

// remove ends the container, which killing the client does not. It fails harmlessly if --rm got there first.
func (e container) remove(ctx context.Context, name string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), endTime)
	defer cancel()
	_ = exec.CommandContext(ctx, e.client, "rm", "--force", "--volumes", name).Run()
}

func (e container) arguments(c Command, name, envFile string) []string {
	memory := strconv.FormatInt(c.Limits.Memory, 10)
	args := []string{
		"run", "--rm", "--init", "--name", name, "--read-only", "--log-driver", "none",
		"--cap-drop", "ALL", "--security-opt", "no-new-privileges",
		"--memory", memory, "--memory-swap", memory, "--pids-limit", strconv.Itoa(c.Limits.Processes * threadsPerProcess),
		"--tmpfs", "/tmp:rw,exec,mode=1777,size=" + memory, "--env-file", envFile, "--workdir", c.Dir,
	}
	if !c.Network {
		args = append(args, "--network", "none")
	}
	if e.client == "podman" {
		args = append(args, "--http-proxy=false")
	}
	// What the command writes must belong to this user, who has to delete it. Windows has no uid.
	switch uid := userID(); {
	case e.rootless:
		args = append(args, "--user", "0:0")
	case uid > 0 && e.client == "podman":
		args = append(args, "--userns", "keep-id")
	case uid >= 0:
		args = append(args, "--user", fmt.Sprintf("%d:%d", uid, os.Getgid()))
	}
	for _, m := range c.Mounts {
		args = append(args, e.mount(m)...)
	}
	return append(append(args, "--entrypoint", c.Args[0], e.image), c.Args[1:]...)
}

// mount returns the flag for a mount. Docker relabels only with --volume, which cannot take a path with a colon.
func (e container) mount(m Mount) []string {
	relabel := e.relabel && m.Relabel
	if relabel && e.client == "docker" && !strings.Contains(m.Host+m.At, ":") {
		if m.Writable {
			return []string{"--volume", m.Host + ":" + m.At + ":z"}
		}
		return []string{"--volume", m.Host + ":" + m.At + ":ro,z"}
	}
	mount := "type=bind," + csvField("source="+m.Host) + "," + csvField("target="+m.At)
	if !m.Writable {
		mount += ",readonly"
	}
	if relabel && e.client == "podman" {
		mount += ",relabel=shared"
	}
	return []string{"--mount", mount}
}

// csvField quotes a part of --mount, so that a comma in a path cannot add an option.
func csvField(s string) string {
	if !strings.ContainsAny(s, ",\"\n") {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
}
