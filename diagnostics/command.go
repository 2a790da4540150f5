package diagnostics

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/command"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	defaultCommandTimeout = 30 * time.Second
	defaultOutputLimit    = 16 << 20
	// A failed command's last words are its last lastWordLines lines, in at most lastWordBytes each. They are redacted
	// with up to lastWordContext bytes before them, which may show that they are part of a key.
	lastWordLines   = 3
	lastWordBytes   = 200
	lastWordContext = 64 << 10
)

var unfinished = redact.Const("the output of a command that failed or was stopped is not read")

// Command is a program whose output is read as a log, such as journalctl.
type Command struct {
	// Name is unique among commands, and has no slash. Globs that select sources match it.
	Name string
	// Args holds the program and its arguments. No shell reads them.
	Args []string
	// Env is its whole environment, and Dir its working folder.
	Env []string
	Dir string
	// Timeout is 30 seconds if it is zero.
	Timeout time.Duration
	// OutputLimit is how many of each stream's newest bytes are read. It is 16 MiB if it is zero.
	OutputLimit int
}

// readCommand runs the command, and folds the lines that its last run did not show.
func (p *pass) readCommand(ctx context.Context) error {
	c := p.command
	out, err := command.Run(ctx, command.Spec{
		Args: c.Args, Env: c.Env, Dir: c.Dir,
		Timeout: cmp.Or(c.Timeout, defaultCommandTimeout), Limit: cmp.Or(c.OutputLimit, defaultOutputLimit),
	})
	if err != nil {
		return p.commandFailed(ctx, out, err)
	}
	if p.summary.Command == nil {
		p.summary.Command = &command.State{}
	}
	var into folder
	state, before := p.summary.Command, p.summary.Command.Bytes
	skips := state.Advance(out, p.key(), func(line tail.Line) {
		if into == nil {
			into = p.logFolder(out.Sample())
		}
		into.Line(&p.env, line)
	})
	if into != nil {
		if err := into.Flush(&p.env); err != nil {
			return err
		}
	}
	p.reading.BytesRead, p.reading.Skipped = state.Bytes-before, append(p.reading.Skipped, recurring(skips)...)
	p.summary.Skipped = withSkips(p.summary.recentSkips(p.settings.Now), skips, p.settings.Now)
	p.summary.Gone, p.settled = false, true
	return p.commit()
}

// commandFailed leaves the state alone, so that the next run that succeeds makes up for this one.
func (p *pass) commandFailed(ctx context.Context, out *command.Output, err error) error {
	if ctx.Err() != nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: out.Size(), Reason: backlog})
		return nil
	}
	if out.Size() > 0 {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Bytes: out.Size(), Reason: unfinished})
	}
	if words := lastWords(p.settings.Redactor, out.LastWords()); !words.IsZero() {
		return fmt.Errorf("%w; its last words: %s", err, words)
	}
	return err
}

func lastWords(r *redact.Redactor, text []byte) redact.Text {
	if excess := len(text) - lastWordContext; excess > 0 {
		_, text, _ = bytes.Cut(text[excess:], []byte("\n"))
	}
	lines := slices.Collect(bytes.Lines([]byte(r.Text(string(text)).String())))
	var words []redact.Text
	for _, line := range lines[max(len(lines)-lastWordLines, 0):] {
		words = append(words, r.Head(line, lastWordBytes).OneLine())
	}
	return redact.Join(words, " / ")
}
