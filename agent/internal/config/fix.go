package config

import (
	"io"
	"net"
	"net/mail"
	"net/url"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Fix is the fix lane, with its first repository if Repository is set.
type Fix struct {
	// Name is that of the [[repository]] which these settings were made for. See [Config.Lanes].
	Name string `toml:"-"`
	// Repository is the URL or folder to clone from.
	Repository string `toml:"repository"`
	// Base is the branch that fixes build on. If it is empty, it is the repository's default.
	Base   string `toml:"base"`
	Branch string `toml:"branch" default:"fix/session-analyzer-findings"`
	// Projects are further names under which sessions in this repository appear, besides its own.
	Projects []string `toml:"projects"`
	// DailyProposals is how many findings watch may try to fix in one UTC day. With 0, only `fix propose` does.
	DailyProposals int `toml:"daily_proposals" min:"0"`
	// Repairs is how often a failed fix goes back to the model, and ExtraFiles is how many files and other
	// look-ups the model may ask for.
	Repairs    int `toml:"repairs" default:"2" min:"0" max:"10"`
	ExtraFiles int `toml:"extra_files" default:"10" min:"0" max:"20"`
	// PromptTokens and AnswerTokens bound one request for a fix, which is larger than one for an explanation. Their
	// minimums leave room for the instructions and some source, and for an edit and a test.
	PromptTokens int `toml:"prompt_tokens" default:"30000" min:"2000"`
	AnswerTokens int `toml:"answer_tokens" default:"4000" min:"500"`
	// Timeout is the deadline for proposing and verifying one fix, and for one sync.
	Timeout Duration `toml:"timeout" default:"30m"`
	// DeployGrace is how long after a merge the fix counts as deployed, unless `fix deployed` says so sooner.
	DeployGrace Duration `toml:"deploy_grace" default:"1d"`

	// Model is laid over [model] for fixes. [Config.FixModel] gives the result.
	Model   Choice  `toml:"model"`
	Policy  Policy  `toml:"policy"`
	Sandbox Sandbox `toml:"sandbox"`
	Commit  Commit  `toml:"commit"`
	Forge   Forge   `toml:"forge"`
}

// Policy bounds a change.
type Policy struct {
	MaxFiles int `toml:"max_files" default:"5" min:"1"`
	MaxLines int `toml:"max_lines" default:"200" min:"1"`
	// Allow lifts the default ban on CI and dependency files for these globs. Deny bans more.
	Allow []string `toml:"allow" syntax:"glob"`
	Deny  []string `toml:"deny" syntax:"glob"`
}

// Sandbox says how a project is tested. A command is an argument list, and replaces the preset's.
type Sandbox struct {
	// Image is for the mechanisms docker and podman.
	Mechanism string `toml:"mechanism" default:"auto" oneof:"auto bubblewrap builtin docker podman"`
	Image     string `toml:"image"`
	Preset    string `toml:"preset" default:"auto" oneof:"auto go python node rust java none"`
	// Setup fetches dependencies. It alone has a network, and it runs only on the base commit.
	Setup []string `toml:"setup"`
	Lint  []string `toml:"lint"`
	Test  []string `toml:"test"`
	// TestOne runs one test. "{name}", "{file}" and "{dir}" stand for the test's name, file and folder.
	TestOne []string `toml:"test_one"`
	// TestWrapper stands before every test command, whether it is the preset's or not.
	TestWrapper []string `toml:"test_wrapper"`
	// Env holds NAME=VALUE for every command. SetupEnv names the variables, such as a proxy's, that Setup inherits.
	Env      []string `toml:"env"`
	SetupEnv []string `toml:"setup_env"`
	// ReadOnly are toolchain folders to show besides the system's.
	ReadOnly []string `toml:"read_only" path:"file"`
	// Timeout, MemoryMiB, Processes and OutputKiB bound one command.
	Timeout   Duration `toml:"timeout" default:"10m"`
	MemoryMiB int      `toml:"memory_mib" default:"4096" min:"16" max:"1048576"`
	Processes int      `toml:"processes" default:"512" min:"4" max:"65536"`
	OutputKiB int      `toml:"output_kib" default:"16384" min:"1" max:"262144"`
}

// Commit says how a fix is committed.
type Commit struct {
	// Author is "Name <address>".
	Author string `toml:"author" default:"snagwatch <snagwatch@localhost>"`
	// Message is a text/template over .Title, .Why, .Fault, .Finding and .Proposal.
	Message string `toml:"message" default:"{{.Title}}\n\n{{.Why}}"`
	SignOff bool   `toml:"sign_off"`
}

// Forge is where the pull request lives. With no Project there is none, and approval yields a local branch and a patch.
type Forge struct {
	// Project is OWNER/NAME.
	Project string `toml:"project"`
	// URL is the API's base, for GitHub Enterprise (https://HOST/api/v3/) and Gitea (https://HOST/api/v1/).
	URL string `toml:"url"`
	// TokenEnv names the environment variable that holds the token.
	TokenEnv string `toml:"token_env" default:"GITHUB_TOKEN"`
	// ApprovalIssue keeps one issue that lists the proposals, and takes decisions from its comments.
	ApprovalIssue bool `toml:"approval_issue"`
	// Approvers may decide there, besides those with write access.
	Approvers []string `toml:"approvers"`
}

var (
	project = lazy.MustCompile(`^[\w.-]+/[\w.-]+$`)
	login   = lazy.MustCompile(`^\w[\w.-]*(?:\[bot\])?$`)
	// remote matches a URL, or the host:path of scp. One letter before the colon is a Windows drive.
	remote = lazy.MustCompile(`^[^/\\]{2,}:`)
)

// On reports whether the config names a repository.
func (f Fix) On() bool { return f.Repository != "" }

// HasProject reports whether the sessions of a project work on this repository.
func (f Fix) HasProject(name string) bool {
	place := strings.TrimSuffix(strings.TrimRight(f.Repository, `/\`), ".git")
	place = strings.TrimRight(place, `/\`)
	names := append([]string{place[strings.LastIndexAny(place, `/\:`)+1:], path.Base(f.Forge.Project)}, f.Projects...)
	return name != "" && slices.ContainsFunc(names, func(ours string) bool { return strings.EqualFold(ours, name) })
}

// check quotes no address, argument or variable back, as one may hold a password.
func (f Fix) check(l *checklist) {
	if u, err := url.Parse(f.Repository); err == nil && isWebURL(f.Repository) {
		l.require(u.User == nil, "fix.repository", "must hold no user name or password; put the token in the variable that fix.forge.token_env names")
		l.require(f.Forge.Project == "" || confidential(u), "fix.repository", "the token would cross the network in the clear; use https://")
	}
	const badBranch = "%q is no branch name; write one like %q, with no refs/heads/ before it"
	l.require(f.Base == "" || isBranch(f.Base), "fix.base", badBranch, f.Base, "main")
	l.require(isBranch(f.Branch), "fix.branch", badBranch, f.Branch, "fix/crashes")
	l.require(f.Branch != f.Base || f.Base == "", "fix.branch", "is the base itself; name a branch that only snagwatch builds")
	f.Sandbox.check(l)
	f.Forge.check(l)
	l.require(f.On() || f.Forge.Project == "", "fix.forge.project", "needs the URL to clone from; set repository under [fix]")
}

func isBranch(name string) bool {
	return name != "HEAD" && !strings.HasPrefix(name, "refs/") && plumbing.NewBranchReferenceName(name).Validate() == nil
}

// confidential reports whether a token sent to a web URL stays off the open network.
func confidential(u *url.URL) bool {
	return u.Scheme == "https" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

func (s Sandbox) check(l *checklist) {
	const at = "fix.sandbox."
	l.require(s.Image != "" || s.Mechanism != "docker" && s.Mechanism != "podman", at+"mechanism", `needs an image that holds the toolchain; set one like image = "golang:1.26"`)
	l.require(s.Preset != "none" || len(s.Test) > 0, at+"preset", `with no preset, give the test command, like test = ["make", "test"]`)
	l.sandboxed(at+"setup", s.Setup)
	l.sandboxed(at+"lint", s.Lint)
	l.sandboxed(at+"test", s.Test)
	l.sandboxed(at+"test_one", s.TestOne)
	l.sandboxed(at+"test_wrapper", s.TestWrapper)
	for i, variable := range s.Env {
		name, _, assigns := strings.Cut(variable, "=")
		l.require(assigns && variableName.MatchString(name) && !strings.ContainsAny(variable, "\n\x00"), at+"env", "item %d is not NAME=VALUE on one line", i+1)
	}
	for i, name := range s.SetupEnv {
		l.require(variableName.MatchString(name), at+"setup_env", "item %d must be the name of an environment variable, like HTTPS_PROXY, and not what it holds", i+1)
	}
}

// sandboxed checks a command that may be left out.
func (l *checklist) sandboxed(key string, args []string) {
	operator := func(arg string) bool { return arg == "|" || arg == "2>&1" || arg == "&&" }
	l.require(len(args) == 0 || args[0] != "" && !strings.Contains(args[0], " ") && !slices.ContainsFunc(args, operator), key,
		`no shell reads this; make each word an item of its own, like ["make", "test"], or write ["sh", "-c", "..."]`)
}

func (c Commit) check(l *checklist) {
	author, err := mail.ParseAddress(c.Author)
	l.require(err == nil && author.Name != "", "fix.commit.author", `must be a name and an address, like "Fix Bot <bot@localhost>"`)
	message, err := template.New("message").Parse(c.Message)
	if err == nil {
		err = message.Execute(io.Discard, struct{ Title, Why, Fault, Finding, Proposal string }{})
	}
	l.require(err == nil, "fix.commit.message", "%v; the fields are .Title, .Why, .Fault, .Finding and .Proposal", err)
	l.require(strings.TrimSpace(c.Message) != "", "fix.commit.message", `is empty; write one like "Fix: {{.Title}}"`)
}

func (f Forge) check(l *checklist) {
	const at = "fix.forge."
	l.require(f.Project == "" || project.MatchString(f.Project), at+"project", `must be OWNER/NAME, like "acme/shop"`)
	if f.URL != "" {
		u, err := url.Parse(f.URL)
		l.require(err == nil && isWebURL(f.URL) && confidential(u) && u.User == nil, at+"url",
			"must be the API's base, like https://HOST/api/v3/, with no password; http:// will do only for this machine")
		l.require(f.Project != "", at+"url", `needs a project, like project = "acme/shop"`)
	}
	l.require(variableName.MatchString(f.TokenEnv), at+"token_env", "must be the name of an environment variable, like GITHUB_TOKEN, and not what it holds")
	l.require(!f.ApprovalIssue || f.Project != "", at+"approval_issue", `needs a project, like project = "acme/shop"`)
	l.require(len(f.Approvers) == 0 || f.ApprovalIssue, at+"approvers", "they decide in the approval issue; set approval_issue = true")
	for _, name := range f.Approvers {
		l.require(login.MatchString(name), at+"approvers", "%q is not a login; write it with no @", name)
	}
}
