package verify

import (
	"context"
	"strings"

	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var (
	// located matches a line that points into a file, as in "a.go:3:", "  3:14  error" and "a.ts(3,14)".
	located = lazy.MustCompile(`\.\w+:\d+|^\s*\d+:\d+\s|\(\d+,\d+\)|\bline \d+`)
	number  = lazy.MustCompile(`\s*\b\d+(?:\.\d+)?\s*|\s+`)
)

// complaints are a linter's lines that point into a file, or all its lines if none does. The others are totals and
// quoted source, which a harmless change alters.
func complaints(r run) []string {
	var pointing, all []string
	for line := range strings.Lines(string(r.Output)) {
		line = strings.TrimSpace(line)
		if line != "" {
			all = append(all, line)
		}
		if located.MatchString(line) {
			pointing = append(pointing, line)
		}
	}
	if pointing != nil {
		return pointing
	}
	return append(all, "the linter failed")
}

// complaintKey is the same for a complaint that has only moved.
func complaintKey(line string) string { return digest(number.ReplaceAllString(line, " ")) }

func countComplaints(r run) map[string]int {
	counts := map[string]int{}
	for _, line := range complaints(r) {
		counts[complaintKey(line)]++
	}
	return counts
}

// newComplaints are those of r beyond the known counts.
func newComplaints(known map[string]int, r run) (added []string) {
	if r.succeeded() {
		return nil
	}
	seen := map[string]int{}
	for _, line := range complaints(r) {
		key := complaintKey(line)
		seen[key]++
		if seen[key] > known[key] {
			added = append(added, line)
		}
	}
	return added
}

func (p *prover) lintIsNoWorse(ctx context.Context, files *variant) error {
	if p.Lint == nil {
		return nil
	}
	p.progress("running the linter with the change")
	lint, err := p.runOn(ctx, files, p.Lint)
	if err != nil {
		return err
	}
	step := report.Step{Name: redact.Const("the linter finds nothing new")}
	addTime(&step, lint.took)
	var problem redact.Text
	if added := newComplaints(p.known.Lint, lint); lint.Exceeded != "" {
		if void, err := p.baseIsStopped(ctx, redact.Const("linter"), p.Lint); err != nil || void {
			return err
		}
		problem = redact.Sprintf("the linter %s", p.stopped(lint))
	} else if added != nil {
		problem, step.Output = redact.Const("the linter has new complaints"), p.excerpt(lint, strings.Join(added, "\n"))
	}
	p.add(step, problem)
	return nil
}
