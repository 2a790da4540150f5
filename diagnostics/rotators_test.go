package diagnostics_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
)

// needPrograms skips a test whose programs are missing or do not run, but fails it in CI.
func needPrograms(t *testing.T, names ...string) {
	for _, name := range names {
		_, err := exec.LookPath(name)
		if err == nil && name == "python3" { // a version manager's wrapper may have no interpreter behind it
			err = exec.CommandContext(t.Context(), name, "--version").Run()
		}
		if err != nil {
			require.Empty(t, os.Getenv("CI"), "%s does not run: %v", name, err)
			t.Skipf("%s does not run: %v", name, err)
		}
	}
}

// Each script rotates app.log in the working folder. $N counts the rotations.
func TestRealRotators(t *testing.T) {
	logrotate := func(directives ...string) string {
		return `printf '%s\n' "$PWD/app.log {" "rotate 9" "` + strings.Join(directives, `" "`) + `" "}" >../conf; chmod 600 ../conf
			logrotate -f -s ../status ../conf`
	}
	packedBy := func(program, ending string) string {
		return logrotate("create", "compress", "compresscmd $(command -v "+program+")", "compressext "+ending)
	}
	python := func(handler string) string {
		return `python3 -c "import logging.handlers as h; r = h.` + handler + `; r.suffix = '%Y-%m-%d_0$N'; r.doRollover()"`
	}
	for name, c := range map[string]struct{ needs, script string }{
		"dateext":             {"logrotate", logrotate("create", "dateext", "dateformat -%Y%m%d0$N", "compress")},
		"delaycompress":       {"logrotate", logrotate("create", "compress", "delaycompress")},
		"nocreate":            {"logrotate", logrotate("nocreate", "compress", "extension .log")},
		"olddir":              {"logrotate", logrotate("create", "olddir old", "createolddir", "compress", "delaycompress")},
		"olddir beside":       {"logrotate", logrotate("nocreate", "olddir ../archive", "createolddir", "compress")},
		"olddir copytruncate": {"logrotate", logrotate("copytruncate", "olddir old", "createolddir", "dateext", "dateformat -%Y%m%d0$N")},
		"xz":                  {"logrotate xz", packedBy("xz", ".xz")},
		"bzip2":               {"logrotate bzip2", packedBy("bzip2", ".bz2")},
		"zstd":                {"logrotate zstd", packedBy("zstd", ".zst")},
		"savelog":             {"savelog xz", "savelog -q -t -J app.log"},
		"savelog to a folder": {"savelog", "savelog -q -t -r OLD app.log"},
		"python by size":      {"python3", python("RotatingFileHandler('app.log', backupCount=9)")},
		"python by time":      {"python3", python("TimedRotatingFileHandler('app.log')")},
		"zip":                 {"python3", "python3 -m zipfile -c app-$N.log.zip app.log; rm app.log"},
	} {
		forms := []string{"app.log", "app.lo[g]", "."}
		if !longRun() {
			i := len(name) % len(forms)
			forms = forms[i : i+1]
		}
		for _, watched := range forms {
			t.Run(name+" "+watched, func(t *testing.T) {
				t.Parallel()
				needPrograms(t, strings.Fields(c.needs)...)
				folder := filepath.Join(t.TempDir(), "logs")
				w, written := newWatcher(t, diagnostics.Settings{Paths: []string{filepath.Join(folder, watched)}}), int64(0)
				write := func() {
					written++
					line := fmt.Sprintf("2026-12-21T10:00:%02dZ ERROR payment %d was declined\n", written, written)
					appendTo(t, filepath.Join(folder, "app.log"), line, time.Now())
				}
				check := func() {
					t.Helper()
					for range 2 {
						require.Equal(t, counts{finding.LogError: written}, w.cycle(time.Now()).counts())
					}
					require.Zero(t, w.bytesRead())
					for _, reading := range w.readings {
						require.Zero(t, reading.Error)
					}
				}
				write()
				check()
				for n := range 4 {
					write()
					cmd := exec.Command("sh", "-ec", c.script)
					cmd.Dir, cmd.Env = folder, []string{"PATH=" + os.Getenv("PATH"), fmt.Sprint("N=", n)}
					out, err := cmd.CombinedOutput()
					require.NoError(t, err, "%s", out)
					if n == 1 {
						check() // before the new file has a line
					}
					write()
					if n != 2 { // two rotations between reads
						check()
					}
				}
			})
		}
	}
}
