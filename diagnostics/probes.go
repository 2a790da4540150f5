package diagnostics

import (
	"context"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const probeFormat = "probe"

var notProbed = redact.Const("nothing is probed with --now")

// Probe names something that should be up. It sets one of PIDFile, Process, TCP and HTTP, or the first two together.
type Probe struct {
	// Name is unique among probes, and has no slash. Globs that select sources match it.
	Name string
	// PIDFile is a path, Process a program's name, TCP a host and port, and HTTP a URL.
	PIDFile, Process, TCP, HTTP string
}

// readProbe tries the probe. Unless that gives an answer the source is not settled, and what was known stays.
func (p *pass) readProbe(ctx context.Context) error {
	p.summary.Format = probeFormat
	if !p.settings.Probe {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Reason: notProbed})
		return nil
	}
	target := probe.Target{PIDFile: p.probe.PIDFile, Process: p.probe.Process, TCP: p.probe.TCP, HTTP: p.probe.HTTP}
	var sleeps []fold.Span
	for _, sleep := range p.settings.Sleeps {
		sleeps = append(sleeps, fold.Span(sleep))
	}
	state, err := probe.Look(ctx, &p.env, target, p.summary.Probe, sleeps)
	if err != nil && ctx.Err() != nil {
		p.reading.Skipped = append(p.reading.Skipped, Skip{Reason: backlog})
		return nil
	}
	if err != nil {
		return err
	}
	p.reading.Notes = state.Notes()
	p.summary.Probe, p.summary.Gone, p.settled = state, false, true
	return p.commit()
}

// probed raises what a probe has found.
func (j *judgement) probed(src *source) {
	if src.probe == nil {
		return
	}
	r := j.settings.Redactor
	for _, f := range src.summary.Probe.Findings(src.probe.Name, r.Text(src.probe.Name), r.Text(src.key())) {
		j.raise(finding.Condition{Finding: f, Basis: []string{src.key()}})
	}
}
