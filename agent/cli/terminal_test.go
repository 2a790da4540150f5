package cli

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
			assert.NotEmpty(t, cmd.GroupID, "add %s to verbGroups", cmd.Name())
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

func TestBarFitsAndGivesWayToTheLog(t *testing.T) {
	var screen bytes.Buffer
	b := &bar{out: &screen}
	b.set(1<<20, 4<<20)
	for width, want := range map[int]string{40: "Reading [===          ]  25% of 4.0 MiB", 20: " 25% of 4.0 MiB", 5: " 25%"} {
		screen.Reset()
		b.draw(width, time.Second)
		assert.Contains(t, screen.String(), "\r"+want)
		assert.LessOrEqual(t, screen.Len(), width)
	}
	b.set(1, 1)
	b.draw(80, 2500*time.Millisecond)
	slog.New(aboveBar{slog.NewTextHandler(&screen, nil), b}).With("a", 1).Info("hello")
	assert.Regexp(t, "Working, 2s *\r {11}\rtime=.* a=1\n$", screen.String())
}

func TestOnlyPlainWordsAreOffered(t *testing.T) {
	one, twin, other := strings.Repeat("a", 32), strings.Repeat("a", 31)+"b", strings.Repeat("c", 32)
	offers := []offer{{value: one}, {value: twin}, {value: other}, {value: "shop"}, {value: "shop"}, {value: "$(reboot)"}, {value: "-rf"}, {}}
	assert.Equal(t, []string{one + "\t", twin + "\t", "cccccccc\t", "shop\t"}, fitting(offers, nil, ""))
	assert.Equal(t, []string{other + "\t"}, fitting(offers, nil, "ccccccccc"))
	assert.Empty(t, fitting(offers, []string{"ccc"}, "c"))
}
