package cli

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
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/snagwatch/snagwatch/agent"
	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/fix/branch"
	"github.com/snagwatch/snagwatch/agent/internal/service"
)

// serviceSecrets are needed whatever the config says. A proxy's address may hold a password.
var serviceSecrets = []string{config.PageTokenVariable, "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}

func (p *program) serviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "service",
		Short: "Keep watch running, as a systemd user unit or a launchd agent",
		Long: `A service runs watch at every login, at low priority, and starts it again if it fails. Print and install
take the paths and flags of watch.

The secrets that the config names are copied from your environment into service.env, beside the usual
config file, which only you can read. With --env-file, the service reads that file, and nothing is copied.`,
		Example: `  snagwatch service print
  snagwatch service install --schedule '@every 5m'
  snagwatch service remove`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(p.serviceVerb("print", "Print the service's definition, and change nothing", printService),
		p.serviceVerb("install", "Write the definition and start the service, replacing an earlier one", installService),
		&cobra.Command{
			Use: "remove", Short: "Stop the service and delete its definition; the state, config and secrets stay",
			Example: "  snagwatch service remove", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error { return removeService(cmd.Context()) },
		})
	return cmd
}

// servicePlan is a service that is yet to be installed.
type servicePlan struct {
	service.Service
	definition service.Definition
	envFile    service.EnvFile
	// secrets are to be copied to envFile, unless it is the user's own.
	secrets []service.Variable
	ownFile bool
	// check is the doctor command that sees what the service sees.
	check []string
}

func (p *program) serviceVerb(name, short string, do func(context.Context, servicePlan) error) *cobra.Command {
	flags := p.watchCommand().Flags()
	cmd := &cobra.Command{Use: name + " [PATH...]", Short: short, RunE: func(cmd *cobra.Command, paths []string) error {
		plan, err := p.planService(flags, paths)
		if err != nil {
			return err
		}
		return do(cmd.Context(), plan)
	}}
	cmd.Example = fmt.Sprintf("  snagwatch service %[1]s\n  snagwatch service %[1]s --schedule '@every 5m' /var/log/shop", name)
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Name != "now" { // a service's time must move
			cmd.Flags().AddFlag(f)
		}
	})
	return cmd
}

func ownService() (service.Service, error) {
	s, err := service.New(runtime.GOOS, os.Getenv, service.Exec)
	if err != nil {
		return s, fmt.Errorf("%w: %w", errUsage, err)
	}
	return s, nil
}

func (p *program) planService(flags *pflag.FlagSet, paths []string) (plan servicePlan, err error) {
	if plan.Service, err = ownService(); err != nil {
		return plan, err
	}
	cfg, err := p.checkWatch(flags)
	if err != nil {
		return plan, err
	}
	program, err := lastingProgram()
	if err != nil {
		return plan, err
	}
	args, err := p.watchArguments(flags, paths)
	if err != nil {
		return plan, err
	}
	plan.ownFile = p.envFile != ""
	plan.envFile = service.EnvFile(cmp.Or(string(p.envFile), filepath.Join(filepath.Dir(config.DefaultFile(os.Getenv)), "service.env")))
	usualState, _ := config.StateDir(os.Getenv) // there is a home folder
	places := []string{"--state=" + cmp.Or(string(p.stateDir), usualState), "--env-file=" + string(plan.envFile)}
	if p.configFile != "" { // the usual one need not exist, and HOME and XDG_CONFIG_HOME say where it is
		places = append(places, "--config="+string(p.configFile))
	}
	if p.fleetURL != "" { // checkWatch has seen that it holds no password
		places = append(places, "--fleet="+p.fleetURL)
	}
	if p.host != "" {
		places = append(places, "--host="+p.host)
	}
	plan.definition = service.Definition{Command: slices.Concat([]string{program, "watch"}, places, args), Env: service.Locations(os.Getenv)}
	// launchd gives its agents the variable itself.
	if socket := os.Getenv("SSH_AUTH_SOCK"); socket != "" && runtime.GOOS == "linux" && branch.OverSSH(cfg.Fix.Repository) {
		plan.definition.Env = append(plan.definition.Env, service.Variable{Name: "SSH_AUTH_SOCK", Value: socket})
	}
	plan.check = append([]string{"snagwatch", "doctor"}, places...)
	for _, name := range append(cfg.SecretVariables(), serviceSecrets...) {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			plan.secrets = append(plan.secrets, service.Variable{Name: name, Value: value})
		}
	}
	if _, err := plan.Render(plan.definition); err != nil {
		return plan, fmt.Errorf("%w: %w", errUsage, err)
	}
	return plan, nil
}

