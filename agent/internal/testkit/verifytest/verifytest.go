// Package verifytest is a shell-script project that the real sandbox verifies in a fraction of a second, for tests of
// the fix lane that should not pay for a compiler.
package verifytest

import (
	"testing"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/proposal"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/sandbox"
)

// runner prints a TAP line for each script that it is given.
const runner = `s=0; for f; do [ -e "$f" ] || continue; n=$(basename "$f" .sh); sh "$f"
case $? in 0) echo "ok - $n";; 77) echo "ok - $n # SKIP";; *) echo "not ok - $n"; s=1;; esac; done; exit $s`

// Config runs each tests/NAME.sh as the test NAME, from the project's root: exit code 0 passes and 77 skips. It skips
// the test on a machine with no sandbox, unless CI is true.
func Config(t testing.TB) config.Sandbox {
	t.Helper()
	if _, err := sandbox.New(t.Context(), "auto", ""); err != nil {
		testenv.Lacks(t, err)
	}
	return config.Sandbox{
		Mechanism: "auto",
		Preset:    "none",
		Test:      []string{"sh", "-c", "set -- tests/*.sh; " + runner},
		TestOne:   []string{"sh", "-c", runner, "sh", "{file}"},
	}
}

// Files is a project whose add function subtracts, with one test that passes.
func Files() map[string]string {
	return map[string]string{
		"calc.sh":            "add() {\n\techo $(($1 - $2))\n}\n",
		"tests/test_zero.sh": ". ./calc.sh\n[ \"$(add 1 0)\" = 1 ]\n",
	}
}

// Change fixes the project of Files, with a test that proves it.
func Change() proposal.Change {
	return proposal.Change{
		Fix:      []proposal.Edit{{Path: "calc.sh", Search: "$1 - $2", Replace: "$1 + $2"}},
		Test:     []proposal.Edit{{Path: "tests/test_add.sh", Replace: ". ./calc.sh\n[ \"$(add 1 2)\" = 3 ]\n"}},
		TestName: "test_add",
	}
}
