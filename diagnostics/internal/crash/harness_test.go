package crash

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/logs/record"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var modified = time.Date(2026, 12, 22, 0, 0, 0, 0, time.UTC)

// outcome is what a log came to.
type outcome struct {
	findings []finding.Finding
	// claims has a letter for each record: f, m or t, and T for the one that was introduced.
	claims  string
	state   []byte
	renames []finding.Rename
}

// read folds a log, and ends a cycle before each line whose index is among the cuts.
func read(t require.TestingT, log string, cuts ...int) outcome { return readAs(t, App{}, log, cuts...) }

func readAs(t require.TestingT, app App, log string, cuts ...int) outcome {
	return readWith(t, app, nil, log, cuts...)
}

// readWith calls prepare, unless it is nil, before each record.
func readWith(t require.TestingT, app App, prepare func(*Finder, *fold.Env, *record.Record), log string, cuts ...int) outcome {
	redactor, err := redact.New(redact.Options{})
	require.NoError(t, err)
	var (
		out      outcome
		finder   Finder
		parser   record.Parser
		claims   []byte
		offset   int64
		previous []string
	)
	env, at := &fold.Env{Redactor: redactor, Now: modified, Modified: modified}, modified
	counted, keyed := map[string]*finding.Finding{}, map[string]finding.Finding{}
	count := func(f finding.Finding) {
		if counted[f.ID] == nil {
			counted[f.ID] = &finding.Finding{}
		}
		counted[f.ID].Merge(f)
	}
	endCycle := func() {
		finder.Flush(env)
		out.renames = append(out.renames, env.TakeRenames()...)
		for _, o := range env.Take() {
			if o.Key == "" {
				count(o.Finding)
			} else {
				keyed[o.Key+o.ID] = o.Finding
			}
		}
		out.state, err = json.Marshal(&finder)
		require.NoError(t, err)
		finder = Finder{}
		require.NoError(t, redactor.Unmarshal(out.state, &finder))
	}
	parser.Begin(record.Options{Zone: time.UTC}, nil, modified)
	for i, text := range lines(log) {
		if slices.Contains(cuts, i) {
			endCycle()
		}
		line := tail.Line{Text: []byte(text), Path: "app.log", Offset: offset, Number: int64(i + 1)}
		offset += int64(len(text)) + 1
		if rec, ok := parser.Parse(line.Text); ok {
			if !rec.Time.IsZero() {
				at = rec.Time
			}
			if prepare != nil {
				prepare(&finder, env, rec)
			}
			before := func() (texts []redact.Text) {
				for _, text := range previous[max(len(previous)-3, 0):] {
					texts = append(texts, redactor.Head([]byte(text), 240))
				}
				return texts
			}
			claim, introducers := finder.Line(env, &Line{Line: line, Record: rec, At: at, Before: leadUp(before), App: app})
			if len(bytes.TrimSpace(rec.Text)) > 0 {
				previous = append(previous, string(rec.Text))
			}
			claims = append(claims, map[bool]string{false: "fmt", true: "FMT"}[introducers > 0][claim])
		}
	}
	endCycle()
	for _, key := range slices.Sorted(maps.Keys(keyed)) {
		if keyed[key].Count > 0 {
			count(keyed[key])
		}
	}
	for _, id := range slices.Sorted(maps.Keys(counted)) {
		out.findings = append(out.findings, *counted[id])
	}
	out.claims = string(claims)
	return out
}

// leadUp returns the lines before the current one.
type leadUp func() []redact.Text

func (l leadUp) Lines() []redact.Text { return l() }

func (l leadUp) Copy(LeadUp) LeadUp {
	lines := l()
	return leadUp(func() []redact.Text { return lines })
}

func lines(log string) []string { return strings.Split(strings.TrimSuffix(log, "\n"), "\n") }

// summary describes each finding as "2 critical: title", in order.
func (o outcome) summary() []string {
	var all []string
	for _, f := range o.findings {
		all = append(all, fmt.Sprintf("%d %s: %s", f.Count, f.Severity, f.Title))
	}
	slices.Sort(all)
	return all
}

func (o outcome) counts() map[string]int64 {
	counts := map[string]int64{}
	for _, f := range o.findings {
		counts[f.ID] = f.Count
	}
	return counts
}

var recordedRuntimes = []string{"go", "python", "java", "node", "rust", "dotnet", "c"}

func fixture(t testing.TB, name string) string {
	packed, err := os.ReadFile("testdata/logs/" + name + ".gz")
	require.NoError(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	text, err := io.ReadAll(reader)
	require.NoError(t, err)
	return string(text)
}

// everyLine returns the cuts that make a cycle of each line.
func everyLine(log string) (cuts []int) {
	for i := range lines(log) {
		cuts = append(cuts, i)
	}
	return cuts
}
