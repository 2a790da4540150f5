package config

import "slices"

// SecretVariables names the environment variables whose secrets this config uses, and no key of a feature that is off.
func (c Config) SecretVariables() []string {
	names := append(c.notifyVariables(), c.Fleet.variables()...)
	if c.Model.Name != "" {
		names = append(names, c.Model.KeyVariable())
	}
	for _, lane := range c.Lanes() {
		names = append(names, lane.Sandbox.SetupEnv...)
		if m := c.FixModel(); m.Name != "" {
			names = append(names, m.KeyVariable())
		}
		if lane.Forge.Project != "" {
			names = append(names, lane.Forge.TokenEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
