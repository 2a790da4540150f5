//go:build linux

package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServiceKeepsSecretsOutOfTheUnit(t *testing.T) {
	// PATH holds the stand-in alone, so the real systemctl cannot be found.
	home, bin, key := t.TempDir(), standIns(t, "systemctl"), strings.Repeat("hush", 5)
	unit, secrets := home+"/.config/systemd/user/snagwatch.service", home+"/.config/snagwatch/service.env"
	putFile(t, home+"/c.toml", "[[notify]]\ntype = 'slack'\nurl_env = 'HOOK'\n")
	exits := func(want int, args ...string) string {
		t.Helper()
		cmd := exec.Command("snagwatch", append([]string{"service"}, args...)...)
		cmd.Dir, cmd.Env = home, []string{
			"HOME=" + home, "PATH=" + bin, "CODEX_HOME=codex", "OPENAI_API_KEY=" + key, "HOOK=http://127.0.0.1/" + key, "GITHUB_TOKEN=unused", noExitDelay,
			"SNAGWATCH_FLEET_PASSWORD=db" + key, "SSH_AUTH_SOCK=" + home + "/agent",
		}
		said, _ := cmd.CombinedOutput()
		require.Equal(t, want, cmd.ProcessState.ExitCode(), string(said))
		require.NotContains(t, string(said), key)
		return string(said)
	}
	flags := []string{"--config", "c.toml", "--model", "m", "--schedule", "@every 5m", "100% logs/*.log"}

	printed := exits(0, append([]string{"print"}, flags...)...)
	require.Contains(t, printed, strings.ReplaceAll(`"watch" "--state=~/.local/state/snagwatch" "--env-file=~/.config/snagwatch/service.env" `+
		`"--config=~/c.toml" "--model=m" "--schedule=@every 5m" "~/100%% logs/*.log"`, "~", home))
	require.Contains(t, printed, `Environment="CODEX_HOME=`+home+`/codex"`)
	require.NotContains(t, printed, "SSH_AUTH_SOCK")
	putFile(t, home+"/ssh.toml", "fix.repository = 'git@git.example:shop.git'\n")
	require.Contains(t, exits(0, "print", "--config", "ssh.toml"), `Environment="SSH_AUTH_SOCK=`+home+`/agent"`)
	exits(2, "install", "--schedule", "@every 1s")
	exits(2, "install", "--model", "m", "--model-url", "http://me:"+key+"@127.0.0.1/v1")
	exits(2, "install", "--now", "2026-03-01T00:00:00Z")
	exits(2, "install", "-")
	exits(2, "instal")
	require.NoDirExists(t, home+"/.config")
	require.NoFileExists(t, bin+"/calls")

	require.Contains(t, exits(0, append([]string{"install"}, flags...)...), "copied HOOK, OPENAI_API_KEY to")
	require.Contains(t, printed, contentOf(t, unit))
	require.Contains(t, contentOf(t, secrets), "OPENAI_API_KEY='"+key+"'")
	require.Contains(t, contentOf(t, bin+"/calls"), "systemctl --user restart snagwatch.service")

	fleet := noServer(t)
	exits(2, "install", "--fleet", strings.Replace(fleet, "@", ":"+key+"@", 1))
	exits(2, "install", "--presence", "sleeps")
	said := exits(0, "install", "--fleet", fleet, "--host", "ada", "--presence", "sleeps")
	require.Regexp(t, `copied SNAGWATCH_FLEET_PASSWORD to(?s:.*)snagwatch doctor .*--fleet=postgres://me@\S+ --host=ada\n`, said)
	require.Contains(t, contentOf(t, unit), `"--fleet=`+fleet+`" "--host=ada" "--presence=sleeps"`)
	require.NotContains(t, contentOf(t, unit), key)
	require.Contains(t, contentOf(t, secrets), "SNAGWATCH_FLEET_PASSWORD='db"+key+"'")

	putFile(t, home+"/mine.env", "A=1\n")
	exits(0, "install", "--model", "m", "--env-file", "mine.env")
	require.Contains(t, contentOf(t, unit), "--env-file="+home+"/mine.env")
	require.Equal(t, "A=1\n", contentOf(t, home+"/mine.env"))
	require.NoError(t, os.Chmod(home+"/mine.env", 0o644))
	require.Contains(t, exits(2, "install", "--env-file", "mine.env"), "chmod 600")

	exits(0, "remove")
	require.NoFileExists(t, unit)
	require.FileExists(t, secrets)
	require.Contains(t, exits(0, "remove"), "no service is installed")
}