// checkWatch finds now what would stop watch from starting, and returns the config as watch would have it.
func (p *program) checkWatch(flags *pflag.FlagSet) (config.Config, error) {
	value := func(name string) string { return flags.Lookup(name).Value.String() }
	opt, err := p.complete(agent.Options{
		Home: value("home"), Schedule: value("schedule"), Model: value("model"), Provider: value("provider"), ModelURL: value("model-url"),
		Presence: value("presence"),
	})
	if err != nil {
		return config.Config{}, err
	}
	a, err := agent.Open(opt)
	if err != nil {
		return config.Config{}, err
	}
	defer a.Close()
	cfg, err := config.Load(opt.ConfigFile, os.Getenv)
	cfg.Choose(config.Flags(opt.Model, opt.Provider, opt.ModelURL))
	cfg.Fleet = p.fleet
	return cfg, err
}

// lastingProgram returns this program's path, unless that is in Go's temporary folder or build cache.
func lastingProgram() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("find snagwatch's own path: %w", err)
	}
	if strings.Contains(filepath.ToSlash(path), "/go-build") {
		return "", fmt.Errorf("%w: what `go run` builds does not last; run `go install ./cmd/snagwatch`, and use the installed program", errUsage)
	}
	return path, nil
}

// watchArguments repeats the flags that were given, and the paths made absolute.
func (p *program) watchArguments(flags *pflag.FlagSet, paths []string) (args []string, err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		if !f.Changed {
			return
		}
		values := []string{f.Value.String()}
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if slices.ContainsFunc(values, p.mayHoldSecret) {
			err = fmt.Errorf("%w: --%s may hold a secret, and every user can see a service's arguments; set it in the config", errUsage, f.Name)
		}
		for _, value := range values {
			args = append(args, "--"+f.Name+"="+value)
		}
	})
	for _, typed := range paths {
		var path pathFlag
		if typed == "-" || path.Set(typed) != nil {
			return nil, fmt.Errorf("%w: a service cannot watch %q; name a file, folder or glob", errUsage, typed)
		}
		args = append(args, string(path))
	}
	return args, err
}

func (p *program) mayHoldSecret(value string) bool {
	u, err := url.Parse(value)
	return err == nil && u.Host != "" && (u.User != nil || u.RawQuery != "") || len(p.redactor.Secrets([]byte(value))) > 0
}

func printService(_ context.Context, plan servicePlan) error {
	text, err := plan.Render(plan.definition)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "snagwatch: this belongs in %s, and needs %s to exist, with mode 0600\n", plan.File, plan.envFile)
	_, err = fmt.Print(text)
	return err
}

func installService(ctx context.Context, plan servicePlan) error {
	if _, err := plan.Installed(); err != nil {
		return err
	}
	if !plan.ownFile {
		added, kept, err := plan.envFile.Add(plan.secrets)
		if err != nil {
			return err
		}
		if len(added) > 0 {
			fmt.Printf("snagwatch: copied %s to %s\n", strings.Join(added, ", "), plan.envFile)
		}
		if len(kept) > 0 {
			fmt.Printf("snagwatch: %s keeps its own %s, unlike this shell's; edit it if the shell is right\n", plan.envFile, strings.Join(kept, ", "))
		}
	}
	if err := plan.Install(ctx, plan.definition); err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "snagwatch: wrote %s and started the service\n", plan.File)
	for _, hint := range append([]service.Hint{{To: "check its set-up", Command: shellquote.Join(plan.check...)}}, plan.Hints()...) {
		fmt.Fprintf(&text, "  To %-22s%s\n", hint.To+":", hint.Command)
	}
	_, err := fmt.Print(text.String())
	return err
}

func removeService(ctx context.Context) error {
	s, err := ownService()
	if err != nil {
		return err
	}
	removed, err := s.Remove(ctx)
	if removed {
		fmt.Printf("snagwatch: stopped the service and deleted %s\nThe state, the config and the file of secrets are left as they are.\n", s.File)
	} else if err == nil {
		fmt.Printf("snagwatch: no service is installed at %s\n", s.File)
	}
	return err
}
