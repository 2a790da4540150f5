package agent_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/decide"
	"github.com/snagwatch/snagwatch/agent/internal/query"
	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view"
	"github.com/snagwatch/snagwatch/agent/report"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// faultyLogs writes logs of 500 distinct error lines each, and returns their folder.
func faultyLogs(b testing.TB, findings int, end time.Time) string {
	dir, random := b.TempDir(), rand.New(rand.NewPCG(1, 1))
	for log := range findings / 500 {
		var text bytes.Buffer
		for line := range 500 {
			text.WriteString(end.Add(time.Duration(log*37+line*41-50_000)*time.Second).Format(time.RFC3339) + " ERROR")
			for syllable := range 16 {
				if syllable%4 == 0 {
					text.WriteByte(' ')
				}
				text.Write([]byte{"ghjklmnpqrstvwxz"[random.IntN(16)], "aeiou"[random.IntN(5)]})
			}
			text.WriteString(" failed\n")
		}
		require.NoError(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("app%d.log", log)), text.Bytes(), 0o600))
	}
	return dir
}

// BenchmarkFindings measures what grows with the number of findings. Run it with -benchtime 1x.
func BenchmarkFindings(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) { benchmarkFindings(b, n) })
	}
}

func benchmarkFindings(b *testing.B, n int) {
	at := time.Now().UTC()
	options := agent.Options{Paths: []string{faultyLogs(b, n, at)}, Home: b.TempDir(), Now: at, Getenv: func(string) string { return "" }}
	var worst string
	scan := func(b *testing.B) {
		a, err := agent.Open(options)
		require.NoError(b, err)
		defer a.Close()
		require.NoError(b, a.RunWith(b.Context(), func(rep *report.Report) error {
			require.Equal(b, n, rep.Count(nil))
			worst = rep.Findings[0].ID
			return writeText(io.Discard, rep)
		}))
	}
	states, runs := b.TempDir(), 0
	b.Run("record", func(b *testing.B) {
		for b.Loop() {
			runs++
			options.StateDir = filepath.Join(states, fmt.Sprint(runs))
			scan(b)
		}
	})
	if runs == 0 {
		b.Skip("the other benchmarks read what record leaves")
	}
	b.Run("quiet", func(b *testing.B) {
		for b.Loop() {
			scan(b)
		}
	})

	r, err := redact.New(redact.Options{})
	require.NoError(b, err)
	d, err := query.Open(b.Context(), options.StateDir, r)
	require.NoError(b, err)
	defer d.Close()
	printed := func(write func(io.Writer, *report.Report) error) func() error {
		return func() error {
			rep, err := d.Report(b.Context(), query.Query{Now: at})
			require.NoError(b, err)
			return write(io.Discard, rep)
		}
	}
	searched := func(s query.Query) func() error {
		return func() error {
			s.Now, s.Limit = at, 50
			_, err := d.Search(b.Context(), s)
			return err
		}
	}
	for _, work := range []struct {
		name string
		do   func() error
	}{
		{"report", printed(writeText)},
		{"json", printed(view.WriteJSON)},
		{"page", searched(query.Query{})},
		{"page by count", searched(query.Query{Order: "count"})},
		{"mute", func() error {
			_, err := decide.Mute(b.Context(), d, decide.Order{IDs: []string{worst}, Now: at})
			return err
		}},
	} {
		b.Run(work.name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, work.do())
			}
		})
	}
}

func writeText(w io.Writer, rep *report.Report) error {
	return render.Text(w, view.New(rep, view.Options{}).Report(), render.Terminal{})
}
