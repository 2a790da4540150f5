package config

import "slices"

// SecretVariables names the environment variables whose secrets this config uses, and no key of a feature that is off.
func (c Config) SecretVariables() []string {
	names := append(c.notifyVariables(), c.Fleet.variables()...)
	if c.Model.Name != "" {
		names = append(names, c.Model.KeyVariable())
	}
	if c.Fix.On() {
		names = append(names, c.Fix.Sandbox.SetupEnv...)
		if m := c.FixModel(); m.Name != "" {
			names = append(names, m.KeyVariable())
		}
		if c.Fix.Forge.Project != "" {
			names = append(names, c.Fix.Forge.TokenEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
