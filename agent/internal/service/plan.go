package service

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/process"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// usualSecrets are needed whatever the config says. A proxy's address may hold a password.
var usualSecrets = []string{config.PageTokenVariable, "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}

// Watch is the watch command that a service is to run.
type Watch struct {
	// Config has the flags laid over it, and is valid.
	Config   config.Config
	Redactor *redact.Redactor
	// These are the values of the flags that every verb has. Each may be empty.
	ConfigFile, StateDir, EnvFile, Fleet, Host string
	// Flags are the others that were given, and Paths are as they were typed.
	Flags []Flag
	Paths []string
}

// Flag is one value of a flag.
type Flag struct{ Name, Value string }

// Plan is a service that is yet to be installed.
type Plan struct {
	service    Service
	definition Definition
	envFile    EnvFile
	// secrets are to be copied to envFile, unless that is the user's own file.
	secrets []Variable
	ownFile bool
	// check is the doctor command that sees what the service sees.
	check []string
}

// Own returns the service of this user on this system.
func Own() (Service, error) {
	s, err := New(runtime.GOOS, os.Getenv, Exec)
	return s, exit.Usage(err)
}

// Plan works out how the service runs watch as this process's environment would. It changes nothing.
func (s Service) Plan(w Watch) (*Plan, error) {
	program, err := process.LastingPath()
	if err != nil {
		return nil, err
	}
	args, err := w.arguments()
	if err != nil {
		return nil, err
	}
	usualEnvFile := filepath.Join(filepath.Dir(config.DefaultFile(os.Getenv)), "service.env")
	p := &Plan{service: s, envFile: EnvFile(cmp.Or(w.EnvFile, usualEnvFile)), ownFile: w.EnvFile != ""}
	usualState, _ := config.StateDir(os.Getenv) // there is a home folder
	places := []string{"--state=" + cmp.Or(w.StateDir, usualState), "--env-file=" + string(p.envFile)}
	// The usual config need not exist, and HOME and XDG_CONFIG_HOME say where it is. A valid fleet's URL holds no password.
	for _, flag := range []Flag{{"config", w.ConfigFile}, {"fleet", w.Fleet}, {"host", w.Host}} {
		if flag.Value != "" {
			places = append(places, "--"+flag.Name+"="+flag.Value)
		}
	}
	p.check = append([]string{"snagwatch", "doctor"}, places...)
	p.definition = Definition{Command: slices.Concat([]string{program, "watch"}, places, args), Env: Locations(os.Getenv)}
	// launchd gives its agents the variable itself.
	overSSH := slices.ContainsFunc(w.Config.Lanes(), func(f config.Fix) bool { return branch.OverSSH(f.Repository) })
	if socket := os.Getenv("SSH_AUTH_SOCK"); socket != "" && runtime.GOOS == "linux" && overSSH {
		p.definition.Env = append(p.definition.Env, Variable{"SSH_AUTH_SOCK", socket})
	}
	for _, name := range append(w.Config.SecretVariables(), usualSecrets...) {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			p.secrets = append(p.secrets, Variable{name, value})
		}
	}
	if _, err := s.Render(p.definition); err != nil {
		return nil, exit.Usage(err)
	}
	return p, nil
}

// arguments repeats the flags, and the paths made absolute.
func (w Watch) arguments() (args []string, _ error) {
	for _, flag := range w.Flags {
		if w.mayHoldSecret(flag.Value) {
			return nil, exit.Usagef("--%s may hold a secret, and every user can see a service's arguments; set it in the config", flag.Name)
		}
		args = append(args, "--"+flag.Name+"="+flag.Value)
	}
	for _, typed := range w.Paths {
		path, err := config.AbsPath(typed, os.Getenv)
		if typed == "-" || err != nil {
			return nil, exit.Usagef("a service cannot watch %q; name a file, folder or glob", typed)
		}
		args = append(args, path)
	}
	return args, nil
}

func (w Watch) mayHoldSecret(value string) bool {
	u, err := url.Parse(value)
	return err == nil && u.Host != "" && (u.User != nil || u.RawQuery != "") || len(w.Redactor.Secrets([]byte(value))) > 0
}

// Print prints the definition, and on standard error where it belongs.
func (p *Plan) Print(context.Context) error {
	text, err := p.service.Render(p.definition)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "snagwatch: this belongs in %s, and needs %s to exist, with mode 0600\n", p.service.File, p.envFile)
	_, err = fmt.Print(text)
	return err
}

// Install copies the secrets, installs the service, and prints how to look after it.
func (p *Plan) Install(ctx context.Context) error {
	if _, err := p.service.Installed(); err != nil {
		return err
	}
	if !p.ownFile {
		added, kept, err := p.envFile.Add(p.secrets)
		if err != nil {
			return err
		}
		if len(added) > 0 {
			fmt.Printf("snagwatch: copied %s to %s\n", strings.Join(added, ", "), p.envFile)
		}
		if len(kept) > 0 {
			fmt.Printf("snagwatch: %s keeps its own %s, unlike this shell's; edit it if the shell is right\n", p.envFile, strings.Join(kept, ", "))
		}
	}
	if err := p.service.Install(ctx, p.definition); err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "snagwatch: wrote %s and started the service\n", p.service.File)
	for _, hint := range append([]Hint{{To: "check its set-up", Command: shellquote.Join(p.check...)}}, p.service.Hints()...) {
		fmt.Fprintf(&text, "  To %-22s%s\n", hint.To+":", hint.Command)
	}
	_, err := fmt.Print(text.String())
	return err
}
