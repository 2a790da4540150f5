package forgetest

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/testkit/testenv"
)

// Gitea makes a fresh repository on a real Gitea. One server serves the whole test binary, and ends with it. Without
// a working `gitea` on PATH the test is skipped, or fails if CI is "true". -short skips it too.
func Gitea(t testing.TB) *Forge {
	t.Helper()
	if testing.Short() {
		t.Skip("Gitea takes seconds to start")
	}
	if giteaProgram == "" || runtime.GOOS == "windows" {
		testenv.Lacks(t, "this test needs a Unix system with gitea on PATH")
	}
	testenv.Works(t, giteaProgram, "--version")
	g, err := sharedGitea()
	require.NoError(t, err, "start gitea")
	name := "shop-" + strings.ToLower(rand.Text()[:8])
	f := &Forge{
		URL: "http://" + g.address + "/api/v1/", Project: Owner + "/" + name, Token: g.tokens[Bot],
		CloneURL: "http://" + g.address + "/" + Owner + "/" + name + ".git", t: t, tokens: g.tokens,
	}
	require.NoError(t, send("POST", f.URL+"user/repos", g.tokens[Owner], map[string]string{"name": name, "default_branch": Base}, nil))
	for user, level := range map[string]string{Bot: "write", Writer: "write", Reader: "read"} {
		f.call(Owner, "PUT", "collaborators/"+user, map[string]string{"permission": level}, nil)
	}
	return f
}

// These are read before any test can clear the environment.
var (
	giteaProgram, _ = exec.LookPath("gitea")
	startPath       = os.Getenv("PATH")
	startTemp       = os.TempDir()
)

var sharedGitea = sync.OnceValues(func() (*gitea, error) {
	dir, err := os.MkdirTemp(startTemp, "gitea-")
	if err != nil {
		return nil, err
	}
	g := &gitea{dir: dir, program: giteaProgram, tokens: map[string]string{}}
	for _, step := range []func() error{g.install, g.start, g.addUsers} {
		if err := step(); err != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "web.log"))
			if g.lifeline != nil {
				_ = g.lifeline.Close()
			}
			_ = os.RemoveAll(dir)
			return nil, fmt.Errorf("%w\n%s", err, log)
		}
	}
	return g, nil
})

type gitea struct {
	dir, program, address string
	tokens                map[string]string
	// lifeline is closed by the system when the test binary ends, however it ends.
	lifeline io.Closer
}

// giteaSettings turns off what no test uses. OAuth2 alone would cost an RSA key of 4,096 bits at each start.
const giteaSettings = `WORK_PATH = %s
; Pushes take effect before they return. A deletion that was handled late would close the next pull request.
[queue.push_update]
TYPE = immediate
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
ROOT_URL = http://127.0.0.1:%[2]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[repository]
FORCE_PRIVATE = true
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`

func (g *gitea) install() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	g.address = listener.Addr().String()
	settings := filepath.Join(g.dir, "app.ini")
	if err := os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, g.dir, listener.Addr().(*net.TCPAddr).Port), 0o600); err != nil {
		return err
	}
	if err := testenv.HandOver(g.dir, settings); err != nil {
		return err
	}
	if g.command("/bin/sh", "-c", `test -x "$0"`, g.program).Run() != nil {
		// The unprivileged user cannot reach the program's folder, so it gets a copy.
		program, err := os.ReadFile(g.program)
		if err != nil {
			return err
		}
		g.program = filepath.Join(g.dir, "gitea")
		if err := os.WriteFile(g.program, program, 0o700); err != nil {
			return err
		}
		if err := testenv.HandOver(g.program); err != nil {
			return err
		}
	}
	return nil
}

// supervisor runs Gitea until standard input closes, then ends it and removes its folder.
const supervisor = `"$0" -c "$1/app.ini" web >"$1/web.log" 2>&1 </dev/null & read -r _; kill -9 $!; wait; rm -rf "$1"`

func (g *gitea) start() (err error) {
	web := g.command("/bin/sh", "-c", supervisor, g.program, g.dir)
	g.lifeline, err = web.StdinPipe()
	if err != nil {
		return err
	}
	if err := web.Start(); err != nil {
		return err
	}
	return patiently(func() error { return send("GET", "http://"+g.address+"/api/healthz", "", nil, nil) })
}

func (g *gitea) addUsers() error {
	for _, user := range []string{Owner, Bot, Writer, Reader} {
		// Gitea's first user would be a site administrator, who may do more than an owner.
		out, err := g.command(g.program, "-c", filepath.Join(g.dir, "app.ini"), "admin", "user", "create", "--admin=false",
			"--username", user, "--email", user+"@example.invalid", "--random-password", "--must-change-password=false",
			"--access-token", "--access-token-scopes", scopes(user)).CombinedOutput()
		_, rest, found := strings.Cut(string(out), "successfully created... ")
		if err != nil || !found {
			return fmt.Errorf("create the user %s: %s", user, out)
		}
		g.tokens[user] = strings.Fields(rest)[0]
	}
	return nil
}

// scopes gives Bot only what docs/reference/forge.md says that snagwatch needs.
func scopes(user string) string {
	if user == Bot {
		return "write:repository,write:issue,read:user"
	}
	return "all"
}

func (g *gitea) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = g.dir
	// Each git hook is a new gitea process, which would spend much of its short life collecting garbage.
	cmd.Env = []string{"HOME=" + g.dir, "USER=nobody", "PATH=" + startPath, "GOGC=800", "GOMEMLIMIT=512MiB"}
	testenv.Unprivileged(cmd, true) // an interrupt must not stop the cleaning up
	return cmd
}
