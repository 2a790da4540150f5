package detect

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/probe"
	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

type event = transcript.Event

// A script is a session told in neutral events, a second apart. Its other entries are a time.Duration to let pass, a
// string for a raw line, and a nested script.
type script []any

var (
	start    = time.Date(2026, 12, 21, 9, 0, 0, 0, time.UTC)
	turnEnd  = event{Type: transcript.TurnEnd}
	abort    = event{Type: transcript.Abort}
	resume   = event{Type: transcript.Resume}
	shutdown = event{Type: transcript.Shutdown}
	prompt   = event{Type: transcript.Prompt, Text: "Fix the cart"}
	reply    = event{Type: transcript.Reply, Text: "Done."}
	answered = script{reply, turnEnd}
)

func run(id, command string) event {
	return event{Type: transcript.CallStart, ID: id, Tool: transcript.Tool{Name: "bash", Class: transcript.Shell, Target: command}}
}

func use(id string, class transcript.Class, target string) event {
	return event{Type: transcript.CallStart, ID: id, Tool: transcript.Tool{Name: "tool", Class: class, Target: target}}
}

func result(id string, outcome transcript.Outcome, text string) event {
	return event{Type: transcript.CallEnd, ID: id, Outcome: outcome, Text: text}
}

func in(thread string, e event) event {
	e.Thread = thread
	return e
}

// eventReader reads records that are events.
type eventReader struct{}

func (*eventReader) Read(record jsonview.Value, emit func(event)) bool {
	var e event
	known := json.Unmarshal([]byte(record.Raw()), &e) == nil
	if e.Type != 0 {
		emit(e)
	}
	return known
}

// scene is a script with the world around it, and what must be found.
type scene struct {
	script script
	// after is the silence that follows the script.
	after     time.Duration
	life      probe.Life
	approvals bool
	sleeps    []fold.Span
	closed    time.Time
	partial   bool
	offset    int64

	// want is the count of the kind under test, and title a part of its title.
	want  int64
	title string
	info  bool
	state string
}

// played is a scene's outcome.
type played struct {
	*Case
	findings map[string]finding.Finding
}

// play saves and restores the state after every line, as if each came in a cycle of its own.
func (s scene) play(t *testing.T) played {
	r, err := redact.New(redact.Options{Homes: []string{"/home/dev"}})
	require.NoError(t, err)
	format := &transcript.Format{
		Agent: "copilot", ResumeCommand: "copilot --resume", MarksApprovals: s.approvals, RefusesSeparators: s.approvals,
		Identify:  func(string) (string, string) { return "s1", "" },
		NewReader: func(string) transcript.Reader { return &eventReader{} },
	}
	env := &fold.Env{Redactor: r, Now: start, Modified: start}
	state, now, offset := NewTranscript(format, "t.jsonl", s.partial), start, s.offset
	for _, line := range s.script.lines(t, &now) {
		require.NoError(t, state.Begin(format, "t.jsonl"))
		state.Line(env, tail.Line{Text: line, Path: "t.jsonl", Offset: offset})
		require.NoError(t, state.Flush(env))
		saved, err := json.Marshal(state)
		require.NoError(t, err)
		state, offset = &Transcript{}, offset+int64(len(line))+1
		require.NoError(t, r.Unmarshal(saved, state))
	}
	var summaries []*session.Summary
	files := map[*session.Summary]*Transcript{}
	for _, thread := range state.Threads {
		summaries, files[&thread.Summary] = append(summaries, &thread.Summary), state
	}
	p := played{findings: map[string]finding.Finding{}, Case: &Case{
		Root: session.Forest(summaries)[0], Format: format, Redactor: r, Now: now.Add(s.after), Sleeps: s.sleeps, Closed: s.closed, Files: files,
		Writer: transcript.Writer{Life: s.life, Path: "inuse.7.lock", PID: 7},
	}}
	found := p.Judge()
	for _, occurrence := range env.Take() {
		found = append(found, occurrence.Finding)
	}
	for _, f := range found {
		if sum := p.findings[f.ID]; f.Count > 0 {
			sum.Merge(f)
			p.findings[f.ID] = sum
		}
	}
	return p
}

func (s script) lines(t *testing.T, now *time.Time) (lines [][]byte) {
	for _, entry := range s {
		switch entry := entry.(type) {
		case script:
			lines = append(lines, entry.lines(t, now)...)
		case time.Duration:
			*now = now.Add(entry)
		case string:
			lines = append(lines, []byte(entry))
		case event:
			*now = now.Add(time.Second)
			entry.Time = *now
			line, err := json.Marshal(entry)
			require.NoError(t, err)
			lines = append(lines, line)
		default:
			t.Fatalf("a script cannot hold a %T", entry)
		}
	}
	return lines
}

func (p played) of(kind finding.Kind) []finding.Finding {
	return slices.DeleteFunc(slices.Collect(maps.Values(p.findings)), func(f finding.Finding) bool { return f.Kind != kind })
}

// check plays each scene, and holds the findings of one kind against it.
func check(t *testing.T, kind finding.Kind, scenes map[string]scene) {
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) {
			p, count := s.play(t), int64(0)
			for _, f := range p.of(kind) {
				count += f.Count
				assert.Contains(t, f.Title.String(), s.title)
				assert.Equal(t, s.info, f.Severity == finding.Info, "severity %s", f.Severity)
				assert.NotEmpty(t, f.Evidence)
				assert.NotContains(t, f.Title.String()+f.Remedy.String(), "withheld")
			}
			assert.Equal(t, s.want, count)
			if s.state != "" {
				assert.EqualValues(t, s.state, p.State(p.Root))
			}
		})
	}
}

// repeat returns n copies of a script, each given its number.
func repeat(n int, each func(id string) script) (all script) {
	for i := range n {
		all = append(all, each(strconv.Itoa(i)))
	}
	return all
}

// called is a whole call of a command.
func called(id, command string, outcome transcript.Outcome, output string) script {
	return script{run(id, command), result(id, outcome, output)}
}

// noted is a whole bookkeeping call.
func noted(id, note string) script {
	return script{use("n"+id, transcript.Bookkeeping, note), result("n"+id, transcript.Succeeded, "")}
}

func says(text string) event { return event{Type: transcript.Reply, Text: text} }

func failure(status int, text string) event {
	return event{Type: transcript.Failure, Status: status, Text: text}
}
