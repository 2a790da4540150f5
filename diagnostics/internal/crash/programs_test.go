//go:build linux

package crash

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// program is one in testdata/programs, with what each command must come to. Commands run in bash, in a copy of that
// folder, and get an id as their last argument.
type program struct {
	needs, build string
	crashes      map[string]string
}

var programs = map[string]program{
	"go": {"go", "CGO_ENABLED=0 go build -o shop shop.go", map[string]string{
		"./shop nil":       "critical: nil pointer dereference in applyDiscount",
		"./shop repanic":   "critical: nil pointer dereference in applyDiscount",
		"./shop nested":    "critical: nil pointer dereference in applyDiscount",
		"./shop recovered": "warning: nil pointer dereference in applyDiscount",
		"./shop http":      "warning: nil pointer dereference in applyDiscount",
		"./shop generic":   "critical: index out of range in firstOf",
		"./shop deadlock":  "critical: deadlock in awaitPayment",
		"./shop custom":    "critical: panic in reserve: coupon",
		"./shop overflow":  "critical: stack overflow in ping",
		"./shop abort":     "critical: SIGABRT",

		"GOTRACEBACK=system ./shop nil": "critical: nil pointer dereference in applyDiscount",
	}},
	"go race": {"gcc", "CGO_ENABLED=1 go build -race -o shop shop.go", map[string]string{
		"GORACE=atexit_sleep_ms=0 ./shop race": "warning: data race in credit",
	}},
	// The link skips a version manager's wrapper, which takes longer than the program.
	"python": {"python3", `echo 'def total(:' > broken.py; ln -s "$(python3 -c 'import sys; print(sys.executable)')" python`, map[string]string{
		"./python shop.py key":       "critical: KeyError in compute_tax",
		"./python shop.py group":     "critical: KeyError in compute_tax",
		"./python shop.py logged":    "warning: KeyError in compute_tax",
		"./python shop.py thread":    "warning: KeyError in compute_tax",
		"./python shop.py chain":     "critical: JSONDecodeError in decode",
		"./python shop.py recursion": "critical: RecursionError in descend",
		"./python shop.py signal":    "critical: SIGSEGV in peek",
		"./python broken.py":         "critical: SyntaxError in broken.py",
	}},
	"java": {"javac", "javac -J-XX:TieredStopAtLevel=1 -d . Shop.java", map[string]string{
		"java shop.Shop cause":    "critical: NumberFormatException in parseQuantity",
		"java shop.Shop thread":   "warning: Declined in charge",
		"java shop.Shop printed":  "warning: Declined in charge",
		"java shop.Shop overflow": "critical: StackOverflowError in descend",
		"java shop.Shop native":   "critical: JVM SIGSEGV",
	}},
	"node": {"node", "true", map[string]string{
		"node shop.js type":    "critical: TypeError in greet",
		"node shop.js cause":   "critical: SyntaxError in decodeCookie",
		"node shop.js logged":  "warning: SyntaxError in decodeCookie",
		"node shop.js members": "critical: RangeError in chargeCard",
		"node shop.js string":  "critical: Error in shop.js: no stock for",

		"node --max-old-space-size=16 shop.js heap": "critical: JavaScript heap out of memory",
	}},
	"rust": {"rustc", "rustc -g shop.rs", map[string]string{
		"./shop unwrap":                     "critical: unwrap of Err in shop.rs",
		"./shop overflow":                   "critical: stack overflow",
		"./shop nounwind":                   "critical: assertion failure in shop.rs",
		"RUST_BACKTRACE=1 ./shop unwrap":    "critical: unwrap of Err in parse_quota",
		"RUST_BACKTRACE=full ./shop thread": "warning: assertion failure in check_total",
	}},
	"c++": {"g++", "g++ -w -o shop shop.cc", map[string]string{
		"./shop assert": "critical: assertion failure in check_stock: count < 0",
		"./shop throw":  "critical: std::runtime_error: no order",
		"./shop free":   "critical: heap corruption",
		"./shop null":   "critical: SIGSEGV in shop",
	}},
	"address sanitizer": {"g++", "g++ -w -g -fsanitize=address,undefined -o shop shop.cc", map[string]string{
		"./shop overflow":  "critical: heap-buffer-overflow in last_item",
		"./shop free":      "critical: double-free in release",
		"./shop leak":      "warning: memory leak in remember",
		"./shop undefined": "warning: signed integer overflow in shop.cc",

		"UBSAN_OPTIONS=print_stacktrace=1 ./shop undefined": "warning: signed integer overflow in add_tax",
	}},
	"thread sanitizer": {"g++", "g++ -w -g -fsanitize=thread -o shop shop.cc", map[string]string{
		"TSAN_OPTIONS=atexit_sleep_ms=0 ./shop race": "warning: data race in credit",
	}},
	"ruby": {"ruby", "true", map[string]string{
		"ruby shop.rb nil":      "critical: NoMethodError in total",
		"ruby shop.rb cause":    "critical: ArgumentError in parse_quantity",
		"ruby shop.rb logged":   "warning: ArgumentError in parse_quantity",
		"ruby shop.rb thread":   "warning: NoMethodError in total",
		"ruby shop.rb overflow": "critical: SystemStackError in descend",
		"ruby shop.rb signal":   "critical: SIGSEGV in shop.rb",
	}},
	// With these settings PHP prints each error twice.
	"php": {"php", `printf 'display_errors=1\nlog_errors=1\nmemory_limit=32M' > php.ini`, map[string]string{
		"php -c . shop.php null":   "critical: Error in total: Call to a member function price() on null",
		"php -c . shop.php cause":  "critical: DivisionByZeroError in share",
		"php -c . shop.php memory": "critical: out of memory in shop.php",
	}},
	"elixir": {"elixir", "true", map[string]string{
		"LANG=C.UTF-8 elixir shop.exs key":    "critical: KeyError in total",
		"LANG=C.UTF-8 elixir shop.exs server": "warning: KeyError in total",
	}},
	"erlang": {"erlc", "erlc shop.erl", map[string]string{
		"escript shop.beam match":           "critical: badmatch in reserve",
		"escript shop.beam process":         "warning: badmatch in reserve",
		"escript shop.beam server":          "warning: badmatch in reserve",
		"erl -noshell -run shop main match": "critical: badmatch in reserve",
	}},
	// The compiler is called directly, because a project's build wants a package feed.
	"dotnet": {"dotnet", `sdk=$(dotnet --list-sdks | sed -n '$s/\(.*\) \[\(.*\)\]/\2\/\1/p')
		runtime=$(dotnet --list-runtimes | sed -n 's/Microsoft.NETCore.App \(.*\) \[\(.*\)\]/\2\/\1/p' | tail -1)
		dotnet "$sdk/Roslyn/bincore/csc.dll" -nologo -debug:portable -out:shop.dll -lib:"$runtime" \
			-r:System.Private.CoreLib.dll,System.Runtime.dll,System.Console.dll Shop.cs
		echo '{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"'${runtime##*/}'"}}}' > shop.runtimeconfig.json`,
		map[string]string{
			"dotnet shop.dll inner":    "critical: FormatException in ParseAmount",
			"dotnet shop.dll logged":   "warning: FormatException in ParseAmount",
			"dotnet shop.dll members":  "critical: TimeoutException in NotifyBank",
			"dotnet shop.dll overflow": "critical: stack overflow in Descend",
			"dotnet shop.dll failfast": "critical: FailFast in Main",
		}},
}

