// Package agentcli puts one prompt to a coding agent's program, so that its login stands in for an API key. The program
// runs once, in an empty folder, with no tool, hook, plugin, MCP server or instruction file. It gets the prompt on
// standard input, and of the environment only what it needs to log in and connect.
package agentcli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/child"
)

const (
	// maxOutputBytes bounds all that a program prints. Copilot repeats the prompt, and wraps each word of its answer.
	maxOutputBytes = 32 << 20
	// maxComplaintBytes is how much of the end of standard error is kept.
	maxComplaintBytes = 4 << 10
	// pipeDelay is how long something that the program left running may hold its pipes open.
	pipeDelay = 2 * time.Second
)

// ErrNotStarted is wrapped by the error of a program that never ran, and so cost nothing.
var ErrNotStarted = errors.New("cannot start")

// Request is one prompt. Key and Effort may be empty.
type Request struct {
	Provider           config.Provider
	Model, Key, Effort string
	System, User       string
	// Limit is the most tokens that the model may write, for a program that takes a limit.
	Limit int
}

// Reply is what a program reported. None of it is redacted.
type Reply struct {
	Text string
	// CalledTool and CutOff each say that the model did something else than answer. The program is ended at once.
	CalledTool, CutOff bool
	// Failure is why the program got no answer, in its own words.
	Failure string
	// The counts are 0 if the program gave none.
	PromptTokens, AnswerTokens int
}

// Ask runs the provider's program. With an error, the program was not started or did not finish.
func Ask(ctx context.Context, request Request) (Reply, error) {
	p, name := programs[request.Provider], request.Provider.Program()
	path, err := exec.LookPath(name)
	if err != nil {
		return Reply{}, fmt.Errorf("%w %s: it is not on PATH", ErrNotStarted, name)
	}
	dir, err := os.MkdirTemp("", "snagwatch-model-")
	if err != nil {
		return Reply{}, fmt.Errorf("%w %s: %w", ErrNotStarted, name, err)
	}
	defer os.RemoveAll(dir)
	r, err := p.newRun(request, dir)
	if err != nil {
		return Reply{}, fmt.Errorf("%w %s: %w", ErrNotStarted, name, err)
	}
	reply, err := r.execute(ctx, path, p.read)
	if p.finish != nil {
		err = errors.Join(err, p.finish(r, &reply))
	}
	return reply, err
}

// run is one start of a program.
type run struct {
	Request
	// own is a private folder for the program's settings and state. work, where it starts, stays empty.
	own, work string
	// theirs is the folder of the user's own settings for the program.
	theirs string
	args   []string
	// env may name a variable twice, and then the last value holds.
	env   []string
	input string
}

func (p program) newRun(request Request, dir string) (*run, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &run{Request: request, own: filepath.Join(dir, "own"), work: filepath.Join(dir, "work"), env: inherited(p.variables)}
	r.theirs, err = filepath.Abs(cmp.Or(os.Getenv(p.folderVariable), filepath.Join(config.Home(os.Getenv), p.folder)))
	if err != nil {
		return nil, err
	}
	if request.Key != "" {
		r.env = append(r.env, config.Model{Provider: request.Provider}.KeyVariable()+"="+request.Key)
	}
	if err := errors.Join(os.Mkdir(r.own, 0o700), os.Mkdir(r.work, 0o700)); err != nil {
		return nil, err
	}
	return r, p.prepare(r)
}

// execute runs the program, and hands each line of JSON that it prints to read.
func (r *run) execute(ctx context.Context, path string, read func(gjson.Result, *Reply)) (Reply, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	output, printed := io.Pipe()
	var complaints tail
	cmd := exec.CommandContext(running, path, r.args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.work, r.env, pipeDelay
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(r.input), printed, &complaints
	end, err := child.Start(cmd)
	if err != nil {
		return Reply{}, fmt.Errorf("%w %s: %w", ErrNotStarted, r.Provider.Program(), err)
	}
	defer end()
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Wait()
		_ = printed.Close()
	}()

	reply, tooLong := readEvents(output, read)
	stop()
	_ = output.Close()
	exit := <-ended
	switch {
	case reply.CalledTool, reply.CutOff:
	case ctx.Err() != nil:
		return Reply{}, ctx.Err()
	case tooLong:
		return Reply{}, fmt.Errorf("%s printed over %d MiB", r.Provider.Program(), maxOutputBytes>>20)
	case exit != nil && !errors.Is(exit, exec.ErrWaitDelay):
		reply.Failure = cmp.Or(reply.Failure, complaints.cause(), exit.Error())
	}
	return reply, nil
}

// readEvents reads to the end of the output, or until the reply can no longer be an answer.
func readEvents(output io.Reader, read func(gjson.Result, *Reply)) (reply Reply, tooLong bool) {
	limited := &io.LimitedReader{R: output, N: maxOutputBytes}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxOutputBytes)
	for !reply.CalledTool && !reply.CutOff && lines.Scan() {
		read(gjson.Parse(lines.Text()), &reply)
	}
	return reply, limited.N == 0
}

// tail keeps the end of what is written to it.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	if over := len(t.text) - maxComplaintBytes; over > 0 {
		// Whole lines go, since the redactor may not know the rest of a secret that was cut.
		_, rest, _ := strings.Cut(string(t.text[over:]), "\n")
		t.text = []byte(rest)
	}
	return len(p), nil
}

// cause returns the text from its first line that starts with "error", or else all of it. Warnings come before that.
func (t *tail) cause() string {
	text := strings.TrimSpace(string(t.text))
	at := 0
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.ToLower(line), "error") {
			return text[at:]
		}
		at += len(line)
	}
	return text
}
