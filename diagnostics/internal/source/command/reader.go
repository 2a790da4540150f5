package command

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source/logfile"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	defaultTimeout     = 30 * time.Second
	defaultOutputLimit = 16 << 20
	// A failed command's last words are its last lastWordLines lines, in at most lastWordBytes each. They are redacted
	// with up to lastWordContext bytes before them, which may show that they are part of a key.
	lastWordLines   = 3
	lastWordBytes   = 200
	lastWordContext = 64 << 10
)

var unfinished = redact.Const("the output of a command that failed or was stopped is not read")

// Content is what has been learned from a command: its lines as a log, and which of them it has shown.
type Content struct {
	logfile.Content
	Shown *State
}

// Reader runs a command, and reads the lines that its last run did not show.
type Reader source.Command

// Read implements [source.Reader].
func (r Reader) Read(ctx context.Context, p *source.Pass) error {
	out, err := Run(ctx, source.Command(r))
	if err != nil {
		return runFailed(ctx, p, out, err)
	}
	content, ok := p.Summary.Content.(*Content)
	if !ok {
		content = &Content{Content: logfile.Content{Log: logfile.Of(p.Source)}, Shown: &State{}}
		p.Summary.Content = content
	}
	var sink source.Sink
	before := content.Shown.Bytes
	skips := content.Shown.Advance(out, p.Key(), func(line tail.Line) {
		if sink == nil {
			sink = content.Sink(p, out.Sample())
		}
		sink.Line(&p.Env, &line)
	})
	if sink != nil {
		if err := sink.Flush(&p.Env); err != nil {
			return err
		}
	}
	p.Reading.BytesRead = content.Shown.Bytes - before
	p.Reading.Skipped = append(p.Reading.Skipped, source.Recurring(skips)...)
	p.Summary.Skipped = source.AddSkips(p.Summary.RecentSkips(p.Config.Now), skips, p.Config.Now)
	p.Summary.Gone = false
	p.Settled = true
	return p.Commit()
}

// runFailed reports a failed run. It leaves the state alone, so that the next run that succeeds makes up for this one.
func runFailed(ctx context.Context, p *source.Pass, out *Output, err error) error {
	if ctx.Err() != nil {
		p.Skip(out.Size(), source.Backlog)
		return nil
	}
	if out.Size() > 0 {
		p.Skip(out.Size(), unfinished)
	}
	if words := lastWords(p.Config.Redactor, out.LastWords()); !words.IsZero() {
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