// slowPrograms run only in CI and in long runs.
var slowPrograms = []string{"go race", "java", "address sanitizer", "thread sanitizer", "elixir", "erlang", "dotnet"}

// toolChecks holds a command that shows that a tool works, for those where --version does not.
var toolChecks = map[string]string{
	"go":     "go version",
	"javac":  "javac -version",
	"erlc":   "erl -noshell -s init stop",
	"dotnet": "dotnet --list-sdks | grep .",
}

var goCache = sync.OnceValues(exec.Command("go", "env", "GOCACHE").Output)

// shell runs a script with a scratch home and a time limit. Only what finds the compilers and their caches is passed on.
func shell(t *testing.T, dir, limit, script string) (string, error) {
	cache, err := goCache()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), "timeout", limit, "bash", "-c", "ulimit -c 0\n"+script+"\nexit")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "GOCACHE=" + strings.TrimSpace(string(cache)), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	for _, name := range []string{"PATH", "RUSTUP_HOME", "PYENV_ROOT", "JAVA_HOME", "DOTNET_ROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	if home, err := os.UserHomeDir(); err == nil && os.Getenv("RUSTUP_HOME") == "" {
		cmd.Env = append(cmd.Env, "RUSTUP_HOME="+filepath.Join(home, ".rustup"))
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestRealProgramsThatCrashTwiceMakeOneFinding(t *testing.T) {
	t.Parallel()
	for name, p := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if slices.Contains(slowPrograms, name) && os.Getenv("SNAGWATCH_LONG") != "1" && os.Getenv("CI") != "true" {
				t.Skip("it is slow to build or start: set SNAGWATCH_LONG=1")
			}
			dir := t.TempDir()
			skipUnlessItRuns(t, dir, p.needs)
			require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/programs")))
			out, err := shell(t, dir, "5m", "set -e\n"+p.build)
			require.NoError(t, err, out)
			for command, want := range p.crashes {
				log, _ := shell(t, dir, "3m", command+" ord-1\n"+command+" ord-22")
				if got := read(t, log).summary(); assert.Len(t, got, 1, "%s printed\n%.5000s", command, log) {
					assert.True(t, strings.HasPrefix(got[0], "2 "+want), "%s: %q from\n%.5000s", command, got, log)
				}
			}
		})
	}
}

// skipUnlessItRuns skips a test whose tool is missing or does not run, as a version manager's wrapper does not without
// a toolchain. In CI it fails the test.
func skipUnlessItRuns(t *testing.T, dir, tool string) {
	if out, err := shell(t, dir, "1m", cmp.Or(toolChecks[tool], tool+" --version")); err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "%s does not run: %v: %s", tool, err, out)
		t.Skipf("%s does not run: %v: %s", tool, err, out)
	}
}
