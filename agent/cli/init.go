package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/doctor"
)

// Where init looks for logs: under the home folder, and by operating system. Tests empty the second.
var (
	homeLogFolders   = []string{".pm2/logs", ".local/state", "Library/Logs", "logs"}
	systemLogFolders = map[string][]string{"linux": {"/var/log"}, "darwin": {"/opt/homebrew/var/log", "/usr/local/var/log"}}
)

func (p *program) initCommand() *cobra.Command {
	var (
		force bool
		home  string
		logs  []string
	)
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Find the agents and logs that are here, and write a config for them",
		Long: `Init looks for the agents' data and for logs that are in use, by their names alone. It writes a config
file that watches them and explains every other setting. snagwatch also works without one.`,
		Example: `  snagwatch init
  snagwatch init --logs /srv/shop/log --config ./snagwatch.toml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			survey, err := surveyOf(home, logs)
			if err != nil {
				return err
			}
			found, path := survey.Find(), cmp.Or(string(p.configFile), config.DefaultFile(os.Getenv))
			if err := writeConfig(path, found.Config(), force); err != nil {
				return err
			}
			return p.sayWritten(path, found, home)
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	cmd.Flags().Var((*pathFlag)(&home), "home", "look only under `DIR`, ignoring the agents' location variables and the system's logs")
	cmd.Flags().StringArrayVar(&logs, "logs", nil, "look for logs in `DIR` and not in the usual folders; may be repeated")
	return cmd
}

func surveyOf(home string, logs []string) (doctor.Survey, error) {
	survey := doctor.Survey{Home: home, Now: time.Now()}
	if home == "" {
		survey.Home, survey.Getenv = config.Home(os.Getenv), os.Getenv
	}
	for _, typed := range logs {
		var folder pathFlag
		if folder.Set(typed) != nil || !isFolder(string(folder)) {
			return survey, fmt.Errorf("%w: --logs %q does not name a folder that exists", errUsage, typed)
		}
		survey.LogFolders = append(survey.LogFolders, string(folder))
	}
	if len(logs) == 0 && survey.Home != "" {
		for _, folder := range homeLogFolders {
			survey.LogFolders = append(survey.LogFolders, filepath.Join(survey.Home, folder))
		}
	}
	if len(logs) == 0 && home == "" {
		survey.LogFolders = append(survey.LogFolders, systemLogFolders[runtime.GOOS]...)
	}
	return survey, checkHome(home)
}

func (p *program) sayWritten(path string, found doctor.Found, home string) error {
	r, err := config.Default().Redactor(os.Getenv)
	if err != nil {
		return err
	}
	var text strings.Builder
	fmt.Fprintln(&text, "snagwatch: wrote", path)
	for _, line := range found.Summary() {
		fmt.Fprintln(&text, " ", r.Text(line))
	}
	if len(found.Agents)+len(found.Logs) == 0 {
		fmt.Fprintln(&text, "No agent's data and no log in use was found, so every setting in it is commented out.")
	}
	fmt.Fprintln(&text, "Edit it, check it with `snagwatch doctor`, then run `snagwatch scan` or `snagwatch service install`.")
	if p.configFile != "" {
		fmt.Fprintln(&text, "Pass the same --config to them.")
	}
	if home != "" && home != config.Home(os.Getenv) {
		fmt.Fprintln(&text, "Pass the same --home to them, or they look under your own home folder.")
	}
	_, err = fmt.Print(text.String())
	return err
}

func writeConfig(path, text string, force bool) error {
	if path == "" {
		return fmt.Errorf("%w: no place for the config, as the environment names no home folder; pass --config FILE", errUsage)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("make the config's folder: %w", err)
	}
	existing := os.O_EXCL
	if force {
		existing = os.O_TRUNC
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|existing, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: %s already exists; edit it, or pass --force to replace it", errUsage, path)
	} else if err != nil {
		return fmt.Errorf("write the config: %w", err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
