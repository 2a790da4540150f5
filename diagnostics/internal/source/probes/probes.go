// Package probes is the kind of source for a process, a port or a URL that should be up. Package probe does the asking.
package probes

import (
	"context"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/source"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var notProbed = redact.Const("nothing is probed with --now")

// Content is what a probe has found.
type Content struct{ State *probe.State }

// Judge implements [source.Content].
func (c Content) Judge(key string, config *source.Config, _ []fold.Span) []finding.Finding {
	name, _ := source.ConfiguredName(key)
	return c.State.Findings(name, config.Redactor.Text(name), config.Redactor.Text(key))
}

// Project implements [source.Content]. A probe has none.
func (Content) Project() redact.Text { return redact.Text{} }

// Reader tries a probe.
type Reader source.Probe

// Read implements [source.Reader]. Unless the probe gives an answer the source is not settled, and what was known stays.
func (r Reader) Read(ctx context.Context, p *source.Pass) error {
	p.Summary.Format = "probe"
	if !p.Config.Probe {
		p.Skip(0, notProbed)
		return nil
	}
	previous, _ := p.Summary.Content.(Content)
	target := probe.Target{PIDFile: r.PIDFile, Process: r.Process, TCP: r.TCP, HTTP: r.HTTP}
	state, err := probe.Look(ctx, &p.Env, target, previous.State, p.Config.Sleeps)
	if err != nil && ctx.Err() != nil {
		p.Skip(0, source.Backlog)
		return nil
	}
	if err != nil {
		return err
	}
	p.Reading.Notes = state.Notes()
	p.Summary.Content = Content{state}
	p.Summary.Gone = false
	p.Settled = true
	return p.Commit()
}
