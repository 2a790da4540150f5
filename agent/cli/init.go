package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

func (p *program) initCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented config file",
		Long:  "Init writes a config file that explains every setting and changes none. snagwatch works without one.",
		Example: `  snagwatch init
  snagwatch init --config ./snagwatch.toml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path := cmp.Or(string(p.configFile), config.DefaultFile(os.Getenv))
			if err := writeStarter(path, force); err != nil {
				return err
			}
			next := "Edit it, then try it with `snagwatch scan --dry-run`."
			if p.configFile != "" {
				next = "Edit it, then pass the same --config to other commands."
			}
			_, err := fmt.Printf("snagwatch: wrote %s\nEvery setting in it is commented out. %s\n", path, next)
			return err
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func writeStarter(path string, force bool) error {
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
	_, err = file.WriteString(config.Starter)
	return errors.Join(err, file.Close())
}
