package diagnostics_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// valuesIn lists a JSON value and all that it holds.
func valuesIn(value gjson.Result) []gjson.Result {
	all := []gjson.Result{value}
	if value.IsArray() || value.IsObject() {
		value.ForEach(func(_, inner gjson.Result) bool {
			all = append(all, valuesIn(inner)...)
			return true
		})
	}
	return all
}

// halfRead returns a watcher that has read the first half of each file's lines, of which the rest has since been written.
func halfRead(f *testing.F, h home) *watcher {
	root, rest := f.TempDir(), map[string]string{}
	for name, content := range h.files {
		path, half := filepath.Join(root, name), len(content)
		if ext := filepath.Ext(name); ext == ".jsonl" || ext == ".log" {
			half = strings.LastIndexByte(content[:half/2], '\n') + 1
		}
		appendTo(f, path, content[:half], h.Now)
		rest[path] = content[half:]
	}
	w := newWatcher(f, diagnostics.Settings{Home: root, Paths: []string{root, filepath.Join(root, ".polypilot")}})
	for _, agent := range []string{".copilot", ".claude", ".codex"} {
		w.settings.Paths = append(w.settings.Paths, filepath.Join(root, agent))
	}
	w.cycle(h.Now)
	for path, content := range rest {
		appendTo(f, path, content, h.Now)
	}
	return w
}

// FuzzSavedState replaces one value in one source's saved state. That may cost the source, and never the cycle.
func FuzzSavedState(f *testing.F) {
	h := loadHome(f, "polypilot-history-stopped")
	maps.Copy(h.files, loadHome(f, "claude-loop").files)
	maps.Copy(h.files, loadHome(f, "codex-loop").files)
	h.files["app.log"] = strings.Repeat("2026-12-21T12:00:00Z ERROR disk full\n2026-12-21T12:00:01Z WARN slow\npanic: boom\n\ngoroutine 1 [running]:\n", 3)
	h.files["bystander.log"] = strings.Repeat("2026-12-21T12:00:00Z ERROR queue lost\n", 4)
	start := halfRead(f, h)
	sources := slices.DeleteFunc(slices.Sorted(maps.Keys(start.saved)), func(source string) bool { return strings.HasSuffix(source, "bystander.log") })
	require.GreaterOrEqual(f, len(sources), 7)
	for i := range sources {
		for at, value := range []string{"{}", "null", "-1", `""`, "[null]", "9223372036854775807", `{"a":null}`} {
			f.Add(uint8(i), uint16(at*3), value)
		}
		for at, old := range valuesIn(gjson.ParseBytes(start.saved[sources[i]].Summary)) {
			if os.Getenv("SNAGWATCH_LONG") == "1" && old.Type == gjson.JSON {
				for _, hollow := range []string{"null", "[null]", `{"a":null}`} {
					f.Add(uint8(i), uint16(at), hollow)
				}
			}
		}
	}
	f.Fuzz(func(t *testing.T, source uint8, at uint16, value string) {
		w := &watcher{t: t, settings: start.settings, saved: maps.Clone(start.saved), counted: maps.Clone(start.counted)}
		saved := w.saved[sources[int(source)%len(sources)]]
		values := valuesIn(gjson.ParseBytes(saved.Summary))
		old := values[int(at)%len(values)]
		saved.Summary = slices.Concat(saved.Summary[:old.Index], []byte(value), saved.Summary[old.Index+len(old.Raw):])
		w.saved[saved.Source] = saved
		if _, err := diagnostics.Discover(w.settings, []diagnostics.Saved{saved}); err != nil {
			require.ErrorContains(t, err, "has version")
			return
		}
		found := slices.Collect(maps.Values(w.cycle(h.Now).cycle(h.Now).findings()))
		require.True(t, slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Title.String() == "queue lost" && f.Count == 4 }))
	})
}
