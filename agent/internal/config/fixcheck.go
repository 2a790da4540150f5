package config

import (
	"io"
	"net"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

const (
	maxRepairs    = 10
	maxExtraFiles = 20
	// minFixPromptTokens leaves room for the instructions and some source, and minFixAnswerTokens for an edit and a test.
	minFixPromptTokens = 2000
	minFixAnswerTokens = 500
)

var (
	mechanisms = []string{"auto", "bubblewrap", "builtin", "docker", "podman"}
	presets    = []string{"auto", "go", "python", "node", "none"}
	project    = lazy.MustCompile(`^[\w.-]+/[\w.-]+$`)
	login      = lazy.MustCompile(`^\w[\w.-]*(?:\[bot\])?$`)
	// remote matches a URL, or the host:path of scp. One letter before the colon is a Windows drive.
	remote = lazy.MustCompile(`^[^/\\]{2,}:`)
)

func defaultFix() Fix {
	return Fix{
		Branch: "fix/session-analyzer-findings", Repairs: 2, ExtraFiles: 3, PromptTokens: 12_000, AnswerTokens: 4000,
		Timeout: Duration{30 * time.Minute}, DeployGrace: Duration{24 * time.Hour},
		Policy: Policy{MaxFiles: 5, MaxLines: 200},
		Sandbox: Sandbox{
			Mechanism: "auto", Preset: "auto", Timeout: Duration{10 * time.Minute}, MemoryMiB: 4096, Processes: 512, OutputKiB: 16384,
		},
		Commit: Commit{Author: "snagwatch <snagwatch@localhost>", Message: "{{.Title}}\n\n{{.Why}}"},
		Forge:  Forge{TokenEnv: "GITHUB_TOKEN"},
	}
}

// On reports whether the config names a repository.
func (f Fix) On() bool { return f.Repository != "" }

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
	l.atLeast("fix.daily_proposals", int64(f.DailyProposals), 0)
	l.between("fix.repairs", f.Repairs, 0, maxRepairs)
	l.between("fix.extra_files", f.ExtraFiles, 0, maxExtraFiles)
	l.atLeast("fix.prompt_tokens", int64(f.PromptTokens), minFixPromptTokens)
	l.atLeast("fix.answer_tokens", int64(f.AnswerTokens), minFixAnswerTokens)
	l.atLeast("fix.policy.max_files", int64(f.Policy.MaxFiles), 1)
	l.atLeast("fix.policy.max_lines", int64(f.Policy.MaxLines), 1)
	l.globs("fix.policy.allow", f.Policy.Allow)
	l.globs("fix.policy.deny", f.Policy.Deny)
	f.Sandbox.check(l)
	f.Commit.check(l)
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
	l.oneOf(at+"mechanism", s.Mechanism, mechanisms)
	l.oneOf(at+"preset", s.Preset, presets)
	l.require(s.Image != "" || s.Mechanism != "docker" && s.Mechanism != "podman", at+"mechanism", `needs an image that holds the toolchain; set one like image = "golang:1.26"`)
	l.require(s.Preset != "none" || len(s.Test) > 0, at+"preset", `with no preset, give the test command, like test = ["make", "test"]`)
	l.sandboxed(at+"setup", s.Setup)
	l.sandboxed(at+"lint", s.Lint)
	l.sandboxed(at+"test", s.Test)
	l.sandboxed(at+"test_one", s.TestOne)
	for i, variable := range s.Env {
		name, _, assigns := strings.Cut(variable, "=")
		l.require(assigns && variableName.MatchString(name) && !strings.ContainsAny(variable, "\n\x00"), at+"env", "item %d is not NAME=VALUE on one line", i+1)
	}
	for i, name := range s.SetupEnv {
		l.require(variableName.MatchString(name), at+"setup_env", "item %d must be the name of an environment variable, like HTTPS_PROXY, and not what it holds", i+1)
	}
	l.between(at+"memory_mib", s.MemoryMiB, 16, 1<<20)
	l.between(at+"processes", s.Processes, 4, 1<<16)
	l.between(at+"output_kib", s.OutputKiB, 1, maxOutputLimit>>10)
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
	if u, err := url.Parse(f.URL); f.URL != "" {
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
