package config

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// maxPrice, for a million tokens, is high enough for any currency.
const maxPrice = 1e9

var (
	limitFields      = []string{"auto", "max_tokens", "max_completion_tokens"}
	responseFormats  = []string{"auto", "json_schema", "json_object", "none"}
	reasoningEfforts = []string{"auto", "unset", "none", "minimal", "low", "medium", "high", "xhigh", "max"}
	apiVersion       = lazy.MustCompile(`^(\d{4}-\d\d-\d\d(-preview)?)?$`)
	// languageName keeps the setting, which stands among the model's instructions, to a name.
	languageName = lazy.MustCompile(`^[\pL\pM ()-]{0,40}$`)
)

// Model says which model explains findings. It is off while Name is empty.
type Model struct {
	Name string `toml:"name"`
	// Provider, URL and KeyEnv may be empty. [Model.Server], [Model.BaseURL] and [Model.KeyVariable] give those in force.
	Provider Provider `toml:"provider"`
	URL      string   `toml:"url"`
	KeyEnv   string   `toml:"key_env"`
	// APIVersion selects one of Azure's dated APIs in place of its v1.
	APIVersion string   `toml:"api_version"`
	Timeout    Duration `toml:"timeout" default:"2m"`
	Retries    int      `toml:"retries" default:"2" min:"0" max:"10"`
	// PromptTokens and AnswerTokens bound one request. Their minimums leave room for the instructions and some
	// evidence, and for a cause, a next step and one quote.
	PromptTokens int `toml:"prompt_tokens" default:"8000" min:"1000"`
	AnswerTokens int `toml:"answer_tokens" default:"2000" min:"100"`
	// LimitField is the request field that carries AnswerTokens: auto, max_tokens or max_completion_tokens.
	LimitField string `toml:"limit_field" default:"auto"`
	// ResponseFormat is how the answer's shape is asked for: auto, json_schema, json_object or none.
	ResponseFormat string      `toml:"response_format" default:"auto"`
	Temperature    Temperature `toml:"temperature" default:"auto"`
	// ReasoningEffort is auto, unset, or a value to send as it is.
	ReasoningEffort string `toml:"reasoning_effort" default:"auto"`
	// ContextTokens is the size of the server's context, or 0 for the provider's usual one.
	ContextTokens int `toml:"context_tokens"`
	// InputPrice and OutputPrice are for a million tokens.
	InputPrice  float64 `toml:"input_price"`
	OutputPrice float64 `toml:"output_price"`
	// DailyCalls and DailyTokens bound one UTC day.
	DailyCalls  int   `toml:"daily_calls" default:"100" min:"1"`
	DailyTokens int64 `toml:"daily_tokens" default:"1000000" min:"1"`
	// MoreRounds is how often the model may ask for more evidence about one incident. Its maximum is enough to ask
	// for every kind.
	MoreRounds int `toml:"more_rounds" default:"2" min:"0" max:"4"`
	// DailyReviews is how many of a day's calls may go to reviews of what no rule covers.
	DailyReviews int `toml:"daily_reviews" default:"2" min:"0"`
	// Language is that of explanations and reworded checkpoints. If it is empty, none is asked for.
	Language string `toml:"language"`
}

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
	m := c.Model.with(c.Fix.Model)
	usual := Default().Fix
	m.PromptTokens, m.AnswerTokens = c.Fix.PromptTokens, c.Fix.AnswerTokens
	return m.fitted(usual.PromptTokens, usual.AnswerTokens)
}

// withFlags lets a flag complete a server that the file half names. A hosted service or a program is never such
// a half.
func (m Model) withFlags(flags Choice) Model {
	program := flags.Provider.Program() != "" || m.Provider.Program() != ""
	if program || flags.Provider.hosted() || flags.URL != "" && recognise(flags.URL).hosted() {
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
	for field, value := range reflect.ValueOf(c).Fields() {
		if value.IsZero() {
			value = reflect.ValueOf(base).FieldByIndex(field.Index)
		}
		reflect.ValueOf(&m).Elem().FieldByName(field.Name).Set(value)
	}
	return m
}

// choice returns those of the model's fields that a [Choice] has.
func (m Model) choice() Choice {
	var c Choice
	model := reflect.ValueOf(m)
	for field, value := range reflect.ValueOf(&c).Elem().Fields() {
		value.Set(model.FieldByName(field.Name))
	}
	return c
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return strings.ToLower(u.Scheme + "://" + u.Host)
}

func (m Model) check(l *checklist) {
	m.choice().check(l, "model.")
	l.require(m.Language == "" || languageName.MatchString(m.Language), "model.language",
		"must be the name of a language in at most 40 letters, like German")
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
		l.atLeast(at+"context_tokens", int64(c.ContextTokens), minimum[Fix]("PromptTokens")+minimum[Fix]("AnswerTokens"))
	}
	const price = "must be the price of a million tokens, like 0.15"
	l.require(0 <= c.InputPrice && c.InputPrice <= maxPrice, at+"input_price", price)
	l.require(0 <= c.OutputPrice && c.OutputPrice <= maxPrice, at+"output_price", price)
}

// checkWhole finds what is missing once flags and fallbacks have had their say.
func (m Model) checkWhole(l *checklist, section string) {
	l.require(m.Name != "" || m.URL == "" && m.Provider == "", "",
		"a model URL or provider is set but no model is named; pass --model NAME, or set name under [%s] in the config", section)
	if program := m.Provider.Program(); program != "" {
		l.require(m.URL == "", section+".url", "is not for %s, which asks the server that %s itself is set up for; remove it", m.Provider, program)
	} else {
		l.require(m.BaseURL() != "", "", "the provider %s has no usual URL; pass --model-url URL, or set url under [%s] in the config", m.Provider, section)
	}
	l.require(m.APIVersion == "" || m.Server() == Azure, section+".api_version", `is only for Azure; remove it, or set provider = "azure"`)
}
