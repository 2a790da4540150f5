package claude

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const hook = `{"type":"hook_progress"}`

func TestBrokenChain(t *testing.T) {
	broken := func() *script { return begin().turns(5).from("gone").turns(1) }
	for name, c := range map[string]struct {
		script *script
		want   []int
	}{
		"a prompt's parent is missing":      {broken().turns(40), []int{10}},
		"a hook's is, and the talk goes on": {begin().turns(5).from("gone").progress(hook).turns(1), []int{10}},
		"in a file with no start":           {begin().from("before").turns(5).from("gone").progress(hook).turns(1), []int{10}},
		"only since the last compaction":    {begin().turns(9).compact().turns(3).from("gone").turns(1), []int{6}},
		"a second gap replaces the first":   {broken().from("gone too").turns(1), []int{10, 0, 12}},
		"a compaction takes it back":        {broken().compact(), []int{10, 0}},
		"so does a rewind to above it":      {broken().from("u8").turns(1), []int{10, 0}},
		"and a parent that turns up":        {begin().turns(5).from("u12").user("Hi").from("u10").progress(hook).from("u11").answer(), []int{10, 0}},
		"a side branch that leads nowhere":  {begin().turns(5).from("gone").progress(hook).from("u10").turns(1), nil},
		"a trivial loss":                    {begin().turns(1).from("gone").turns(5), nil},
		"a result before its call":          {begin().turns(5).from("u12").result(false, "").from("u10").call("Bash", "{}").from("u11").answer(), nil},
		"a rewind to an old message":        {begin().turns(200).from("u2").turns(1), nil},
		"or to before a compaction":         {begin().turns(600).compact().turns(5).from("u2").turns(1), nil},
		"a rewind into the unread start":    {begin().from("before").turns(5).from("long before").turns(1), nil},
		"after a damaged line":              {begin().turns(5).raw(lostLine).from("gone").turns(1), nil},
		"long after one":                    {begin().raw(lostLine).turns(20).from("gone").turns(1), []int{40}},
		"a masked parent":                   {begin().turns(5).from("REDACTED").turns(1), nil},
	} {
		t.Run(name, func(t *testing.T) {
			var counts []int
			for _, e := range only(transcript.ChainBroken, c.script.events(t, ownID+".jsonl")) {
				counts = append(counts, e.Count)
			}
			assert.Equal(t, c.want, counts)
		})
	}
}

func TestIdsThatHashAlikeAreNoRepeat(t *testing.T) {
	s := begin()
	for _, id := range []string{"u533037", "u533061"} { // their hashes agree in the first 32 bits
		s.raw(`{"parentUuid":null,"type":"user","message":{"content":"Go"},"uuid":"` + id + `"}`)
	}
	assert.Len(t, only(transcript.Prompt, s.events(t, ownID+".jsonl")), 2)
}

func TestSecondWriter(t *testing.T) {
	// The first branch ends at u4, and the second at u6.
	forked := func() *script { return begin().turns(2).from("u2").turns(1) }
	for name, c := range map[string]struct {
		script *script
		want   bool
	}{
		"both branches go on":        {forked().from("u4").turns(1), true},
		"after a long run of one":    {forked().turns(100).from("u4").turns(1), true},
		"slowly, but in turn":        {forked().anHourLater().from("u4").turns(1).anHourLater().from("u6").turns(1), true},
		"a call outlives a resume":   {begin().user("Go").block("m", "null", textBlock).block("m", "null", callBlock).from("u2").turns(1).from("u3").result(false, "").answer(), true},
		"rewinds":                    {forked().from("u2").turns(2).from("u8").turns(1), false},
		"a prompt edited twice":      {begin().turns(1).user("A").from("u2").turns(1).from("u2").turns(1), false},
		"a late resume picks a leaf": {forked().anHourLater().from("u4").turns(3), false},
		"parallel calls":             {begin().user("Go").block("m", "null", callBlock).block("m", "null", callBlock).result(false, "").from("u2").result(false, "").answer(), false},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, len(only(transcript.SecondWriter, c.script.events(t, ownID+".jsonl"))) > 0)
		})
	}
}

const maxSaved = 10 << 10

func TestSavedStateIsBounded(t *testing.T) {
	s := begin()
	for range 5 {
		s.turns(1000).compact().turns(5).from("gone").turns(30)
	}
	_, saved := s.read(t, ownID+".jsonl", false)
	assert.Less(t, len(saved), maxSaved)
}
