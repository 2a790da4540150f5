package cli

import (
	"os"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

func (p *program) loadConfig() (config.Config, error) {
	return config.Load(string(p.configFile), os.Getenv)
}

// adopt takes a config's fleet and its redactor, so that from here on the user's own patterns apply to all that is printed.
func (p *program) adopt(cfg config.Config, extraHomes ...string) (err error) {
	if p.redactor, err = cfg.Redactor(os.Getenv, extraHomes...); err != nil {
		return err
	}
	p.fleet, err = cfg.Fleet.WithFlags(p.fleetURL, p.host, "")
	return err
}

// loadRedactor adopts the config, for a verb that needs no more of it.
func (p *program) loadRedactor(extraHomes ...string) error {
	cfg, err := p.loadConfig()
	if err != nil {
		return err
	}
	return p.adopt(cfg, extraHomes...)
}

func (p *program) stateFolder() (string, error) {
	if p.stateDir != "" {
		return string(p.stateDir), nil
	}
	return config.StateDir(os.Getenv)
}
