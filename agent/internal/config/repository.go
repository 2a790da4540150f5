package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Repository is a further repository for the fix lane. All that it does not set itself comes from [fix].
type Repository struct {
	// Name is what commands and reports call it. Its fixes are stored under that name.
	Name string `toml:"name"`
	// URL is the URL or folder to clone from.
	URL string `toml:"url"`
	// Base and Projects are as in [fix]. An empty Branch is the one in [fix].
	Base     string   `toml:"base"`
	Branch   string   `toml:"branch"`
	Projects []string `toml:"projects"`
	// Sandbox and Forge take nothing from [fix].
	Sandbox Sandbox `toml:"sandbox"`
	Forge   Forge   `toml:"forge"`
}

// repositoryName is also that of a folder, on file systems that are blind to case.
var repositoryName = lazy.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)

// Lanes returns the settings for each repository: that of [fix], which has no name, and then the others. It is empty
// while the fix lane is off.
func (c Config) Lanes() (lanes []Fix) {
	if c.Fix.On() {
		lanes = append(lanes, c.Fix)
	}
	for _, r := range c.Repositories {
		lanes = append(lanes, c.laneOf(r))
	}
	return lanes
}

// FixesOn reports whether the config names any repository.
func (c Config) FixesOn() bool { return c.Fix.On() || len(c.Repositories) > 0 }

func (c Config) laneOf(r Repository) Fix {
	f := c.Fix
	f.Name, f.Repository, f.Base, f.Branch = r.Name, r.URL, r.Base, cmp.Or(r.Branch, f.Branch)
	f.Projects, f.Sandbox, f.Forge = append([]string{r.Name}, r.Projects...), r.Sandbox, r.Forge
	return f
}

// tokenVariables names the variable of each forge's token, whether it is in use or not.
func (c Config) tokenVariables() []string {
	names := []string{c.Fix.Forge.TokenEnv}
	for _, r := range c.Repositories {
		names = append(names, r.Forge.TokenEnv)
	}
	return names
}

// checkLanes checks [fix] and each repository.
func (c Config) checkLanes(l *checklist) {
	c.checkLane(l, c.Fix)
	c.Fix.Commit.check(l)
	earlier := c.Lanes()
	earlier = slices.Clip(earlier[:len(earlier)-len(c.Repositories)])
	for i, r := range c.Repositories {
		at, lane := entry("repository", i), c.laneOf(r)
		l.require(repositoryName.MatchString(r.Name), at+"name", `must be 1 to 40 small letters, digits, _ and -, like "shop"`)
		l.require(r.Name == "" || !slices.ContainsFunc(earlier, func(f Fix) bool { return f.Name == r.Name }), at+"name",
			"another [[repository]] is named %q; give each its own name", r.Name)
		l.require(r.URL != "", at+"url", "is missing; give the URL or folder to clone from")
		l.require(!slices.ContainsFunc(earlier, lane.sharesBranch), at+"url", "is named twice with the same branch; remove one, or give it another branch")
		earlier = append(earlier, lane)
		var own checklist
		c.checkLane(&own, lane)
		for _, m := range own {
			m.key = at + strings.Replace(strings.TrimPrefix(m.key, "fix."), "repository", "url", 1)
			*l = append(*l, m)
		}
	}
}

// sharesBranch reports whether two lanes would push the same branch of the same repository.
func (f Fix) sharesBranch(other Fix) bool {
	address := func(f Fix) string { return strings.TrimSuffix(strings.TrimRight(f.Repository, "/"), ".git") }
	sameProject := f.Forge.Project != "" && strings.EqualFold(f.Forge.Project, other.Forge.Project) && f.Forge.URL == other.Forge.URL
	return f.Branch == other.Branch && (sameProject || address(f) == address(other))
}

// checkLane checks what each repository has of its own, under the keys of [fix].
func (c Config) checkLane(l *checklist, f Fix) {
	f.check(l)
	const key = "fix.sandbox.setup_env"
	l.require(!slices.ContainsFunc(f.Sandbox.SetupEnv, c.namesKey), key,
		"names the model's key or the forge's token, which no install script may see; give the registry a token of its own")
	l.require(!slices.ContainsFunc(f.Sandbox.SetupEnv, c.Fleet.namesPassword), key,
		"names a variable that the fleet's password is read from, which no install script may see; use another name")
	l.require(!slices.ContainsFunc(f.Sandbox.SetupEnv, c.namesNotifySecret), key,
		"names a notifier's secret, which no install script may see; remove it")
}
