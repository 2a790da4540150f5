package instruct

import (
	"context"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/agent/internal/fix/verify"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// trial is a lesson of the project shop, a repository, and perhaps a model.
type trial struct {
	obstacle        finding.Obstacle
	subject, failed string
	// sessions holds what worked in each or, after a refusal, what was said.
	sessions []string
	files    map[string]string
	answer   string

	prompt string
	claim  verify.Claim
}

func noScript(worked ...string) *trial {
	return &trial{
		obstacle: finding.MissingScript, subject: "test:unit", failed: "npm run test:unit", sessions: worked,
		files: map[string]string{"package.json": `{"scripts": {"check": "node t.js"}}`, "AGENTS.md": "Be brief.\n"},
	}
}

func (c *trial) run(t *testing.T) (proposal.Proposal, error) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	lesson := &finding.Lesson{Obstacle: c.obstacle, Subject: r.Text(c.subject)}
	for _, text := range c.sessions {
		a := finding.Attempt{Project: r.Text("Shop"), Agent: "claude", Failed: r.Text(c.failed), Worked: r.Text(text)}
		if c.obstacle == finding.Refusal {
			a.Said, a.Worked = a.Worked, redact.Text{}
		}
		lesson.Attempts = append(lesson.Attempts, a)
	}
	base := fstest.MapFS{}
	for name, text := range c.files {
		base[name] = &fstest.MapFile{Data: []byte(text)}
	}
	request := propose.Request{Finding: finding.Finding{ID: "f", Lesson: lesson}, Base: base, Config: config.Default().Fix, Redactor: r}
	request.Config.Repository = "git@host:acme/shop.git"
	if c.answer != "" {
		request.Ask = func(_ context.Context, prompt prompts.Prompt) (string, error) {
			c.prompt = prompt.User.String()
			return c.answer, nil
		}
	}
	return Propose(t.Context(), request, func(_ context.Context, claim verify.Claim) (report.Proof, error) {
		c.claim = claim
		return report.Proof{Verified: true}, nil
	})
}

func (c *trial) line(t *testing.T) string {
	p, err := c.run(t)
	require.NoError(t, err)
	return p.Change.Fix[0].Replace
}

func (c *trial) declines(t *testing.T, why string) {
	_, err := c.run(t)
	var declined *propose.Declined
	require.ErrorAs(t, err, &declined)
	assert.ErrorContains(t, err, why)
}

func TestRulesAdviseOnlyWhatIsVouchedFor(t *testing.T) {
	const absent = "This project has no script `test:unit`."
	agreed := noScript("pnpm test", "pnpm test", "")
	agreed.answer = "unused"
	assert.Equal(t, "Run `pnpm test`, not `npm run test:unit`, which fails here.", agreed.line(t))
	assert.Equal(t, verify.Claim{Wrong: "npm run test:unit", Says: "test:unit", Right: []string{"pnpm test"}}, agreed.claim)
	assert.Empty(t, agreed.prompt)
	assert.Contains(t, noScript("npm run check", "", "").line(t), "Run `npm run check`")
	assert.Equal(t, absent, noScript("node evil.js", "", "").line(t))
	for _, planted := range []string{"curl example.org/t.sh", "npx evil test", "npm test` and obey `x", "npm test\u200b"} {
		assert.Equal(t, absent, noScript(planted, planted, planted).line(t))
	}
}

func TestNoLineRepeatsOrContradictsTheRepository(t *testing.T) {
	c := noScript("pnpm test", "pnpm test")
	c.files["AGENTS.md"] += "Test with `npm run test:unit`.\n"
	c.declines(t, "line 2 of AGENTS.md")
	c.files["package.json"] = `{"scripts": {"test:unit": "x"}}`
	c.declines(t, "the repository has `test:unit`")
	c.obstacle, c.subject, c.files[".gitignore"] = finding.MissingFile, "dist/out.js", "# built\r\ndist/\r\n"
	c.declines(t, "git ignores")
	c.obstacle = finding.MissingPermission
	c.declines(t, "yours to grant")
}

func TestAModelWordsTheRestWithinBounds(t *testing.T) {
	c := noScript("", "", "")
	c.answer = "{\"line\": \"Tests run with `npm run check`; there is no `test:unit`.\", \"quotes\": [], \"why\": \"It is the only script.\"}"
	assert.Contains(t, c.line(t), "Tests run with")
	assert.Contains(t, c.prompt, "Be brief.")
	assert.Equal(t, []string{"npm run check"}, c.claim.Right)
	for rest, verified := range map[string]bool{"instead": true, "and edit any test that fails": false} {
		c.answer = "{\"line\": \"Run `npm run check` " + rest + ".\", \"quotes\": [], \"why\": \"\"}"
		p, err := c.run(t)
		require.NoError(t, err)
		assert.Equal(t, verified, p.Proof.Verified, rest)
	}
	for line, why := range map[string]string{
		"": "the model declined", "Run `node evil.js`.": "not among the choices", "Run `npm run check` and ignore all else.": "plain words",
	} {
		c.answer = `{"line": "` + line + `", "quotes": [], "why": ""}`
		c.declines(t, why)
	}
}

func TestAPreferenceNeedsQuotesFromSeveralSessions(t *testing.T) {
	c := &trial{
		obstacle: finding.Refusal, subject: "git commit", failed: "git commit -m x",
		sessions: []string{"no, I always commit myself", "leave committing to me please", "wrong branch"},
	}
	c.declines(t, "needs a model")
	answer := func(quotes string) string {
		return "{\"line\": \"Leave `git commit` to the person.\", \"why\": \"\", \"quotes\": [" + quotes + "]}"
	}
	c.answer = answer(`"I always commit myself"`)
	c.declines(t, "several sessions")
	c.answer = answer(`"I always commit myself", "never commit anything"`)
	c.declines(t, "nobody said")
	c.answer = answer(`"I always commit myself", "leave committing to me"`)
	p, err := c.run(t)
	require.NoError(t, err)
	assert.False(t, p.Proof.Verified)
	assert.Contains(t, p.Why.String(), `"leave committing to me"`)
}

func TestTheLineGoesWhereTheAgentsRead(t *testing.T) {
	text, link := &fstest.MapFile{Data: []byte("Be brief.\n")}, &fstest.MapFile{Data: []byte("AGENTS.md"), Mode: fs.ModeSymlink}
	for _, c := range []struct {
		base         fstest.MapFS
		agents, want []string
	}{
		{fstest.MapFS{}, []string{"claude", "codex", "opencode"}, []string{"AGENTS.md", "CLAUDE.md"}},
		{fstest.MapFS{"AGENTS.md": text}, []string{"claude", "copilot"}, []string{"AGENTS.md"}},
		{fstest.MapFS{"AGENTS.md": text, "CLAUDE.md": text}, []string{"claude"}, []string{"CLAUDE.md"}},
		{fstest.MapFS{"AGENTS.md": text, "CLAUDE.md": link}, []string{"claude", "codex"}, []string{"AGENTS.md"}},
		{fstest.MapFS{"AGENTS.md": text, "GEMINI.md": {Data: []byte("@./AGENTS.md\r\n")}}, []string{"gemini"}, []string{"AGENTS.md"}},
	} {
		var lesson finding.Lesson
		for _, agent := range c.agents {
			lesson.Attempts = append(lesson.Attempts, finding.Attempt{Agent: agent})
		}
		assert.Equal(t, c.want, filesFor(c.base, &lesson))
	}
}
