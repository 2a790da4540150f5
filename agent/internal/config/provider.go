package config

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Provider names a kind of model server. docs/reference/providers.md says how each differs.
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
)

const (
	// ownKeyEnv holds the key of a server that has no variable by convention.
	ownKeyEnv = "SNAGWATCH_MODEL_KEY"
	// ollamaPort tells Ollama on any host. llama.cpp's port is too common to tell anything.
	ollamaPort = "11434"
	// minContextTokens holds the least prompt and answer of a fix.
	minContextTokens = minFixPromptTokens + minFixAnswerTokens
	maxTemperature   = 2
	// maxPrice, for a million tokens, is high enough for any currency.
	maxPrice = 1e9
)

// preset is a provider's defaults. One with domains is a hosted service.
type preset struct {
	provider      Provider
	url, keyEnv   string
	domains       []string
	contextTokens int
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
}

var (
	responseFormats  = []string{"auto", "json_schema", "json_object", "none"}
	reasoningEfforts = []string{"auto", "unset", "none", "minimal", "low", "medium", "high", "xhigh", "max"}
	apiVersion       = lazy.MustCompile(`^(\d{4}-\d\d-\d\d(-preview)?)?$`)
)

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

// fitted lowers the sizes that are still the usual ones, until a prompt and its answer fit the context.
func (m Model) fitted(usualPrompt, usualAnswer int) Model {
	context := m.Context()
	if context == 0 || m.PromptTokens+m.AnswerTokens <= context {
		return m
	}
	if m.AnswerTokens == usualAnswer {
		m.AnswerTokens = min(usualAnswer, max(context/4, context-m.PromptTokens))
	}
	if m.PromptTokens == usualPrompt {
		m.PromptTokens = min(usualPrompt, max(context-m.AnswerTokens, minPromptTokens))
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

// check takes an empty value for one that is not set. It quotes neither the URL nor the variable, as either may hold a key.
func (c Choice) check(l *checklist, at string) {
	choice := func(key, value string, choices []string) {
		if value != "" {
			l.oneOf(at+key, value, choices)
		}
	}
	choice("provider", string(c.Provider), Providers())
	choice("limit_field", c.LimitField, limitFields)
	choice("response_format", c.ResponseFormat, responseFormats)
	choice("reasoning_effort", c.ReasoningEffort, reasoningEfforts)
	l.require(c.URL == "" || isWebURL(c.URL), at+"url", "must start with http:// or https:// and name a host, like http://localhost:11434/v1")
	l.require(c.KeyEnv == "" || variableName.MatchString(c.KeyEnv), at+"key_env",
		"must be the name of an environment variable, like OPENAI_API_KEY, and not what it holds")
	owner := recognise(c.URL)
	l.require(c.URL == "" || !owner.hosted() || slices.Contains([]Provider{"", Generic, owner}, c.Provider), at+"provider",
		"is %q, but the URL is that of %s, which would get the other's key; remove one of the two", c.Provider, owner)
	l.require(apiVersion.MatchString(c.APIVersion), at+"api_version", `must be a dated version of Azure's API, like "2024-10-21"`)
	_, number := c.Temperature.Number()
	l.require(number || slices.Contains([]Temperature{"", "auto", "none"}, c.Temperature), at+"temperature",
		`must be a number from 0 to %d, "auto" or "none"`, maxTemperature)
	if c.ContextTokens != 0 {
		l.atLeast(at+"context_tokens", int64(c.ContextTokens), minContextTokens)
	}
	const price = "must be the price of a million tokens, like 0.15"
	l.require(0 <= c.InputPrice && c.InputPrice <= maxPrice, at+"input_price", price)
	l.require(0 <= c.OutputPrice && c.OutputPrice <= maxPrice, at+"output_price", price)
}

// checkWhole finds what is missing once flags and fallbacks have had their say.
func (m Model) checkWhole(l *checklist, section string) {
	l.require(m.Name != "" || m.URL == "" && m.Provider == "", "",
		"a model URL or provider is set but no model is named; pass --model NAME, or set name under [%s] in the config", section)
	l.require(m.BaseURL() != "", "", "the provider %s has no usual URL; pass --model-url URL, or set url under [%s] in the config", m.Provider, section)
	l.require(m.APIVersion == "" || m.Server() == Azure, section+".api_version", `is only for Azure; remove it, or set provider = "azure"`)
}
