package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMistakesInTheFixLaneAreNamedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"[fix]\nrepo = 'x'":                                       `:2: unknown key "repo"; did you mean "repository"?`,
		"[fix]\nmax_files = 1":                                    `did you mean "max_files" under [fix.policy]?`,
		"[fix.sandbox]\nmechanisn = 'x'":                          `:2: unknown key "mechanisn"; did you mean "mechanism"?`,
		"[fix.forg]":                                              `did you mean [fix.forge]?`,
		"[fix]\nauto_approve = true":                              `:2: unknown key "auto_approve"; no setting approves`,
		"[fix.forge]\nrequire_approval = false":                   `no setting approves`,
		"[fix]\nbranch = 'a..b'":                                  `:2: fix.branch: "a..b" is no branch name`,
		"[fix]\nbranch = ''":                                      `:2: fix.branch: "" is no branch name`,
		"[fix]\nbase = 'refs/heads/main'":                         `:2: fix.base:`,
		"[fix]\nbase = 'main'\nbranch = 'main'":                   `:3: fix.branch: is the base itself`,
		"[fix]\ndaily_proposals = -1":                             `:2: fix.daily_proposals: -1 is too low`,
		"[fix]\nrepairs = 11":                                     `:2: fix.repairs: 11 is not from 0 to 10`,
		"[fix.policy]\ndeny = ['a[']":                             `:2: fix.policy.deny:`,
		"[fix.sandbox]\nmechanism = 'none'":                       `:2: fix.sandbox.mechanism: "none" is not one of`,
		"[fix.sandbox]\nmechanism = 'docker'":                     `needs an image`,
		"[fix.sandbox]\npreset = 'none'":                          `give the test command`,
		"[fix.sandbox]\ntest = ['make test']":                     `:2: fix.sandbox.test: no shell reads this`,
		"[fix.sandbox]\nenv = ['TZ']":                             `item 1 is not NAME=VALUE`,
		"[fix.sandbox]\nsetup_env = ['GITHUB_TOKEN']":             `no install script may see`,
		"[fix.commit]\nauthor = 'bot'":                            `:2: fix.commit.author:`,
		"[fix.commit]\nmessage = '{{.Titel}}'":                    `the fields are .Title`,
		"[fix.forge]\nproject = 'a/b'":                            `:2: fix.forge.project: needs the URL`,
		"[fix.forge]\nproject = 'shop'":                           `must be OWNER/NAME`,
		"[fix.forge]\nurl = 'http://git.test/api'":                `only for this machine`,
		"[fix.forge]\napprovers = ['a']":                          `set approval_issue = true`,
		"fix.repository='http://a.test'\nfix.forge.project='a/b'": `:1: fix.repository: the token would cross the network in the clear`,
	} {
		_, _, err := load(t, text)
		require.ErrorIs(t, err, ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
}

func TestATokenInTheConfigIsRefusedAndNotQuoted(t *testing.T) {
	for _, text := range []string{
		"fix.repository = 'https://open-sesame@git.test/a.git'", "fix.forge.url = 'https://a:sesame@git.test/'",
		"fix.forge.token_env = 'open-sesame'", "fix.sandbox.setup_env = ['A=sesame']",
	} {
		_, _, err := load(t, text)
		require.ErrorIs(t, err, ErrInvalid, text)
		assert.NotContains(t, err.Error(), "sesame")
	}
}

func TestOnlyAFolderIsResolvedAsARepository(t *testing.T) {
	cfg, dir, err := load(t, "fix.repository = 'shop'")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "shop"), cfg.Fix.Repository)
	for _, address := range []string{"https://git.test/a.git", "git@git.test:a/b.git"} {
		cfg, _, err = load(t, "fix.repository = '"+address+"'")
		require.NoError(t, err)
		assert.Equal(t, address, cfg.Fix.Repository)
	}
}

func TestTheForgeTokenIsMaskedAndKeptFromCommands(t *testing.T) {
	cfg, _, err := load(t, "fix.forge.token_env = 'FORGE'\n[[command]]\nname = 'a'\nargs = ['a']")
	require.NoError(t, err)
	r, err := cfg.Redactor(env{"FORGE": "open-sesame-please"}.get)
	require.NoError(t, err)
	assert.NotContains(t, r.Text("pushed with open-sesame-please").String(), "sesame")
	environ := []string{"FORGE=open-sesame-please", "COPY=x:open-sesame-please", "GITHUB_TOKEN=other", "TZ=UTC"}
	assert.Equal(t, []string{"TZ=UTC"}, cfg.Tables(".", environ).Commands[0].Env)
}
