package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/exit"
)

// homeLogFolders are the usual places for logs under a home folder.
var homeLogFolders = []string{".pm2/logs", ".local/state", "Library/Logs", "logs"}

// SystemLogFolders are the usual places for logs outside it, by operating system. Tests empty it.
var SystemLogFolders = map[string][]string{"linux": {"/var/log"}, "darwin": {"/opt/homebrew/var/log", "/usr/local/var/log"}}

// NewSurvey returns init's survey. With a home it looks only under that, and with logFolders in no usual place for logs.
func NewSurvey(home string, logFolders []string, getenv func(string) string) Survey {
	s := Survey{Home: home, LogFolders: logFolders, Programs: home == "", Now: time.Now()}
	if home == "" {
		s.Home = config.Home(getenv)
		s.Getenv = getenv
	}
	if len(logFolders) > 0 {
		return s
	}
	if s.Home != "" {
		for _, folder := range homeLogFolders {
			s.LogFolders = append(s.LogFolders, filepath.Join(s.Home, folder))
		}
	}
	if home == "" {
		s.LogFolders = append(s.LogFolders, SystemLogFolders[runtime.GOOS]...)
	}
	return s
}

// WriteConfig writes [Found.Config] to a private file, which only with force may exist.
func (f Found) WriteConfig(path string, force bool) error {
	if path == "" {
		return exit.Usagef("no place for the config, as the environment names no home folder; pass --config FILE")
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
		return exit.Usagef("%s already exists; edit it, or pass --force to replace it", path)
	} else if err != nil {
		return fmt.Errorf("write the config: %w", err)
	}
	_, err = file.WriteString(f.Config())
	return errors.Join(err, file.Close())
}
