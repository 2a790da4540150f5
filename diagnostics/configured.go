package diagnostics

import (
	"context"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// The key of a command or a probe is its name after one of these. No absolute path starts so.
const (
	commandPrefix = "command:"
	probePrefix   = "probe:"
)

// maxCommands bounds the outputs that are held at once, and maxProbes the connections.
const (
	maxCommands = 4
	maxProbes   = 32
)

// configuredName returns the name in the key of a command or a probe.
func configuredName(key string) (name string, ok bool) {
	if name, ok = strings.CutPrefix(key, commandPrefix); ok {
		return name, true
	}
	return strings.CutPrefix(key, probePrefix)
}

// IsConfigured reports whether the source is a command or a probe, either of which may reach another machine.
func (r Reading) IsConfigured() bool {
	_, ok := configuredName(r.Path.String())
	return ok
}

// isConfigured reports whether the source is a command or a probe, now or formerly.
func (s *source) isConfigured() bool {
	_, ok := configuredName(s.key())
	return ok
}

// takeConfigured adds the commands and probes to the sources.
func (s *Scan) takeConfigured() {
	take := func(key string) *source {
		if s.policy.unread(key) {
			return &source{}
		}
		if s.sources[key] == nil {
			s.sources[key] = &source{saved: Saved{Source: key}}
		}
		s.searched, s.found[key] = append(s.searched, key), true
		return s.sources[key]
	}
	for _, command := range s.settings.Commands {
		take(commandPrefix + command.Name).command = &command
	}
	for _, probe := range s.settings.Probes {
		take(probePrefix + probe.Name).probe = &probe
	}
}

// startConfigured reads the commands and probes beside the files, so that neither a backlog nor a slow command keeps
// the others from their turn.
func startConfigured(sources []*source, read func(i int)) (wait func()) {
	chosen := map[string][]int{} // before any is read, which rewrites it
	for i, src := range sources {
		if name, ok := configuredName(src.key()); ok {
			prefix := strings.TrimSuffix(src.key(), name)
			chosen[prefix] = append(chosen[prefix], i)
		}
	}
	var kinds sync.WaitGroup
	for prefix, limit := range map[string]int{commandPrefix: maxCommands, probePrefix: maxProbes} {
		kinds.Go(func() {
			var group errgroup.Group
			group.SetLimit(limit)
			for _, i := range chosen[prefix] {
				group.Go(func() error {
					read(i)
					return nil
				})
			}
			_ = group.Wait() // a source's trouble is in its reading
		})
	}
	return kinds.Wait
}

// readConfigured reads a command or a probe. One that the settings no longer name has vanished.
func (p *pass) readConfigured(ctx context.Context) error {
	switch {
	case p.command != nil:
		return p.readCommand(ctx)
	case p.probe != nil:
		return p.readProbe(ctx)
	}
	return p.vanish()
}

// noteUnmatched tells of each Log whose glob matches no source, of this cycle or an earlier one.
func (s *Scan) noteUnmatched() {
	r := s.settings.Redactor
	told := map[string]bool{"": true}
	for _, log := range s.settings.Logs {
		if told[log.Match] {
			continue
		}
		told[log.Match] = true
		glob := newSelection(r, []string{log.Match})
		if !s.hasSource(glob.hasPath) {
			note := redact.Sprintf("a [[log]] or [[rule]] in the config is for %s, which matches no source; check the glob", r.Text(log.Match))
			s.passedOver = append(s.passedOver, Reading{Path: r.Text(log.Match), Skipped: []Skip{}, Notes: []redact.Text{note}})
		}
	}
}

func (s *Scan) hasSource(matches func(key string) bool) bool {
	for key := range s.sources {
		if matches(key) {
			return true
		}
	}
	for e := range s.dormant.all {
		if matches(e.key) {
			return true
		}
	}
	return false
}
