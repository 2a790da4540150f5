package transcripts

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/detect"
	"github.com/snagwatch/snagwatch/diagnostics/internal/fold"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/tail"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// fixtureTranscripts returns, by agent, the transcripts of testdata/homes that have one record a line.
func fixtureTranscripts(t testing.TB) map[string][][]byte {
	texts := map[string][][]byte{}
	require.NoError(t, filepath.WalkDir("../../../../testdata/homes", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		if format := agents.RecogniseDocument(text); format != nil {
			var lines []byte
			format.Document.Records(jsonview.Loose(string(text)), func(record string, _ int) {
				lines = append(append(lines, bytes.ReplaceAll([]byte(record), []byte("\n"), nil)...), '\n')
			})
			texts[format.Agent] = append(texts[format.Agent], lines)
		} else if format := agents.At(path); format != nil {
			texts[format.Agent] = append(texts[format.Agent], text)
		}
		return err
	}))
	require.Len(t, texts, len(agents.All))
	return texts
}

// foldText folds the text of the file at path, and returns the state and the findings. A disturbed fold is saved and
// restored after each line, and has each line wiped once it has been read.
func foldText(t testing.TB, r *redact.Redactor, format *transcript.Format, path string, text []byte, disturbed bool) ([]byte, []finding.Occurrence) {
	now := time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)
	env, state := &fold.Env{Redactor: r, Now: now, Modified: now}, detect.NewTranscript(format, path, false)
	save := func() []byte {
		require.NoError(t, state.Flush(env))
		saved, err := json.Marshal(state)
		require.NoError(t, err)
		return saved
	}
	reload := func() {
		saved := save()
		state = &detect.Transcript{}
		require.NoError(t, r.Unmarshal(saved, state))
		require.NoError(t, state.Begin(format, path))
	}
	require.NoError(t, state.Begin(format, path))
	line := tail.Line{Path: path}
	for raw := range bytes.Lines(text) {
		line.Text, line.Number = bytes.TrimSuffix(bytes.TrimSuffix(raw, []byte("\n")), []byte("\r")), line.Number+1
		if disturbed {
			line.Text = slices.Clone(line.Text)
		}
		state.Line(env, line)
		if line.Offset += int64(len(raw)); disturbed {
			clear(line.Text)
			reload()
		}
	}
	reload() // which spells an empty part and a missing one alike
	return save(), env.Take()
}

// FuzzFoldTranscript runs salvage, an agent's reader, the summary and the rules that count. What they learn must not
// depend on where cycles end, nor on a line's buffer after its turn, and must stay small.
func FuzzFoldTranscript(f *testing.F) {
	const seedBytes = 6000
	fixtures := fixtureTranscripts(f)
	for i, format := range agents.All {
		for _, text := range fixtures[format.Agent] {
			f.Add(uint8(i), text[max(len(text)-seedBytes, 0):])
		}
		f.Add(uint8(i), []byte("{\"type\":\"user\",\"a\":\"x\ny\"}\n\x00{}{}\n"))
	}
	r, err := redact.New(redact.Options{})
	require.NoError(f, err)
	path := filepath.Join(f.TempDir(), "session.jsonl")
	f.Fuzz(func(t *testing.T, agent uint8, text []byte) {
		require.NoError(t, os.WriteFile(path, text, 0o600)) // the pieces of a split record are read again
		format := agents.All[int(agent)%len(agents.All)]
		state, found := foldText(t, r, format, path, text, false)
		cutState, cutFound := foldText(t, r, format, path, text, true)
		require.JSONEq(t, string(state), string(cutState))
		require.Equal(t, found, cutFound)
		requireBounded(t, state)
	})
}

func BenchmarkFoldTranscript(b *testing.B) {
	r, err := redact.New(redact.Options{})
	require.NoError(b, err)
	fixtures, path := fixtureTranscripts(b), filepath.Join(b.TempDir(), "session.jsonl")
	for _, format := range agents.All {
		b.Run(format.Agent, func(b *testing.B) {
			text := slices.Concat(fixtures[format.Agent]...)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				foldText(b, r, format, path, text, false)
			}
		})
	}
}
