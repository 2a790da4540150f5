package config

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Provider names a kind of model server, or a coding agent's program that stands in for one. docs/reference/providers.md says how each differs.
type Provider string

// The providers. Generic is any other OpenAI-compatible server.
const (
	OpenAI     Provider = "openai"
	Azure      Provider = "azure"
	Anthropic  Provider = "anthropic"
	Gemini     Provider = "gemini"
	OpenRouter Provider = "openrouter"
	Ollama     Provider = "ollama"
	LlamaCpp   Provider = "llama.cpp"
	Generic    Provider = "generic"
	ClaudeCLI  Provider = "claude-cli"
	CodexCLI   Provider = "codex-cli"
	CopilotCLI Provider = "copilot-cli"
)

const (
	// ownKeyEnv holds the key of a server that has no variable by convention.
	ownKeyEnv = "SNAGWATCH_MODEL_KEY"
	// ollamaPort tells Ollama on any host. llama.cpp's port is too common to tell anything.
	ollamaPort     = "11434"
	maxTemperature = 2
)

// preset is a provider's defaults. One with domains is a hosted service.
type preset struct {
	provider      Provider
	url, keyEnv   string
	domains       []string
	contextTokens int
	// program is run in place of a request, and usualModel is one that it knows.
	program, usualModel string
}

var providerPresets = []preset{
	{provider: OpenAI, url: "https://api.openai.com/v1", keyEnv: "OPENAI_API_KEY", domains: []string{"api.openai.com"}},
	{provider: Azure, keyEnv: "AZURE_OPENAI_API_KEY", domains: []string{"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"}},
	{provider: Anthropic, url: "https://api.anthropic.com/v1", keyEnv: "ANTHROPIC_API_KEY", domains: []string{"api.anthropic.com"}},
	{provider: Gemini, url: "https://generativelanguage.googleapis.com/v1beta/openai", keyEnv: "GEMINI_API_KEY", domains: []string{"generativelanguage.googleapis.com"}},
	{provider: OpenRouter, url: "https://openrouter.ai/api/v1", keyEnv: "OPENROUTER_API_KEY", domains: []string{"openrouter.ai"}},
	{provider: Ollama, url: "http://127.0.0.1:" + ollamaPort + "/v1", keyEnv: ownKeyEnv, contextTokens: 4096},
	{provider: LlamaCpp, url: "http://127.0.0.1:8080/v1", keyEnv: "LLAMA_API_KEY"},
	{provider: Generic, keyEnv: "OPENAI_API_KEY"},
	{provider: ClaudeCLI, keyEnv: "CLAUDE_CODE_OAUTH_TOKEN", program: "claude", usualModel: "sonnet"},
	{provider: CodexCLI, keyEnv: "CODEX_API_KEY", program: "codex", usualModel: "gpt-6.2-sol"},
	{provider: CopilotCLI, keyEnv: "COPILOT_GITHUB_TOKEN", program: "copilot", usualModel: "auto"},
}

// Providers returns the names that model.provider takes.
func Providers() (names []string) {
	for _, p := range providerPresets {
		names = append(names, string(p.provider))
	}
	return names
}

func (p Provider) preset() preset {
	if i := slices.IndexFunc(providerPresets, func(known preset) bool { return known.provider == p }); i >= 0 {
		return providerPresets[i]
	}
	return preset{}
}

func (p Provider) hosted() bool { return len(p.preset().domains) > 0 }

// Program returns the name of the coding agent's program that the provider runs. It is empty for a server.
func (p Provider) Program() string { return p.preset().program }

// Subscriptions returns a choice of model for each provider that runs a program.
func Subscriptions() (choices []Choice) {
	for _, p := range providerPresets {
		if p.program != "" {
			choices = append(choices, Choice{Provider: p.provider, Name: p.usualModel})
		}
	}
	return choices
}

// recognise tells a provider by its URL.
func recognise(address string) Provider {
	if address == "" {
		return OpenAI
	}
	u, err := url.Parse(address)
	if err != nil {
		return Generic
	}
	host := "." + strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	for _, p := range providerPresets {
		if slices.ContainsFunc(p.domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) {
			return p.provider
		}
	}
	if u.Port() == ollamaPort {
		return Ollama
	}
	return Generic
}

// Server returns the provider that is named, or else the one that the URL is known to be.
func (m Model) Server() Provider { return cmp.Or(m.Provider, recognise(m.URL)) }

// BaseURL returns the URL that is set, or else the provider's.
func (m Model) BaseURL() string { return cmp.Or(m.URL, m.Server().preset().url) }

// KeyVariable names the environment variable that holds the key. A compatible server that the user names gets
// OPENAI_API_KEY, as it does from other clients.
func (m Model) KeyVariable() string { return cmp.Or(m.KeyEnv, m.Server().preset().keyEnv) }

// keyVariables names every variable that may hold a model's key: this config's, and each provider's.
func (c Config) keyVariables() []string {
	names := []string{c.Model.KeyVariable(), c.FixModel().KeyVariable()}
	for _, p := range providerPresets {
		names = append(names, p.keyEnv)
	}
	return names
}

// Context returns the size of the server's context in tokens, or 0 if it is unknown.
func (m Model) Context() int { return cmp.Or(m.ContextTokens, m.Server().preset().contextTokens) }

// A prompt of the usual size takes at most one dailyShare'th of the day's tokens, but is not lowered below smallPrompt for that.
const dailyShare, smallPrompt = 10, 4000

// fitted lowers the sizes that are still the usual ones, until a prompt suits the daily cap, and fits the context
// with its answer.
func (m Model) fitted(usualPrompt, usualAnswer int) Model {
	if m.PromptTokens == usualPrompt {
		usualPrompt = int(min(int64(usualPrompt), max(m.DailyTokens/dailyShare, smallPrompt)))
		m.PromptTokens = usualPrompt
	}
	context := m.Context()
	if context == 0 || m.PromptTokens+m.AnswerTokens <= context {
		return m
	}
	if m.AnswerTokens == usualAnswer {
		m.AnswerTokens = min(usualAnswer, max(context/4, context-m.PromptTokens))
	}
	if m.PromptTokens == usualPrompt {
		m.PromptTokens = min(usualPrompt, max(context-m.AnswerTokens, int(minimum[Model]("PromptTokens"))))
	}
	return m
}

// Cost returns the price of these tokens, in the currency of the prices.
func (m Model) Cost(input, output int64) float64 {
	return (float64(input)*m.InputPrice + float64(output)*m.OutputPrice) / 1e6
}

// Temperature is "auto", "none" or a number.
type Temperature string

// UnmarshalText takes a TOML number as well as text.
func (t *Temperature) UnmarshalText(text []byte) error {
	*t = Temperature(text)
	return nil
}

// Number returns the temperature, if it is a valid number.
func (t Temperature) Number() (float64, bool) {
	number, err := strconv.ParseFloat(string(t), 64)
	return number, err == nil && 0 <= number && number <= maxTemperature
}
