package config

// Fix is the fix lane. It is off while Repository is empty.
type Fix struct {
	// Repository is the URL or folder to clone from.
	Repository string `toml:"repository"`
	// Base is the branch that fixes build on. If it is empty, it is the repository's default.
	Base   string `toml:"base"`
	Branch string `toml:"branch"`
	// DailyProposals is how many findings watch may try to fix in one UTC day. With 0, only `fix propose` does.
	DailyProposals int `toml:"daily_proposals"`
	// Repairs is how often a failed fix goes back to the model, and ExtraFiles is how many files the model may ask for.
	Repairs    int `toml:"repairs"`
	ExtraFiles int `toml:"extra_files"`
	// PromptTokens and AnswerTokens bound one request for a fix, which is larger than one for an explanation.
	PromptTokens int `toml:"prompt_tokens"`
	AnswerTokens int `toml:"answer_tokens"`
	// Timeout is the deadline for proposing and verifying one fix, and for one sync.
	Timeout Duration `toml:"timeout"`
	// DeployGrace is how long after a merge the fix counts as deployed, unless `fix deployed` says so sooner.
	DeployGrace Duration `toml:"deploy_grace"`

	// Model is laid over [model] for fixes. [Config.FixModel] gives the result.
	Model   Choice  `toml:"model"`
	Policy  Policy  `toml:"policy"`
	Sandbox Sandbox `toml:"sandbox"`
	Commit  Commit  `toml:"commit"`
	Forge   Forge   `toml:"forge"`
}

// Policy bounds a change.
type Policy struct {
	MaxFiles int `toml:"max_files"`
	MaxLines int `toml:"max_lines"`
	// Allow lifts the default ban on CI and dependency files for these globs. Deny bans more.
	Allow []string `toml:"allow"`
	Deny  []string `toml:"deny"`
}

// Sandbox says how a project is tested. A command is an argument list, and replaces the preset's.
type Sandbox struct {
	// Mechanism is auto, bubblewrap, builtin, docker or podman. Image is for the last two.
	Mechanism string `toml:"mechanism"`
	Image     string `toml:"image"`
	// Preset is auto, go, python, node or none.
	Preset string `toml:"preset"`
	// Setup fetches dependencies. It alone has a network, and it runs only on the base commit.
	Setup []string `toml:"setup"`
	Lint  []string `toml:"lint"`
	Test  []string `toml:"test"`
	// TestOne runs one test. "{name}", "{file}" and "{dir}" stand for the test's name, file and folder.
	TestOne []string `toml:"test_one"`
	// Env holds NAME=VALUE for every command. SetupEnv names the variables, such as a proxy's, that Setup inherits.
	Env      []string `toml:"env"`
	SetupEnv []string `toml:"setup_env"`
	// ReadOnly are toolchain folders to show besides the system's.
	ReadOnly []string `toml:"read_only"`
	// Timeout, MemoryMiB, Processes and OutputKiB bound one command.
	Timeout   Duration `toml:"timeout"`
	MemoryMiB int      `toml:"memory_mib"`
	Processes int      `toml:"processes"`
	OutputKiB int      `toml:"output_kib"`
}

// Commit says how a fix is committed.
type Commit struct {
	// Author is "Name <address>".
	Author string `toml:"author"`
	// Message is a text/template over .Title, .Why, .Fault, .Finding and .Proposal.
	Message string `toml:"message"`
	SignOff bool   `toml:"sign_off"`
}

// Forge is where the pull request lives. With no Project there is none, and approval yields a local branch and a patch.
type Forge struct {
	// Project is OWNER/NAME.
	Project string `toml:"project"`
	// URL is the API's base, for GitHub Enterprise (https://HOST/api/v3/) and Gitea (https://HOST/api/v1/).
	URL string `toml:"url"`
	// TokenEnv names the environment variable that holds the token.
	TokenEnv string `toml:"token_env"`
	// ApprovalIssue keeps one issue that lists the proposals, and takes decisions from its comments.
	ApprovalIssue bool `toml:"approval_issue"`
	// Approvers may decide there, besides those with write access.
	Approvers []string `toml:"approvers"`
}
