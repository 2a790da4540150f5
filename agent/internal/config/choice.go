package config

import (
	"cmp"
	"net/url"
	"strings"
)

// Choice is a model and its server, as [fix.model] or flags lay them over [model]. Its fields are those of [Model], and
// an empty one is not set.
type Choice struct {
	Name            string      `toml:"name"`
	Provider        Provider    `toml:"provider"`
	URL             string      `toml:"url"`
	KeyEnv          string      `toml:"key_env"`
	APIVersion      string      `toml:"api_version"`
	Timeout         Duration    `toml:"timeout"`
	LimitField      string      `toml:"limit_field"`
	ResponseFormat  string      `toml:"response_format"`
	Temperature     Temperature `toml:"temperature"`
	ReasoningEffort string      `toml:"reasoning_effort"`
	ContextTokens   int         `toml:"context_tokens"`
	InputPrice      float64     `toml:"input_price"`
	OutputPrice     float64     `toml:"output_price"`
}

// Flags returns the choice that --model, --provider and --model-url make.
func Flags(name, provider, address string) Choice {
	return Choice{Name: name, Provider: Provider(provider), URL: address}
}

// Choose lays flags over [model], and fits its sizes to the server's context. Call it once, even with no flags.
func (c *Config) Choose(flags Choice) {
	usual := Default().Model
	c.Model = c.Model.withFlags(flags).fitted(usual.PromptTokens, usual.AnswerTokens)
}

// ChooseForFixes lays flags over the model that writes fixes.
func (c *Config) ChooseForFixes(flags Choice) {
	switch {
	case c.Fix.Model == Choice{}:
		c.Model = c.Model.withFlags(flags)
	case flags != Choice{}:
		c.Fix.Model = c.FixModel().withFlags(flags).choice()
	}
}

// FixModel returns the model that writes fixes, with the sizes of a fix. Its daily caps are those of [model].
func (c Config) FixModel() Model {
	m, usual := c.Model.with(c.Fix.Model), defaultFix()
	m.PromptTokens, m.AnswerTokens = c.Fix.PromptTokens, c.Fix.AnswerTokens
	return m.fitted(usual.PromptTokens, usual.AnswerTokens)
}

// withFlags lets a flag complete a server that the file half names. A hosted service is never such a half.
func (m Model) withFlags(flags Choice) Model {
	if flags.Provider.hosted() || flags.URL != "" && recognise(flags.URL).hosted() {
		return m.with(flags)
	}
	if m.URL == "" {
		m.URL = flags.URL
	}
	if m.Provider == "" && recognise(m.URL) == Generic {
		m.Provider = flags.Provider
	}
	return m.with(flags)
}

// with lays a choice over the model, field by field. What belongs to a server, its key above all, does not pass to
// another, and a price does not pass to another model.
func (m Model) with(c Choice) Model {
	base := m.choice()
	if c.Provider != "" && c.Provider != m.Server() || c.URL != "" && origin(c.URL) != origin(m.BaseURL()) {
		base = Default().Model.choice()
		base.Name, base.Timeout = m.Name, m.Timeout
	}
	if c.Name != "" && m.Name != "" && c.Name != m.Name {
		base.InputPrice, base.OutputPrice = 0, 0
	}
	m.Name, m.Provider, m.URL = cmp.Or(c.Name, base.Name), cmp.Or(c.Provider, base.Provider), cmp.Or(c.URL, base.URL)
	m.KeyEnv, m.APIVersion, m.Timeout = cmp.Or(c.KeyEnv, base.KeyEnv), cmp.Or(c.APIVersion, base.APIVersion), cmp.Or(c.Timeout, base.Timeout)
	m.LimitField, m.ResponseFormat = cmp.Or(c.LimitField, base.LimitField), cmp.Or(c.ResponseFormat, base.ResponseFormat)
	m.Temperature, m.ContextTokens = cmp.Or(c.Temperature, base.Temperature), cmp.Or(c.ContextTokens, base.ContextTokens)
	m.ReasoningEffort = cmp.Or(c.ReasoningEffort, base.ReasoningEffort)
	m.InputPrice, m.OutputPrice = cmp.Or(c.InputPrice, base.InputPrice), cmp.Or(c.OutputPrice, base.OutputPrice)
	return m
}

func (m Model) choice() Choice {
	return Choice{
		m.Name, m.Provider, m.URL, m.KeyEnv, m.APIVersion, m.Timeout, m.LimitField, m.ResponseFormat, m.Temperature,
		m.ReasoningEffort, m.ContextTokens, m.InputPrice, m.OutputPrice,
	}
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return strings.ToLower(u.Scheme + "://" + u.Host)
}
