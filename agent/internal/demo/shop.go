package demo

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/rogpeppe/go-internal/txtar"
)

// Each archive starts with the command that runs its program. It holds the program under shop/, the keys of
// [fix.sandbox] in sandbox.toml, and the scripted fix in answer.json.
//
//go:embed programs
var programs embed.FS

// languages are tried in order. Python is proved in seconds, while Go first has to fill an empty build cache. The
// shell is last because its crash has no stack trace.
var languages = []struct{ name, archive, trial string }{
	{"Python", "python", "python3 -I -c pass"}, {"Go", "go", "go version"}, {"shell", "shell", "sh -c :"},
}

const shopConfig = `[sources]
paths = ["shop.log"]

[fix]
repository = "remote.git"

[fix.sandbox]
`

// Shop is a temporary folder with a small buggy program, a bare git remote that holds it, and a config that names both.
type Shop struct {
	Dir, ConfigFile, StateDir, Remote string
	// Language is the program's, and Command runs it.
	Language, Command string
	model             *http.Server
}

// OpenShop sets up the program in the first language that this machine can run.
func OpenShop(ctx context.Context) (*Shop, error) {
	for _, language := range languages {
		if trial := strings.Fields(language.trial); exec.CommandContext(ctx, trial[0], trial[1:]...).Run() != nil {
			continue
		}
		dir, err := os.MkdirTemp("", "snagwatch-demo-")
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("make the demo's temporary folder: %w", err)
		}
		s := &Shop{
			Dir: dir, ConfigFile: filepath.Join(dir, "config.toml"), StateDir: filepath.Join(dir, "state"), Remote: filepath.Join(dir, "remote.git"),
			Language: language.name,
		}
		if err := s.unpack(language.archive); err != nil {
			return nil, errors.Join(fmt.Errorf("set up the demo: %w", err), os.RemoveAll(dir))
		}
		return s, nil
	}
	return nil, errors.New("the demo has a program to crash in Python, Go and shell, but none of python3, go and sh runs here; put one on PATH")
}

func (s *Shop) unpack(name string) error {
	data, err := programs.ReadFile("programs/" + name + ".txtar")
	if err != nil {
		return err
	}
	archive := txtar.Parse(data)
	s.Command = strings.TrimSpace(string(archive.Comment))
	for i, file := range archive.Files {
		if file.Name == "sandbox.toml" {
			archive.Files[i] = txtar.File{Name: filepath.Base(s.ConfigFile), Data: append([]byte(shopConfig), file.Data...)}
		}
	}
	if err := txtar.Write(archive, s.Dir); err != nil {
		return err
	}
	return s.commit()
}

// commit makes the remote, with the program as its one commit.
func (s *Shop) commit() error {
	bare, err := git.PlainInitWithOptions(s.Remote, &git.PlainInitOptions{Bare: true, InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}})
	if err != nil {
		return err
	}
	repo, err := git.Open(bare.Storer, osfs.New(filepath.Join(s.Dir, "shop")))
	if err != nil {
		return err
	}
	tree, err := repo.Worktree()
	if err != nil {
		return err
	}
	if err := tree.AddGlob("*"); err != nil {
		return err
	}
	author := &object.Signature{Name: "snagwatch demo", Email: "demo@localhost", When: time.Now()}
	if _, err := tree.Commit("Print the average price of each basket", &git.CommitOptions{Author: author}); err != nil {
		return err
	}
	return os.Remove(filepath.Join(s.Remote, "index"))
}

// Crash runs the program until it dies, keeps what it printed as the log that the config names, and returns that.
func (s *Shop) Crash(ctx context.Context) (string, error) {
	words := strings.Fields(s.Command)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.Env = filepath.Join(s.Dir, "shop"), append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOTOOLCHAIN=local", "NO_COLOR=1", "PYTHONSAFEPATH=")
	printed, err := cmd.CombinedOutput()
	if _, died := errors.AsType[*exec.ExitError](err); !died || !bytes.Contains(printed, []byte("average price: 250")) {
		return "", errors.Join(fmt.Errorf("`%s` did not get as far as its bug; check that it works on this machine. It printed:\n%s", s.Command, printed), err)
	}
	return string(printed), os.WriteFile(filepath.Join(s.Dir, "shop.log"), printed, 0o600)
}

// Script starts a model on loopback that knows this program's fix, and returns its name and URL.
func (s *Shop) Script() (name, url string, err error) {
	answer, err := os.ReadFile(filepath.Join(s.Dir, "answer.json"))
	if err == nil {
		s.model, url, err = serveScript(string(answer))
	}
	return scriptedName, url, err
}

// Close stops the scripted model. The folder stays.
func (s *Shop) Close() error {
	if s.model == nil {
		return nil
	}
	return s.model.Close()
}
