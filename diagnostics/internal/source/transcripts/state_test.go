package transcripts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics/internal/agents"
	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// No text and no list of a transcript's state is longer than these, whatever the transcript holds.
const maxStateText, maxStateList = 3000, 256

func requireBounded(t testing.TB, state []byte) {
	var walk func(place string, v jsonview.Value)
	walk = func(place string, v jsonview.Value) {
		if !v.IsObject() && !v.IsArray() {
			if len(v.String()) > maxStateText {
				t.Fatalf("%s has %d bytes", place, len(v.String()))
			}
			return
		}
		entries := 0
		for key, member := range v.ForEach {
			if entries++; entries > maxStateList || len(key) > maxStateText {
				t.Fatalf("%s has too many entries, or too long a key", place)
			}
			walk(place+"."+key, member)
		}
	}
	require.True(t, json.Valid(state))
	walk("state", jsonview.Loose(string(state)))
}

var stringMember = regexp.MustCompile(`"(\w+)": ?"`)

// TestStateKeepsNoLongText stretches the values of one key at a time.
func TestStateKeepsNoLongText(t *testing.T) {
	const usualLines = 12
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	fixtures, path, padding := fixtureTranscripts(t), filepath.Join(t.TempDir(), "session.jsonl"), strings.Repeat("x ", maxStateText)
	for _, format := range agents.All {
		tried := map[string]bool{}
		for _, text := range fixtures[format.Agent] {
			lines := slices.Collect(strings.Lines(string(text)))
			for i, line := range lines {
				kind := jsonview.Loose(line).Query("[type,subtype,step,payload.type]").Raw()
				for _, found := range stringMember.FindAllStringSubmatch(line, -1) {
					if tried[kind+found[1]] {
						continue
					}
					tried[kind+found[1]] = true
					before := lines[max(i-usualLines, 0):i]
					if os.Getenv("SNAGWATCH_LONG") == "1" {
						before = lines[:i]
					}
					state, _ := foldText(t, r, format, path, []byte(strings.Join(before, "")+strings.ReplaceAll(line, found[0], found[0]+padding)), false)
					requireBounded(t, state)
				}
			}
		}
	}
}

var idMember = regexp.MustCompile(`(?i)(id|message)": ?"`)

// TestStateKeepsNoLongList repeats each sort of record, each time with ids of its own.
func TestStateKeepsNoLongList(t *testing.T) {
	r, err := redact.New(redact.Options{})
	require.NoError(t, err)
	fixtures, path := fixtureTranscripts(t), filepath.Join(t.TempDir(), "session.jsonl")
	for _, format := range agents.All {
		tried := map[string]bool{}
		for line := range strings.Lines(string(slices.Concat(fixtures[format.Agent]...))) {
			kind := jsonview.Loose(line).Query("[type,subtype,step,payload.type,message.content.0.type,toolCalls.0.status]").Raw()
			if tried[kind] || len(line) > 8<<10 {
				continue
			}
			tried[kind] = true
			var text []byte
			for n, marked := 0, idMember.ReplaceAllString(line, "$0\x00"); n <= maxStateList; n++ {
				text = append(text, strings.ReplaceAll(marked, "\x00", strconv.Itoa(n))...)
			}
			state, _ := foldText(t, r, format, path, text, false)
			requireBounded(t, state)
		}
	}
}
