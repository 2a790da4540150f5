package crash

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// recorded says what each file in testdata/recorded comes to when it stands twice in a log. They are the output of
// small programs on the real libraries, with their folders renamed.
var recorded = map[string][]string{
	"rails": {
		`2 warning: ActionController::RoutingError: No route matches [GET] "/nowhere"`, "2 warning: NoMethodError in total",
	},
	"laravel-line":      {"2 warning: DivisionByZeroError in share"},
	"laravel-short":     {"2 warning: DivisionByZeroError in laravel.php"},
	"laravel-json":      {"2 warning: DivisionByZeroError in laravel.php"},
	"bun-error":         {"2 critical: error in reserve: no stock"},
	"bun-file":          {"2 critical: ENOENT in shop.ts"},
	"bun-type":          {"2 critical: TypeError in total"},
	"bun-panic":         {"2 critical: Bun SIGSEGV: Segmentation fault"},
	"dart-state":        {"2 critical: Bad state in first"},
	"dart-range":        {"2 critical: RangeError in at"},
	"dart-async":        {"2 critical: Error in reserve: Instance of 'OutOfStock'"},
	"dart-format":       {"2 warning: FormatException in main"},
	"gin":               {"2 warning: nil pointer dereference in total"},
	"gin-release":       {"2 warning: nil pointer dereference in total"},
	"echo":              {"2 warning: index out of range in total"},
	"eyre-error":        {"2 critical: Error: cannot load the prices"},
	"eyre-errortrace":   {"2 critical: Error in load: cannot load the prices"},
	"eyre-panic":        {"2 critical: index out of bounds in main.rs"},
	"eyre-trace":        {"2 critical: index out of bounds in total"},
	"rich":              {"2 critical: KeyError in compute_tax"},
	"rich-handler":      {"2 warning: KeyError in compute_tax"},
	"structlog-console": {"2 warning: KeyError in compute_tax"},
	"structlog-dict":    {"2 warning: KeyError in compute_tax"},
	"structlog-pairs":   {"2 warning: KeyError in compute_tax"},
	"loguru":            {"2 warning: KeyError in compute_tax"},
	"loguru-json":       {"2 warning: KeyError in compute_tax"},
	"supervisord":       {"4 critical: unexpected exit in printer"},
	"pm2":               {"6 critical: unexpected exit in shop"},
}

func recording(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/recorded/" + name + ".log")
	require.NoError(t, err)
	return string(text)
}

func TestRecordingsOfRealLibraries(t *testing.T) {
	t.Parallel()
	for name, want := range recorded {
		log := recording(t, name) + recording(t, name)
		out := read(t, log)
		assert.Equal(t, want, out.summary(), name)
		assert.Equal(t, out.findings, read(t, log, everyLine(log)...).findings, "%s with one line a cycle", name)
	}
}

func TestEveryFormOfOnePythonCrashHasOneID(t *testing.T) {
	want := read(t, recording(t, "loguru")).counts()
	for _, name := range []string{"loguru-json", "rich", "rich-handler", "structlog-console", "structlog-dict", "structlog-pairs"} {
		assert.Equal(t, want, read(t, recording(t, name)).counts(), name)
	}
}

func TestGinsRequestIsNotKept(t *testing.T) {
	log := recording(t, "gin")
	require.Contains(t, log, "example.com")
	shown, err := json.Marshal(read(t, log).findings)
	require.NoError(t, err)
	assert.NotContains(t, string(shown), "example.com")
}
