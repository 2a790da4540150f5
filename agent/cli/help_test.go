package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
)

func TestEveryVerbHasAGroupAndExamplesThatParse(t *testing.T) {
	root := new(program).root()
	for _, cmd := range allCommands(root)[1:] {
		if cmd.Hidden || cmd.Parent().Name() == "completion" { // cobra's own text gives each shell's recipe
			continue
		}
		assert.NotEmpty(t, cmd.Short, cmd.CommandPath())
		assert.Contains(t, cmd.Example, "snagwatch ", cmd.CommandPath())
		if cmd.Parent() == root {
			assert.NotEmpty(t, cmd.GroupID, "add %s with addGroup", cmd.Name())
		}
		for line := range strings.Lines(cmd.Example) {
			if line, ok := strings.CutPrefix(strings.TrimSpace(line), "snagwatch "); ok {
				line, _, _ = strings.Cut(line, "  ") // a remark
				line, _, _ = strings.Cut(line, " | ")
				words, err := shellquote.Split(line)
				require.NoError(t, err, line)
				verb, args, err := new(program).root().Find(words)
				require.NoError(t, err, line)
				assert.NoError(t, verb.ParseFlags(args), line)
			}
		}
	}
}

func TestTheHelpGivesTheDigitsThatBindAnApproval(t *testing.T) {
	approve, _, err := new(program).root().Find([]string{"fix", "approve"})
	require.NoError(t, err)
	assert.Contains(t, approve.Long, fmt.Sprintf("at least %d digits", proposal.BindingDigits))
}
