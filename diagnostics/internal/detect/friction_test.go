package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestFriction(t *testing.T) {
	for name, c := range map[string]struct {
		output   string
		outcome  transcript.Outcome
		sessions int
		after    time.Duration
		title    string
	}{
		"bash":                       {"bash: line 1: pnpm: command not found", transcript.Failed, 3, 0, "`pnpm`: command not found, in 3 sessions"},
		"zsh":                        {"Exit code 127\n(eval):1: command not found: python", transcript.Failed, 4, 0, "`python`: command not found, in 4 sessions"},
		"dash":                       {"/bin/sh: 1: rg: not found", transcript.Failed, 3, 0, "`rg`"},
		"windows":                    {"'make' is not recognized as an internal or external command", transcript.Failed, 3, 0, "`make`"},
		"python":                     {"ModuleNotFoundError: No module named 'yaml'", transcript.Failed, 3, 0, "`yaml`: module not found"},
		"node":                       {"Error: Cannot find module '@shop/ui'", transcript.Failed, 3, 0, "`@shop/ui`"},
		"permission":                 {"bash: ./deploy.sh: Permission denied", transcript.Failed, 3, 0, "`./deploy.sh`: permission denied"},
		"a shebang":                  {"/usr/bin/env: 'node': No such file or directory", transcript.Failed, 3, 0, "`node`: command not found"},
		"ruby":                       {"LoadError: cannot load such file -- rspec", transcript.Failed, 3, 0, "`rspec`: module not found"},
		"go":                         {"open /var/cache/go: permission denied\nFAIL", transcript.Failed, 3, 0, "`/var/cache/go`: permission denied"},
		"a sandbox":                  {"mkdir: /opt/x: Operation not permitted", transcript.Failed, 3, 0, "`/opt/x`"},
		"a tool that nobody allowed": {"Claude requested permissions to use WebFetch, but you haven't granted it yet.", transcript.Failed, 3, 0, "`WebFetch`"},

		"two sessions":           {"bash: pnpm: command not found", transcript.Failed, 2, 0, ""},
		"last month":             {"bash: pnpm: command not found", transcript.Failed, 3, 30 * day, ""},
		"quoted in a good call":  {"bash: pnpm: command not found", transcript.Succeeded, 3, 0, ""},
		"a failing test":         {"FAIL: user not found", transcript.Failed, 3, 0, ""},
		"the project's own file": {"Error: Cannot find module './cart'", transcript.Failed, 3, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var friction Friction
			for range c.sessions {
				twice := script{called("a", "x", c.outcome, c.output), in("child", run("b", "y")), in("child", result("b", c.outcome, c.output))}
				friction.Add(scene{script: twice, after: c.after}.play(t).Case)
			}
			var sum finding.Finding
			for _, part := range friction.Findings {
				sum.Merge(part)
			}
			if c.title == "" {
				assert.Zero(t, sum.Count)
				return
			}
			assert.Contains(t, sum.Title.String(), c.title)
			assert.EqualValues(t, 2*c.sessions, sum.Count)
		})
	}
}
