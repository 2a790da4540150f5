package cli

import (
	"fmt"
	"os"

	"github.com/snagwatch/snagwatch/agent/internal/service"
)

// loadEnvFile lays the file that --env-file names over the environment.
func (p *program) loadEnvFile() error {
	if p.envFile == "" {
		return nil
	}
	env, err := service.EnvFile(p.envFile).Read()
	if err != nil {
		return fmt.Errorf("%w: --env-file: %w", errUsage, err)
	}
	for _, v := range env {
		if err := os.Setenv(v.Name, v.Value); err != nil {
			return fmt.Errorf("set %s from --env-file: %w", v.Name, err)
		}
	}
	return nil
}
