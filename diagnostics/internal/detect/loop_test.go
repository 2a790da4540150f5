package detect

import (
	"testing"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

func TestLoop(t *testing.T) {
	same := func(n int, command string, outcome transcript.Outcome) script {
		return repeat(n, func(id string) script { return called(id, command, outcome, "out") })
	}
	fails, works := transcript.Failed, transcript.Succeeded
	polled := func(n int, pause time.Duration) script {
		return repeat(n, func(id string) script { return script{use(id, transcript.Poll, "7"), pause, result(id, works, "")} })
	}
	pair := func(n int, first, second string) script {
		return repeat(n, func(id string) script {
			return script{called("a"+id, first, fails, "x"), called("b"+id, second, fails, "y")}
		})
	}
	check(t, finding.SessionLoop, map[string]scene{
		"four failures":          {script: same(4, "make", fails), want: 1, title: "`make` ran 4 times in a row and failed"},
		"nine equal results":     {script: same(9, "make", works), want: 1, title: "9 times"},
		"a cycle of two":         {script: pair(4, "make test", "make"), want: 1, title: "`make` and `make test` ran 4 times"},
		"it stays after a reply": {script: script{same(4, "make", fails), answered, prompt, answered}, want: 1},
		"two loops":              {script: script{same(4, "make", fails), called("x", "ls", works, ""), same(4, "make", fails)}, want: 2},
		"notes of intent between": {script: repeat(4, func(id string) script {
			return script{called(id, "make", fails, "x"), use("n"+id, transcript.Bookkeeping, id), result("n"+id, works, "")}
		}), want: 1},
		"failures that differ in their timings": {script: repeat(4, func(id string) script { return called(id, "pytest", fails, "1 failed in 0."+id+"s") }), want: 1},
		"one note again and again":              {script: repeat(5, func(id string) script { return noted(id, "goal") }), want: 1, title: "`tool goal` ran 5 times"},
		"a plugin asks again":                   {script: repeat(6, func(id string) script { return script{prompt, called(id, "make", works, "x"), answered} }), want: 1},
		"the agent stopped a loop of words":     {script: script{same(1, "ls", works), event{Type: transcript.LoopStopped}}, want: 1, title: "was repeating itself"},
		"a hundred polls":                       {script: polled(100, 0), want: 1},
		"an hour of polls":                      {script: polled(7, 10*time.Minute), want: 1},
		"the agent stopped it":                  {script: script{same(3, "make", works), event{Type: transcript.LoopStopped}}, want: 1},

		"a sleep by its path":            {script: same(9, "/bin/sleep 30", works)},
		"a sleep in quotes":              {script: same(9, `bash -lc "sleep 30"`, works)},
		"a sleep in Python":              {script: same(9, `python3 -c "import time; time.sleep(30)"`, works)},
		"a sleep on Windows":             {script: same(9, "timeout /t 30", works)},
		"a benchmark":                    {script: repeat(9, func(id string) script { return called(id, "bench", works, "0."+id+"s") })},
		"the status of another checkout": {script: same(9, "git -C ../shop status --short", works)},
		"the status of containers":       {script: same(9, "docker compose ps", works)},
		"three failures":                 {script: same(3, "make", fails)},
		"four equal results":             {script: same(4, "make", works)},
		"polls":                          {script: polled(30, time.Minute)},
		"sleeps":                         {script: same(20, "sleep 5; curl localhost", fails)},
		"a check between sleeps":         {script: pair(10, "sleep 5", "curl localhost")},
		"waiting for a sub-agent":        {script: script{event{Type: transcript.ChildStart, ID: "c"}, polled(7, 10*time.Minute)}},
		"new output each time":           {script: repeat(9, func(id string) script { return called(id, "make", fails, id) })},
		"edit and test": {script: repeat(9, func(id string) script {
			return script{called("e"+id, "fix "+id, works, ""), called(id, "make", fails, "x")}
		})},
		"a person asks again": {script: repeat(9, func(id string) script {
			return script{10 * time.Second, prompt, called(id, "make", works, "x"), answered}
		})},
		"a list of different items": {script: repeat(20, func(id string) script { return noted(id, id) })},
		"one note before each step": {script: repeat(9, func(id string) script { return script{noted(id, "fixing"), called(id, "make "+id, works, "")} })},
	})
}

func FuzzTimingHint(f *testing.F) {
	for _, seed := range []string{"ok 0.12s", "in 1.5 seconds", "12 ms", "7ms", "3 steps"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if timings.MatchString(line) && !mayHoldTiming(line) {
			t.Errorf("the hint misses the timing in %q", line)
		}
	})
}
