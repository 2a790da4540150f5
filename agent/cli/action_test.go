//go:build unix

package cli

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

const actionFile = projectRoot + ".ci/action/action.yml"

// runAction runs the action's shell steps in dir, with a stand-in for go, and returns the job's summary.
func runAction(t *testing.T, dir string, with map[string]string) (summary string, code int) {
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []workflowStep }
	}
	require.NoError(t, yaml.Unmarshal([]byte(contentOf(t, actionFile)), &action))
	inputs := map[string]string{}
	for name, input := range action.Inputs {
		inputs[name] = input.Default
	}
	maps.Copy(inputs, with)

	temp := t.TempDir()
	require.NoError(t, os.Mkdir(temp+"/snagwatch-bin", 0o700))
	require.NoError(t, os.Symlink(testenv.Program(t, "snagwatch"), temp+"/snagwatch-bin/snagwatch"))
	putFile(t, temp+"/summary.md", "")
	for _, step := range action.Runs.Steps {
		require.NotContains(t, step.Run, "${{", "no expression may become a part of a shell line")
		cmd := exec.Command(testenv.Program(t, "bash"), "-eo", "pipefail", "-c", step.Run)
		cmd.Dir = dir
		cmd.Env = []string{
			"HOME=" + temp, "PATH=" + standIns(t, "go") + ":/usr/bin:/bin", "RUNNER_TEMP=" + temp,
			"GITHUB_STEP_SUMMARY=" + temp + "/summary.md", noExitDelay,
		}
		for name, expression := range step.Env {
			input := strings.TrimPrefix(strings.Trim(expression, "${} "), "inputs.")
			require.Contains(t, action.Inputs, input)
			cmd.Env = append(cmd.Env, name+"="+inputs[input])
		}
		said, err := cmd.CombinedOutput()
		require.GreaterOrEqual(t, cmd.ProcessState.ExitCode(), 0, "%s did not run to its end: %v", step.Name, err)
		t.Logf("%s: %s", step.Name, said)
		code = max(code, cmd.ProcessState.ExitCode())
	}
	return contentOf(t, temp+"/summary.md"), code
}

func TestTheActionScansWhatItsInputsName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const odd, fault = `-my "$(touch ran)" till.log`, "the till is jammed"
	putFile(t, filepath.Join(dir, odd), "ERROR "+fault+"\n")
	putFile(t, dir+"/logs/fine.log", "INFO started\n")
	putFile(t, dir+"/c.toml", `sources.paths = ["*till.log"]`)
	for _, run := range []struct {
		with  map[string]string
		code  int
		found bool
	}{
		{map[string]string{"paths": "logs/*.log"}, 0, false},
		{map[string]string{"paths": "logs\r\n\n  " + odd + " \n"}, 4, true},
		{map[string]string{"paths": odd, "fail-on": ""}, 0, true},
		{map[string]string{"config": "c.toml"}, 4, true},
		{map[string]string{"paths": odd, "state": "kept state"}, 4, true},
		{map[string]string{"paths": odd, "state": "kept state"}, 0, true},
		{map[string]string{"paths": "\n"}, 2, false},
	} {
		summary, code := runAction(t, dir, run.with)
		assert.Equal(t, run.code, code, run.with)
		assert.Equal(t, run.found, strings.Contains(summary, fault), run.with)
	}
	assert.NoFileExists(t, dir+"/ran")
}

// actionlint reads an action only through a workflow of the same repository that uses it.
func TestActionlintAcceptsTheManualsUseOfTheAction(t *testing.T) {
	t.Parallel()
	_, example, _ := strings.Cut(contentOf(t, projectRoot+"docs/installing.md"), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	require.Contains(t, example, "OWNER/snagwatch/.ci/action@COMMIT")
	example = strings.NewReplacer("OWNER/snagwatch/", "./", "@COMMIT", "", "\n", "\n      ").Replace(example)

	dir := t.TempDir()
	putFile(t, dir+"/.git/HEAD", "")
	putFile(t, dir+"/.ci/action/action.yml", contentOf(t, actionFile))
	putFile(t, dir+"/.github/workflows/test.yml", "on: push\njobs:\n  test:\n    runs-on: ubuntu-24.04\n    steps:"+example)
	cmd := exec.Command(testenv.Program(t, "actionlint"))
	cmd.Dir = dir
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, string(said))
}
