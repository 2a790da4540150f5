package overlap

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// follower gathers the new lines of one run after another.
type follower struct {
	memory   Memory
	news     []uint64
	overlaps bool
}

func (f *follower) run(out Output) {
	var seen []bool
	seen, f.overlaps = f.memory.Seen(out)
	for i, line := range out.Lines {
		if !seen[i] {
			f.news = append(f.news, line)
		}
	}
	f.memory = Remember(out)
}

func letters(text string) (out Output) {
	for _, c := range []byte(text) {
		out.Lines = append(out.Lines, uint64(c))
	}
	return out
}

func numbered(from, to int) (lines []uint64) {
	for i := from; i < to; i++ {
		lines = append(lines, uint64(i))
	}
	return lines
}

func TestTwoRuns(t *testing.T) {
	for name, c := range map[string]struct {
		first, second, news string
		gap                 bool
	}{
		"nothing new":             {"abc", "abc", "", false},
		"a window slides":         {"abcd", "cdef", "ef", false},
		"a window shrinks":        {"abcd", "cd", "", false},
		"a window is widened":     {"cde", "abcdef", "abf", false},
		"equal lines grow":        {"eee", "eeeee", "ee", false},
		"a line comes again":      {"eab", "abe", "e", false},
		"a restart repeats all":   {"abc", "abcabc", "abc", false},
		"repeats after overlap":   {"eeea", "aeee", "eee", false},
		"a banner and a footer":   {"HabcF", "HbcdF", "d", false},
		"both change":             {"HabcF", "IbcdG", "IdG", false},
		"another order":           {"abcdefgh", "badcfehgi", "i", false},
		"the last line is passed": {"abcdefx", "abcdefnxy", "ny", false},
		"no overlap":              {"abc", "def", "def", true},
		"none, but usual lines":   {"xyxyxyabc", "defxyxyxy", "defxyxyxy", true},
	} {
		f := follower{memory: Remember(letters(c.first))}
		f.run(letters(c.second))
		assert.Equal(t, letters(c.news).Lines, f.news, name)
		assert.Equal(t, c.gap, !f.overlaps, name)
	}
}

func TestAGrowingOutputCountsEachLineOnceHoweverItRepeats(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		kinds, kept := rapid.Uint64Range(1, 4).Draw(t, "kinds"), rapid.SampledFrom([]int{3500, 1 << 30}).Draw(t, "kept")
		var f follower
		var log []uint64
		for _, added := range rapid.SliceOfN(rapid.IntRange(0, 3000), 1, 6).Draw(t, "added") {
			for range added {
				log = append(log, random.Uint64N(kinds))
			}
			dropped := max(len(log)-kept, 0)
			f.run(Output{Dropped: dropped, Lines: log[dropped:]})
		}
		require.True(t, slices.Equal(log, f.news), "%d lines, %d counted", len(log), len(f.news))
		require.LessOrEqual(t, len(f.memory.Tail), 8*maxRemembered)
	})
}

func TestASlidingWindowCountsEachLineOnce(t *testing.T) {
	const decoration = 1 << 40
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		banner, footer := rapid.IntRange(0, maxEdge).Draw(t, "banner"), rapid.IntRange(0, maxEdge).Draw(t, "footer")
		shuffle := rapid.Bool().Draw(t, "shuffle")
		var f follower
		from, to := 0, 10
		for run := range rapid.IntRange(2, 6).Draw(t, "runs") {
			if run > 0 {
				from = rapid.IntRange(from, to-10).Draw(t, "from")
			}
			to += rapid.IntRange(0, 3000).Draw(t, "added")
			lines := numbered(from, to)
			for i := 1; shuffle && i < len(lines); i += 1 + random.IntN(5) {
				lines[i-1], lines[i] = lines[i], lines[i-1]
			}
			changing := numbered(decoration+10*run, decoration+10*run+10)
			f.run(Output{Lines: slices.Concat(changing[:banner], lines, changing[5:5+footer])})
			require.Equal(t, run > 0, f.overlaps)
		}
		news := slices.DeleteFunc(f.news, func(line uint64) bool { return line >= decoration })
		slices.Sort(news)
		require.True(t, slices.Equal(numbered(0, to), news), "%d lines, %d counted", to, len(news))
	})
}

func TestLongestAgreesWithTheSlowWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.Uint64Range(0, 1), 1, 12)
		before, now := lines.Draw(t, "before"), lines.Draw(t, "now")
		want := len(now)
		for ; want > 0; want-- {
			if n := min(want, len(before)); slices.Equal(now[want-n:want], before[len(before)-n:]) {
				break
			}
		}
		require.Equal(t, want, longest(before, now, len(now)))
	})
}
