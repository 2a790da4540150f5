package preset

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
)

func cargoPlan(base fs.FS) Plan {
	test := []string{"cargo", "test", "--workspace", "--no-fail-fast"}
	return Plan{
		// Building fetches only what this platform needs.
		Setup: []string{"cargo", "test", "--workspace", "--no-run"},
		Test:  test,
		TestOne: func(_, files []string) []string {
			var targets []string
			for _, file := range withExtension(files, ".rs") {
				if target := cargoTarget(base, file); !slices.Contains(targets, target) {
					targets = append(targets, target)
				}
			}
			if targets == nil {
				return nil
			}
			return slices.Concat(test, targets)
		},
		Env: []string{
			"CARGO_HOME=" + DownloadsDir + "/cargo", "CARGO_TARGET_DIR=" + CacheDir + "/cargo", "CARGO_INCREMENTAL=0",
			"CARGO_PROFILE_DEV_DEBUG=0", "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback",
		},
		OfflineEnv: []string{"CARGO_NET_OFFLINE=true"},
		ByTime:     true,
	}
}

// cargoTarget returns the flag that builds the tests of a file, and as few others as its place allows.
func cargoTarget(base fs.FS, file string) string {
	crate := change.CrateOf(base, file)
	inCrate := strings.TrimPrefix(file, crate+"/")
	declaresTests := strings.Contains(read(base, path.Join(crate, "Cargo.toml")), "[[test]]")
	switch {
	case path.Dir(inCrate) == "tests" && !declaresTests:
		return "--test=" + stem(file)
	case strings.HasPrefix(inCrate, "src/") && has(base, path.Join(crate, "src/lib.rs")) &&
		!has(base, path.Join(crate, "src/main.rs"), path.Join(crate, "src/bin")):
		return "--lib"
	}
	return "--tests"
}
