//go:build unix

package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/forgetest"
	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
	"github.com/snagwatch/snagwatch/agent/report"
)

const workflowFile = "../../docs/snagwatch-workflow.yml"

// standIns returns a folder of programs that only add their command line to its file "calls".
func standIns(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		putFile(t, filepath.Join(dir, name), fmt.Sprintf("#!/bin/sh\necho %s \"$@\" >>'%s/calls'\n", name, dir))
	}
	return dir
}

func TestCronRecipeIsQuietWhenAllIsWell(t *testing.T) {
	t.Parallel()
	line := regexp.MustCompile("```crontab\n(?:\\S+ ){5}(.*)").FindStringSubmatch(contentOf(t, "../../docs/running.md"))[1]
	require.NotContains(t, line, "%", "cron takes it for a new line")
	home := t.TempDir()
	putFile(t, home+"/go/bin/snagwatch", fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", testenv.Program(t, "snagwatch")))
	mail := func(config, log string) string {
		putFile(t, home+"/.config/snagwatch/config.toml", config)
		putFile(t, home+"/app.log", log)
		cmd := exec.Command("/bin/sh", "-c", line)
		cmd.Env = []string{"HOME=" + home, "XDG_CONFIG_HOME=" + home + "/.config", "PATH=/usr/bin:/bin", noExitDelay}
		printed, err := cmd.CombinedOutput()
		require.NoError(t, err)
		return string(printed)
	}
	const config, fine, fault = `sources.paths = ["~/app.log"]`, "INFO started\n", "ERROR the till is jammed\n"
	require.Empty(t, mail(config, fine))
	require.Contains(t, mail(config, fine+fault), "the till is jammed")
	require.Empty(t, mail(config, fine+fault+fault))
	require.Contains(t, mail(`sources.paths = ["~/gone.log"]`, fine), "gone.log")
	require.Contains(t, mail("shedule = 1", fine), "unknown key")
}

func TestActionlintAcceptsTheWorkflow(t *testing.T) {
	t.Parallel()
	said, err := exec.Command(testenv.Program(t, "actionlint"), workflowFile).CombinedOutput()
	require.NoError(t, err, string(said))
}

type workflowStep struct {
	Name, Uses, Run, If string
	Env, With           map[string]string
}

// runner plays a hosted runner: every job gets a new folder at the same path.
type runner struct {
	*shop
	jobs map[string]struct{ Steps []workflowStep }
	// values are those of the workflow's expressions, and cache holds files by path.
	values, cache map[string]string
	dir, bin      string
}

func newRunner(t *testing.T) *runner {
	testenv.Program(t, "curl")
	s := newShop(t, "shell", forgetest.Fake)
	s.set(map[string]string{"fix.daily_proposals": "3", "fix.forge.approval_issue": "true"})
	logs := httptest.NewServer(http.FileServer(http.Dir(s.home)))
	t.Cleanup(logs.Close)
	var workflow struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	require.NoError(t, yaml.Unmarshal([]byte(contentOf(t, workflowFile)), &workflow))
	r := &runner{shop: s, jobs: workflow.Jobs, dir: filepath.Join(t.TempDir(), "runner"), bin: standIns(t, "go", "sudo", "gh")}
	r.values = map[string]string{
		"runner.temp": r.dir + "/temp", "github.token": "job", "secrets.OPENAI_API_KEY": "",
		"secrets.LOG_URL": logs.URL + "/shop.log", "secrets.SNAGWATCH_FORGE_TOKEN": s.Token,
	}
	return r
}

func (r *runner) expand(text string) string {
	return regexp.MustCompile(`\$\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(expression string) string {
		name := strings.Trim(expression, "${} ")
		require.Contains(r.t, r.values, name)
		return r.values[name]
	})
}

// job returns the summary, and the exit code of the step that failed, if one did.
func (r *runner) job(name string) (summary string, code int) {
	if isFolder(r.dir) { // it is kept, so that no inode is used again
		require.NoError(r.t, os.Rename(r.dir, filepath.Join(r.t.TempDir(), "old")))
	}
	putFile(r.t, r.dir+"/work/.github/snagwatch.toml", contentOf(r.t, r.home+"/c.toml"))
	putFile(r.t, r.dir+"/summary.md", "")
	for _, step := range r.jobs[name].Steps {
		switch {
		case code != 0 && !strings.HasPrefix(step.If, "always()"):
		case strings.HasPrefix(step.Uses, "actions/cache/restore@"):
			for path, content := range r.cache {
				putFile(r.t, path, content)
			}
		case strings.HasPrefix(step.Uses, "actions/cache/save@"):
			paths, err := filepath.Glob(r.expand(step.With["path"]))
			require.NoError(r.t, err)
			r.cache = map[string]string{}
			for _, path := range paths {
				r.cache[path] = contentOf(r.t, path)
			}
		case step.Run != "":
			code = r.shell(step)
		}
	}
	return contentOf(r.t, r.dir+"/summary.md"), code
}

func (r *runner) shell(step workflowStep) int {
	require.NotContains(r.t, step.Run, "${{", "no expression may become a part of a shell line")
	cmd := exec.Command("bash", "-e", "-c", step.Run)
	cmd.Dir, cmd.Env = r.dir+"/work", []string{
		"HOME=" + r.dir + "/home", "PATH=" + r.bin + ":" + os.Getenv("PATH"), "RUNNER_TEMP=" + r.values["runner.temp"],
		"GITHUB_STEP_SUMMARY=" + r.dir + "/summary.md", "GITHUB_REPOSITORY=" + r.Project, "GITHUB_REF_NAME=" + forgetest.Base, noExitDelay,
	}
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+r.expand(value))
	}
	said, _ := cmd.CombinedOutput()
	r.t.Logf("%s: %s", step.Name, said)
	return cmd.ProcessState.ExitCode()
}

// scans runs the job, and requires its exit code and the findings' counts.
func (r *runner) scans(wantCode int, want ...int64) (summary string) {
	r.t.Helper()
	summary, code := r.job("scan")
	require.Equal(r.t, wantCode, code)
	require.NoError(r.t, os.RemoveAll(r.home+"/state"))
	for path, content := range r.cache {
		r.write("state/"+filepath.Base(path), content)
	}
	var counts []int64
	for _, f := range decoded[report.Report](r.shop, "report").Findings {
		counts = append(counts, f.Count)
	}
	require.ElementsMatch(r.t, want, counts)
	return summary
}

func TestWorkflowCountsNothingTwiceAndTakesApprovals(t *testing.T) {
	t.Parallel()
	r := newRunner(t)
	const fault = "2026-03-01T09:00:00Z ERROR the till is jammed\n"
	log := contentOf(t, r.home+"/shop.log") + "2026-03-01T08:00:00Z INFO started\n"
	r.write("shop.log", log)
	r.scans(4, 1)
	r.scans(0, 1)
	r.requireNothingPushed()

	r.write("shop.log", log+fault)
	require.Contains(t, r.scans(4, 1, 1), "the till is jammed")

	issue := r.Issues()[0]
	r.Comment(forgetest.Writer, issue.Number, regexp.MustCompile(`/snagwatch approve \w+`).FindString(issue.Body))
	_, code := r.job("wake")
	require.Zero(t, code)
	require.Contains(t, contentOf(t, r.bin+"/calls"), "gh workflow run snagwatch.yml --repo "+r.Project+" --ref "+forgetest.Base)
	r.write("shop.log", log+fault+fault)
	for range 2 {
		r.scans(0, 1, 2)
		require.Len(t, r.Pulls(), 1)
		require.Len(t, r.Log(fixBranch), 2)
		require.Len(t, r.Issues(), 1)
	}
}

func TestEveryFormatSaysWhenWatchLastRan(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	putFile(t, home+"/app.log", "INFO started\n")
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command("snagwatch", append(args, "--state", "state")...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, noExitDelay}
		return cmd
	}
	watch, latest := command("watch", "app.log", "--now", "2026-03-01T09:00:00Z"), home+"/state/reports/latest.md"
	require.NoError(t, watch.Start())
	saved := assert.Eventually(t, func() bool { _, err := os.Stat(latest); return err == nil }, time.Minute, 10*time.Millisecond)
	require.NoError(t, errors.Join(watch.Process.Signal(os.Interrupt), watch.Wait()))
	require.True(t, saved)
	require.Contains(t, contentOf(t, latest), "Watch last ran")

	for _, format := range []string{"text", "json", "markdown", "html"} {
		for _, verb := range []string{"report", "scan"} {
			printed, err := command(verb, "--now", "2026-03-01T09:07:00Z", "--format", format).Output()
			require.NoError(t, err, "%s as %s", verb, format)
			require.Regexp(t, `Watch last ran 7m ago|"last_watch": "2026-03-01T09:00:00Z"`, string(printed), "%s as %s", verb, format)
		}
	}
}
