package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const twoRepositories = `[fix]
repository = "https://example.org/acme/shop.git"
repairs = 5
[fix.sandbox]
preset = "go"

[[repository]]
name = "web"
url = "git@example.org:acme/storefront.git"
[repository.sandbox]
processes = 9
[repository.forge]
project = "acme/storefront"
token_env = "WEB_TOKEN"

[[repository]]
name = "api"
url = "https://example.org/acme/api"
sandbox.preset = "node"
`

func TestARepositorySharesAllButItsSandboxAndForge(t *testing.T) {
	cfg, _, err := load(t, twoRepositories)
	require.NoError(t, err)
	lanes := cfg.Lanes()
	require.Len(t, lanes, 3)
	web, api := Default().Fix.Sandbox, Default().Fix.Sandbox
	web.Processes, api.Preset = 9, "node"
	assert.Equal(t, []Sandbox{web, api}, []Sandbox{lanes[1].Sandbox, lanes[2].Sandbox})
	assert.Equal(t, 5, lanes[2].Repairs)
	assert.Equal(t, lanes[0].Branch, lanes[1].Branch)
	assert.Equal(t, []bool{true, true, false}, []bool{lanes[1].HasProject("Storefront"), lanes[1].HasProject("web"), lanes[1].HasProject("shop")})

	assert.Contains(t, cfg.SecretVariables(), "WEB_TOKEN")
	assert.Empty(t, cfg.withoutSecrets([]string{"WEB_TOKEN=plum-tree-lantern"}))
	r, err := cfg.Redactor(func(name string) string { return map[string]string{"WEB_TOKEN": "plum-tree-lantern"}[name] })
	require.NoError(t, err)
	assert.NotContains(t, r.Text("sent plum-tree-lantern").String(), "plum")
}

func TestAMistakeInARepositoryNamesItsLine(t *testing.T) {
	for added, want := range map[string]string{
		`sandbox.setup_env = ["WEB_TOKEN"]`:                                ":20: .*no install script may see",
		`branch = "refs/heads/x"`:                                          ":20: .*is no branch name",
		`sandbox.processes = 0`:                                            ":20: .*0 is not from 4",
		"[[repository]]\nname = 'web'\nurl = 'x'":                          ":21: .*another .* is named",
		"[[repository]]\nname = '../x'\nurl = 'x'":                         ":21: .*small letters",
		"[[repository]]\nname = 'x'":                                       ":20: .*is missing",
		"[[repository]]\nname = 'x'\nurl = 'https://example.org/acme/api'": ":22: .*same branch",
	} {
		_, _, err := load(t, twoRepositories+added)
		require.Error(t, err, added)
		assert.Regexp(t, want, err.Error())
	}
	_, _, err := load(t, "[repository.forge]\nproject = 'a/b'")
	assert.ErrorContains(t, err, "must come after the [[repository]]")
}

func TestTwoSpellingsOfOneRepositoryMayNotShareABranch(t *testing.T) {
	_, _, err := load(t, "fix.repository = 'https://example.com/api.git'\n[[repository]]\nname = 'api'\nurl = 'https://example.com/api/'")
	assert.ErrorContains(t, err, ":4: repository.url: is named twice")
}

func TestHasProject(t *testing.T) {
	for _, address := range []string{"https://example.com/acme/Shop.git", "git@example.com:shop.git", "/srv/shop/", "/srv/shop/.git", `C:\code\shop`} {
		f := Fix{Repository: address, Projects: []string{"shop-v2"}, Forge: Forge{Project: "acme/store"}}
		for name, want := range map[string]bool{"shop": true, "SHOP-V2": true, "store": true, "acme": false, "": false} {
			assert.Equal(t, want, f.HasProject(name), "%s in %s", name, address)
		}
	}
}
