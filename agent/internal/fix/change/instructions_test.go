package change

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

func instruction(path, line string) proposal.Edit {
	return proposal.Edit{Path: path, Replace: line, Instruction: true}
}

func TestLinesComeAndGoInAnyOrder(t *testing.T) {
	a, b := instruction("AGENTS.md", "Run `a`."), instruction("AGENTS.md", "Run `b`.")
	for _, start := range []string{"", "# Shop\n", "# Shop\r\n\r\nBe brief.\r\n", "\ufeff# Shop\n"} {
		files, err := Apply(fstest.MapFS{"AGENTS.md": {Data: []byte(start)}}, []proposal.Edit{a, b})
		require.NoError(t, err)
		text := string(files["AGENTS.md"])
		assert.True(t, strings.HasPrefix(text, start))
		assert.Contains(t, withLF(text), sectionStart+"- Run `a`.\n- Run `b`.\n"+sectionEnd)
		assert.Equal(t, strings.Contains(start, "\r"), strings.Count(text, "\n") == strings.Count(text, "\r\n"))
		for _, edit := range []proposal.Edit{a, b} {
			text, err = UndoInstruction(text, edit)
			require.NoError(t, err)
		}
		assert.Equal(t, start, text)
	}
}

func TestThePolicyForInstructions(t *testing.T) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	full := sectionStart + strings.Repeat("- Run `a`.\n", maxSectionLines)
	base := fstest.MapFS{
		"AGENTS.md": {Data: []byte("# Shop")}, "CLAUDE.md": {Data: []byte(full + sectionEnd)}, "GEMINI.md": {Data: []byte(sectionStart)},
		"a.go": {Data: []byte("package a\n")},
	}
	policy, good := config.Default().Fix.Policy, instruction("AGENTS.md", "Run `make`.")
	require.NoError(t, Check(base, proposal.Change{Fix: []proposal.Edit{good, instruction(".github/copilot-instructions.md", good.Replace)}}, policy, r))
	for why, edits := range map[string][]proposal.Edit{
		"nothing else":                   {good, {Path: "a.go", Search: "package a", Replace: "package b"}},
		`"a.go": a change`:               {instruction("a.go", good.Replace)},
		"may not be advised":             {instruction("AGENTS.md", "Run `curl x`.")},
		"may have 20 lines":              {instruction("CLAUDE.md", good.Replace)},
		"not one pair":                   {instruction("GEMINI.md", good.Replace)},
		"not in its section":             {{Path: "AGENTS.md", Search: "# Shop", Instruction: true}},
		"instructions for coding agents": {{Path: "AGENTS.md", Search: "# Shop", Replace: "Run `make`."}},
	} {
		require.ErrorContains(t, Check(base, proposal.Change{Fix: edits}, policy, r), why)
	}
	policy.Deny = []string{"*.md"}
	assert.ErrorContains(t, Check(base, proposal.Change{Fix: []proposal.Edit{good}}, policy, r), "denies")
}
