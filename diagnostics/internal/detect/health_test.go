package detect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestHealth(t *testing.T) {
	works := transcript.Succeeded
	do := func(class transcript.Class, target, part string) script {
		call := use("c", class, target)
		call.Tool.Range = part
		return script{call, result("c", works, "")}
	}
	read, edit := do(transcript.Read, "/src/a.go", ""), do(transcript.Edit, "a.go", "")
	times := func(n int, s script) script { return repeat(n, func(string) script { return s }) }
	failing := repeat(12, func(id string) script { return called(id, "make "+id, transcript.Failed, "") })
	fine := func(n int) script {
		return repeat(n, func(id string) script { return called(id, "make "+id, works, "") })
	}
	copied := func(e event) event { e.Copied = true; return e }
	history := script{copied(run("a", "make")), copied(result("a", transcript.Failed, "")), copied(event{Type: transcript.Compaction})}
	load := func(context, limit int64) event {
		return event{Type: transcript.Usage, Load: transcript.Load{Context: context, Limit: limit}}
	}
	for name, c := range map[string]struct {
		script script
		counts session.Counts
		score  int
		status string
	}{
		"length alone":            {fine(300), session.Counts{Calls: 300}, 100, "healthy"},
		"a file in pieces":        {repeat(9, func(id string) script { return do(transcript.Read, "a.go", id) }), session.Counts{Calls: 9, Reads: 9}, 100, "healthy"},
		"a read after edits":      {times(9, script{read, edit}), session.Counts{Calls: 18, Reads: 9, FilesModified: 1}, 100, "healthy"},
		"a read after gofmt":      {times(9, script{read, called("f", "gofmt -w .", works, "")}), session.Counts{Calls: 18, Reads: 9}, 100, "healthy"},
		"going in circles":        {times(9, read), session.Counts{Calls: 9, Reads: 9, RepeatedReads: 8}, 68, "warning"},
		"failing now":             {failing, session.Counts{Calls: 12, Failures: 12}, 60, "warning"},
		"failed long ago":         {script{failing, fine(20)}, session.Counts{Calls: 32, Failures: 12}, 100, "healthy"},
		"failing and crowded":     {script{times(3, script{event{Type: transcript.Compaction}}), failing}, session.Counts{Calls: 12, Failures: 12, Compactions: 3}, 40, "degraded"},
		"a fork's copied history": {script{times(9, history), fine(1)}, session.Counts{Calls: 1}, 100, "healthy"},
		"on to a larger model":    {script{load(150, 200), load(300, 0)}, session.Counts{}, 100, "healthy"},
		"a very large context":    {script{load(250_000, 0)}, session.Counts{}, 75, "warning"},
		"room for it":             {script{load(250_000, 1_000_000)}, session.Counts{}, 100, "healthy"},
		"a child's failures":      {script{prompt, in("child", run("a", "make")), in("child", result("a", transcript.Failed, ""))}, session.Counts{}, 100, "healthy"},
		"through the shell": {
			script{
				called("a", "cd /src && sed -n 1,80p a.go", works, ""), called("b", "sed -n 81,160p a.go", works, ""), called("c", "rg --files", works, ""),
				called("d", "grep -r nothing . | head", transcript.Failed, ""), called("e", "sed -i s/a/b/ a.go", works, ""), called("f", "cat > b.go", works, ""),
			},
			session.Counts{Calls: 6, Reads: 2, NameSearches: 1, TextSearches: 1, FilesModified: 1}, 100, "healthy",
		},
	} {
		t.Run(name, func(t *testing.T) {
			work := scene{script: c.script}.play(t).Root.Work
			assert.Equal(t, c.counts, work.Counts)
			assert.Equal(t, c.score, work.Health().Score)
			assert.EqualValues(t, c.status, work.Health().Status())
			assert.Equal(t, c.score == 100, len(work.Health().Risks) == 0)
		})
	}
}

func TestATreeSpeaksForEveryChildHoweverMany(t *testing.T) {
	children := repeat(2*maxThreads, func(id string) script {
		return script{in(id, run("a", "make")), in(id, result("a", transcript.Failed, "")), in(id, event{Type: transcript.Usage, Usage: transcript.Tokens{Input: 1}}), in(id, turnEnd)}
	})
	root := scene{script: script{prompt, children}}.play(t).Root
	assert.Equal(t, finding.Below{Sessions: 2 * maxThreads, Calls: 2 * maxThreads, Failures: 2 * maxThreads}, root.Below())
	tokens := int64(0)
	for member := range root.All {
		tokens += member.Tokens.Input
	}
	assert.EqualValues(t, 2*maxThreads, tokens)
}

func TestASessionThatCannotGoOnIsNotHealthy(t *testing.T) {
	rejected := script{prompt, failure(400, "messages.3: tool_use ids were found without tool_result blocks")}
	looping := script{prompt, repeat(loopRounds, func(id string) script { return called(id, "make", transcript.Succeeded, "") })}
	for name, c := range map[string]struct {
		scene
		want finding.HealthStatus
	}{
		"wedged":        {scene{script: script{rejected, rejected}}, finding.Degraded},
		"dead":          {scene{script: script{prompt, run("a", "make")}, life: probe.Gone, after: time.Hour}, finding.Degraded},
		"looping":       {scene{script: looping}, finding.Degraded},
		"runaway":       {scene{script: script{prompt, repeat(9, func(string) script { return script{says("On it.")} })}}, finding.Degraded},
		"out of a loop": {scene{script: script{looping, called("b", "go vet", transcript.Succeeded, "")}}, finding.Healthy},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.play(t)
			assert.Equal(t, c.want, p.Health(p.Root, p.Judge()).Status())
		})
	}
}
