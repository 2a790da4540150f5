package change

import (
	"path"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// names is a set of globs for a file's own name, and of names for the folders above it. Case is ignored.
type names struct{ files, folders string }

func (n names) match(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	for folder := range strings.FieldsSeq(n.folders) {
		if slices.Contains(parts[:len(parts)-1], folder) {
			return true
		}
	}
	for glob := range strings.FieldsSeq(n.files) {
		if matched, _ := path.Match(glob, parts[len(parts)-1]); matched {
			return true
		}
	}
	return false
}

var secretNames = names{
	files: `.env .env.* *.env .envrc .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg
		.vault-token .dev.vars id_rsa* id_dsa* id_ecdsa* id_ed25519* authorized_keys kubeconfig *.kubeconfig
		*.pem *.key *.p8 *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk *.gpg *.age *.ovpn *.keytab *.secret *.secrets *.token
		*.tfvars *.tfvars.json *.tfstate *.tfstate.* service-account*.json service_account*.json client_secret*.json`,
	folders: `.ssh .aws .gnupg .kube .docker .azure .secrets`,
}

var (
	// secretWords marks data as secret, but not the code that handles secrets.
	secretWords = names{files: `secret secrets credentials secret.* secrets.* credentials.* *[._-]secrets.* *[._-]credentials.*`, folders: `secrets credentials`}
	sourceNames = names{files: `*.go *.py *.js *.jsx *.mjs *.cjs *.ts *.tsx *.mts *.cts *.java *.kt *.scala *.groovy *.cs *.fs
		*.rs *.rb *.php *.c *.h *.cc *.cpp *.cxx *.hpp *.swift *.m *.ex *.exs *.erl *.lua *.pl *.sh *.dart *.zig *.vue *.svelte`}
)

func isSecret(name string) bool {
	return secretNames.match(name) || secretWords.match(name) && !IsSource(name)
}

// IsSource reports whether a file's name is that of program text.
func IsSource(name string) bool { return sourceNames.match(name) }

var vendored = names{folders: `vendor node_modules third_party site-packages bower_components`}

// IsVendored reports whether a path lies in a copy of someone else's code.
func IsVendored(name string) bool { return vendored.match(name) }

// guarded are the files that decide what runs, and how a change is judged. Policy.Allow lifts these bans.
var guarded = []struct {
	what string
	names
}{
	{"CI configuration", names{
		files: `jenkinsfile* azure-pipelines* bitbucket-pipelines* appveyor.y*ml cloudbuild.* buildspec.* codeowners
			action.y*ml renovate.json* codecov.y*ml`,
		folders: `ci`,
	}},
	{"a dependency or lock file", names{
		files: `go.mod go.sum go.work go.work.sum package.json package-lock.json npm-shrinkwrap.json pnpm-*.yaml *.lock *.lockb
			*.lockfile *.lock.json deno.json* requirements*.txt requirements*.in *-requirements.txt constraints*.txt pipfile
			pyproject.toml environment.y*ml pip.conf uv.toml cargo.toml gemfile *.gemspec composer.json pom.xml *.gradle *.gradle.kts
			gradle.properties *.versions.toml *.sbt *.csproj *.fsproj *.sln *.props *.targets packages.config nuget.config mix.exs
			pubspec.yaml package.swift podfile conanfile.* vcpkg.json`,
		folders: vendored.folders + ` requirements`,
	}},
	{"a build file", names{
		files: `makefile gnumakefile makefile.* *.mk cmakelists.txt *.cmake configure configure.ac meson.build justfile taskfile.y*ml
			magefile.go rakefile build.rs build.zig build build.bazel workspace *.bazel *.bzl setup.py setup.cfg manifest.in *.pth
			sitecustomize.py usercustomize.py gradlew* mvnw* *.gyp gulpfile.* gruntfile.* dockerfile dockerfile.* *.dockerfile
			containerfile docker-compose*.y*ml compose.y*ml procfile *.nix lefthook.y*ml`,
	}},
	{"test-runner or linter configuration", names{
		files: `conftest.py pytest.py unittest.py pytest.ini pytest.toml tox.ini noxfile.py mypy.ini ruff.toml pylintrc
			pyrightconfig.json *.config.js *.config.[cm]js *.config.ts *.config.[cm]ts *.config.json jest.setup.* vitest.setup.*
			vitest.workspace.* setuptests.* karma.conf.* mocha.opts tsconfig*.json jsconfig.json biome.json* staticcheck.conf
			revive.toml phpunit.xml* spec_helper.rb rails_helper.rb test_helper.rb clippy.toml snagwatch.toml`,
	}},
	// An agent follows these, so text from a log must not reach them.
	{"instructions for coding agents", names{files: `agents.md agents.override.md claude.md claude.local.md gemini.md copilot-instructions.md skill.md`}},
}

// releaseNote matches the note that Changesets wants with each change.
var releaseNote = lazy.MustCompile(`^\.changeset/[\w-]+\.md$`)

// guardedAs says what kind of guarded file this is, or "". Every dot file and dot folder is one, which covers .github,
// .gitlab-ci.yml, .gitattributes, .husky, .eslintrc and the tools of the future.
func guardedAs(name string) string {
	if strings.Contains("/"+name, "/.") && !releaseNote.MatchString(name) {
		return "CI, git or tool configuration"
	}
	for _, kind := range guarded {
		if kind.match(name) {
			return kind.what
		}
	}
	return ""
}

var (
	testNames = names{
		files:   `*_test.* test_*.* test.* tests.py tests.rs *_tests.rs *.test-d.* test-*.js test-*.[cm]js *-test.js *-test.[cm]js *.test.* *.spec.* *_spec.rb *.snap *.golden`,
		folders: `test tests __tests__ spec testdata __snapshots__ __mocks__`,
	}
	// testClass minds case, or Latest.java would be a test.
	testClass = lazy.MustCompile(`(Tests?|Spec|[a-z]IT)\.(java|kt|scala|groovy|cs|fs|php|swift)$|\.Tests?/`)
)

// IsTest reports whether a path is that of a test, or of a test's data.
func IsTest(name string) bool { return testNames.match(name) || testClass.MatchString(name) }
