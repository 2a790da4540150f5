package preset

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

type files = map[string]string

func planOf(project files, cfg config.Sandbox) Plan {
	base := fstest.MapFS{}
	for name, text := range project {
		base[name] = &fstest.MapFile{Data: []byte(text)}
	}
	_, plan := Choose(cfg, base)
	return plan
}

func TestSetUpFollowsTheProjectsOwnFiles(t *testing.T) {
	const needy = `{"dependencies": {"a": "1"}}`
	for want, project := range map[string]files{
		`^go mod download$`: {"go.mod": "module a\nrequire b v1.0.0\n"},
		`^$`:                {"go.mod": "module a\nrequire b v1.0.0\n", "vendor/modules.txt": ""},
		`\A\z`:              {"package.json": `{}`},

		`venv --without-pip \S+ sh$`:                         {"requirements.txt": "# none\n", "pyproject.toml": "[project]\ndependencies = []\n"},
		`install pytest`:                                     {"test_a.py": "def test_a(): pass"},
		`-r requirements.txt\n.*-r requirements/tests.txt\n`: {"requirements.txt": "a==1", "requirements/tests.txt": "b", "requirements/dev.txt": "c"},
		`-e \.\\\[jose,test\]\n.*install b\\>1\n`:            {"setup.py": `extras = {"test": []}`, "tox.ini": "[testenv]\nextras = jose\ndeps =\n  b>1\n  old: c\n"},
		`install a b\n`:                                      {"pyproject.toml": "[dependency-groups]\nx = ['a']\ndev = ['c']\ntest = [{include-group = 'x'}, 'b']"},
		`uv sync --frozen .*--group tests`:                   {"pyproject.toml": "[dependency-groups]\ntests = []", "uv.lock": ""},
		`poetry install --compile --with test`:               {"pyproject.toml": "[tool.poetry.group.test]\noptional = true", "poetry.lock": ""},
		`-c npm install`:                                     {"package.json": needy},
		`-c npm ci`:                                          {"package.json": needy, "package-lock.json": ""},
		`pnpm install.* pnpm@8$`:                             {"package.json": needy, "pnpm-lock.yaml": "lockfileVersion: '6.0'"},
		`pnpm@9\.1\.0$`:                                      {"package.json": `{"packageManager": "pnpm@9.1.0+sha512.ab"}`, "pnpm-lock.yaml": "", "yarn.lock": ""},
		`yarn install --frozen-lockfile sh yarn@1$`:          {"package.json": needy, "yarn.lock": "# yarn lockfile v1"},
		`yarn install sh @yarnpkg/cli-dist@4$`:               {"package.json": needy, "yarn.lock": "__metadata:\n  version: 8"},
	} {
		assert.Regexp(t, want, strings.Join(planOf(project, config.Sandbox{}).Setup, " "))
	}
}

func TestACompoundScriptIsTakenApartAtItsRunner(t *testing.T) {
	for scripts, want := range map[string]struct{ suite, one, lint string }{
		`"test": "jest --coverage && npm run check:types"`: {`\njest --json \S+ --coverage=false *\n`, `--runTestsByPath "\$@"`, `npm run check:types`},
		`"test": "pnpm lint && vitest run --typecheck", "lint": "eslint"`: {
			`\nvitest --run .* --typecheck\n`, `--typecheck +"\$@"`, `status=0\npnpm lint \S+ \S+\nexit`,
		},
		`"pretest": "tsc", "test": "npm run unit && node e2e.js", "unit": "A='x && y' c8 mocha -R spec -r env --exit 'test/*.js'"`: {
			`\ntsc && A='x && y' c8 mocha --reporter tap +-r env --exit 'test/\*.js'\n.*\nnode e2e.js`, `tap -r env --exit +"\$@"\nstatus`, `^$`,
		},
		`"test": "jest --coverage && npm run badges && nyc check-coverage", "badges": "jest-coverage-badges", "posttest": "npx npm@10 audit"`: {
			`--coverage=false *\nstatus`, `--runTestsByPath "\$@"`, `^$`,
		},
		`"test": "mocha && npm run more", "more": "node e2e.js && codecov"`:  {`\nnpm run more`, `tap +"\$@"`, `^$`},
		`"pretest": "eslint .", "test": "uvu test", "posttest": "npm audit"`: {`=test\nuvu test sh$`, `node --test`, `\neslint \. `},
		`"pretest": "tsc", "test": "node check.js"`:                          {`^npm run test$`, `node --test`, `^$`},
		`"test": "node --import tsx --test test/*.ts"`:                       {`tsx --test --test-reporter=tap test/`, `tsx --test --test-reporter=tap +"\$@"`, `^$`},
		`"test": "mocha | tee log"`:                                          {`^npm run test$`, `node --test`, `^$`},
	} {
		plan := planOf(files{"package.json": `{"scripts": {` + scripts + `}}`}, config.Sandbox{})
		assert.Regexp(t, want.suite, strings.Join(plan.Test, " "))
		assert.Regexp(t, want.one, strings.Join(plan.TestOne(nil, []string{"a.js"}), " "))
		assert.Regexp(t, want.lint, strings.Join(plan.Lint, " "))
	}
}

func TestATestCommandOfOnesOwnReplacesTestOneToo(t *testing.T) {
	assert.NotNil(t, planOf(files{"go.mod": ""}, config.Sandbox{}).TestOne)
	assert.Nil(t, planOf(files{"go.mod": ""}, config.Sandbox{Test: []string{"make"}}).TestOne)
}
