// Package service keeps watch running as a systemd user unit or a launchd agent.
//
// A service has none of a shell's environment. So its definition holds absolute paths and the variables that say where
// things are, and its secrets lie in an [EnvFile] that snagwatch reads itself, since launchd cannot.
package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/snagwatch/snagwatch/diagnostics"
)

const (
	// marker tells our definitions from a person's.
	marker = "Written by snagwatch service install, which replaces this file."
	// restartSeconds is the pause before a failed watch is started again.
	restartSeconds = 30
	// niceness lets the agents that are being watched go first.
	niceness = 10
	// controlTimeout bounds one call of systemctl or launchctl.
	controlTimeout = time.Minute
)

// Variable is one of the environment's.
type Variable struct{ Name, Value string }

// Definition is what a service runs.
type Definition struct {
	// Command starts with the program's absolute path.
	Command []string
	// Env holds no secret.
	Env []Variable
}

// check refuses what a unit or a property list cannot hold.
func (d Definition) check() error {
	words := slices.Clone(d.Command)
	for _, v := range d.Env {
		words = append(words, v.Name+"="+v.Value)
	}
	for _, word := range words {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return fmt.Errorf("%q holds a control character or is not UTF-8, so no service can be given it; change it", word)
		}
	}
	return nil
}

// Locations returns those variables that are set which say where programs, snagwatch's files and the agents' data are.
// What is relative to the shell's working folder is made absolute, or in PATH left out.
func Locations(getenv func(string) string) (env []Variable) {
	names := []string{"HOME", "PATH", "TZ", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	for _, name := range append(names, diagnostics.LocationVariables()...) {
		value := getenv(name)
		switch {
		case name == "PATH":
			folders := slices.DeleteFunc(filepath.SplitList(value), func(folder string) bool { return !filepath.IsAbs(folder) })
			value = strings.Join(folders, string(filepath.ListSeparator))
		case value != "" && !strings.HasPrefix(name, "XDG_") && (strings.HasSuffix(name, "_HOME") || strings.HasSuffix(name, "_CONFIG_DIR")):
			if abs, err := filepath.Abs(value); err == nil {
				value = abs
			}
		}
		if value != "" {
			env = append(env, Variable{name, value})
		}
	}
	return env
}

// Control runs systemctl or launchctl. Nothing else in this package starts a program.
type Control func(ctx context.Context, command ...string) error

// Exec is the real [Control].
func Exec(ctx context.Context, command ...string) error {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	if said, err := exec.CommandContext(ctx, command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("`%s`: %w", strings.Join(command, " "), errors.Join(err, errors.New(strings.TrimSpace(string(said)))))
	}
	return nil
}

// supervisor is systemd or launchd.
type supervisor interface {
	render(Definition) (string, error)
	// start replaces a running service, and stop is harmless if there is none.
	start(ctx context.Context, file string) error
	stop(ctx context.Context) error
	// forget follows the removal of the file.
	forget(ctx context.Context) error
	hints() []Hint
}

// Hint is a command that the service's owner will want.
type Hint struct{ To, Command string }

// Service is this user's one service.
type Service struct {
	// File is where its definition belongs.
	File       string
	supervisor supervisor
}

// New returns the service on the operating system goos. It touches nothing.
func New(goos string, getenv func(string) string, control Control) (Service, error) {
	home := getenv("HOME")
	switch {
	case goos != "linux" && goos != "darwin":
		return Service{}, fmt.Errorf("a service needs systemd or launchd, which %s lacks; have its scheduler run `snagwatch scan`", goos)
	case !filepath.IsAbs(home):
		return Service{}, errors.New("a service is installed under the home folder; set HOME to its absolute path")
	case goos == "darwin":
		agent := launchd{control, fmt.Sprintf("gui/%d", os.Getuid()), filepath.Join(home, "Library", "Logs", "snagwatch.log")}
		return Service{filepath.Join(home, "Library", "LaunchAgents", label+".plist"), agent}, nil
	}
	folder := getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(home, ".config")
	}
	return Service{filepath.Join(folder, "systemd", "user", unitName), systemd{control}}, nil
}

// Render returns the text of the file.
func (s Service) Render(d Definition) (string, error) {
	if err := d.check(); err != nil {
		return "", err
	}
	return s.supervisor.render(d)
}

// Installed reports whether the file is there. One that snagwatch did not write is an error.
func (s Service) Installed() (bool, error) {
	text, err := os.ReadFile(s.File)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("read the service's file: %w", err)
	case !strings.Contains(string(text), marker):
		return false, fmt.Errorf("snagwatch did not write %s, so it leaves it alone; stop that service and move the file away first", s.File)
	}
	return true, nil
}

// Install writes the file, and starts the service now and at every login. It replaces an earlier installation.
func (s Service) Install(ctx context.Context, d Definition) error {
	text, err := s.Render(d)
	if err != nil {
		return err
	}
	if _, err := s.Installed(); err != nil {
		return err
	}
	if err = os.MkdirAll(filepath.Dir(s.File), 0o700); err == nil {
		err = os.WriteFile(s.File, []byte(text), 0o644)
	}
	if err != nil {
		return fmt.Errorf("write the service's file: %w", err)
	}
	if err := s.supervisor.start(ctx, s.File); err != nil {
		return fmt.Errorf("%s is written, but the service did not start: %w\n"+
			"install it again from a login session of this user, or use cron as docs/running.md shows", s.File, err)
	}
	return nil
}

// Remove stops the service and deletes its file, if it is installed. If it cannot be stopped, the file stays.
func (s Service) Remove(ctx context.Context) (removed bool, err error) {
	if installed, err := s.Installed(); !installed {
		return false, err
	}
	if err := s.supervisor.stop(ctx); err != nil {
		return false, fmt.Errorf("stop the service: %w\ntry again from a login session of this user; if it never ran, delete %s", err, s.File)
	}
	if err := os.Remove(s.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("delete the service's file: %w", err)
	}
	return true, s.supervisor.forget(ctx)
}

// Hints says how to look after the running service.
func (s Service) Hints() []Hint { return s.supervisor.hints() }
