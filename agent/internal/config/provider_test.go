package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func chosen(t *testing.T, text string, flags Choice) Config {
	t.Helper()
	cfg, _, err := load(t, text)
	require.NoError(t, err, text)
	cfg.Choose(flags)
	require.NoError(t, cfg.Validate(), text)
	return cfg
}

func destination(m Model) string {
	return string(m.Server()) + " " + m.BaseURL() + " " + m.KeyVariable()
}

func TestAURLTellsItsProviderAndKey(t *testing.T) {
	for url, want := range map[string][2]string{
		"https://eu.api.openai.com/v1":                            {"openai", "OPENAI_API_KEY"},
		"https://API.Anthropic.com/v1/":                           {"anthropic", "ANTHROPIC_API_KEY"},
		"https://shop.openai.azure.com":                           {"azure", "AZURE_OPENAI_API_KEY"},
		"https://generativelanguage.googleapis.com/v1beta/openai": {"gemini", "GEMINI_API_KEY"},
		"https://openrouter.ai/api/v1":                            {"openrouter", "OPENROUTER_API_KEY"},
		"http://box.test:11434/v1":                                {"ollama", ownKeyEnv},
		"http://localhost:8080/v1":                                {"generic", "OPENAI_API_KEY"},
		"http://[::1]:1/v1":                                       {"generic", "OPENAI_API_KEY"},
		"https://models.test/v1":                                  {"generic", "OPENAI_API_KEY"},
		"https://api.openai.com.models.test/v1":                   {"generic", "OPENAI_API_KEY"},
		"https://api.openai.com@models.test/v1":                   {"generic", "OPENAI_API_KEY"},
		"https://notopenrouter.ai/v1":                             {"generic", "OPENAI_API_KEY"},
	} {
		assert.Equal(t, want[0]+" "+url+" "+want[1], destination(chosen(t, "", Flags("m", "", url)).Model))
	}
}

func TestFlagsCompleteAServerOrReplaceIt(t *testing.T) {
	const box = "http://box.test/v1"
	for _, c := range []struct {
		file  string
		flags Choice
		want  string
	}{
		{"", Choice{}, "openai https://api.openai.com/v1 OPENAI_API_KEY"},
		{"key_env = 'MINE'", Choice{URL: box}, "generic " + box + " MINE"},
		{"provider = 'llama.cpp'", Choice{URL: box}, "llama.cpp " + box + " LLAMA_API_KEY"},
		{"url = '" + box + "'", Choice{Provider: Ollama}, "ollama " + box + " " + ownKeyEnv},
		{"key_env = 'MINE'", Choice{Provider: OpenAI}, "openai https://api.openai.com/v1 MINE"},
		{"key_env = 'MINE'", Choice{Provider: Anthropic}, "anthropic https://api.anthropic.com/v1 ANTHROPIC_API_KEY"},
		{"key_env = 'MINE'\nurl = 'https://other.test'", Choice{URL: box}, "generic " + box + " OPENAI_API_KEY"},
		{"provider = 'gemini'", Choice{URL: "https://openrouter.ai/api/v1"}, "openrouter https://openrouter.ai/api/v1 OPENROUTER_API_KEY"},
	} {
		assert.Equal(t, c.want, destination(chosen(t, "[model]\nname = 'm'\n"+c.file, c.flags).Model), c.file)
	}
}

func TestTheFixModelFallsBackFieldByField(t *testing.T) {
	const base = "[model]\nname = 'small'\nprovider = 'anthropic'\nkey_env = 'MINE'\ntemperature = 0.5\ninput_price = 1\ndaily_calls = 7\n[fix.model]\n"
	same := chosen(t, base, Choice{}).FixModel()
	assert.InDelta(t, 1, same.Cost(1e6, 0), 0)
	assert.Equal(t, []int{30_000, 4000}, []int{same.PromptTokens, same.AnswerTokens})

	larger := chosen(t, base+"name = 'large'", Choice{}).FixModel()
	assert.Equal(t, "anthropic https://api.anthropic.com/v1 MINE", destination(larger))
	assert.Equal(t, Temperature("0.5"), larger.Temperature)
	assert.Zero(t, larger.Cost(1e6, 1e6), "another model has another price")

	for setting, want := range map[string]string{
		"provider = 'openai'":         "openai https://api.openai.com/v1 OPENAI_API_KEY",
		"url = 'https://box.test/v1'": "generic https://box.test/v1 OPENAI_API_KEY",
	} {
		elsewhere := chosen(t, base+setting, Choice{}).FixModel()
		assert.Equal(t, want, destination(elsewhere))
		assert.Equal(t, []any{"small", 7, Temperature("auto")}, []any{elsewhere.Name, elsewhere.DailyCalls, elsewhere.Temperature})
	}

	cfg := chosen(t, base+"name = 'large'\nprovider = 'gemini'", Choice{})
	cfg.ChooseForFixes(Choice{Name: "flagged"})
	assert.Equal(t, []any{"flagged", Gemini, "small"}, []any{cfg.FixModel().Name, cfg.FixModel().Server(), cfg.Model.Name})
}

func TestUsualSizesFitTheContext(t *testing.T) {
	for file, want := range map[string][4]int{
		"provider = 'openai'":                         {8000, 2000, 30_000, 4000},
		"provider = 'ollama'":                         {3072, 1024, 3072, 1024},
		"provider = 'ollama'\ncontext_tokens = 8192":  {6192, 2000, 6144, 2048},
		"provider = 'ollama'\nanswer_tokens = 500":    {3596, 500, 3072, 1024},
		"provider = 'ollama'\nprompt_tokens = 9000":   {9000, 1024, 3072, 1024},
		"provider = 'ollama'\ncontext_tokens = 32768": {8000, 2000, 28_768, 4000},
		"daily_tokens = 100000":                       {8000, 2000, 10_000, 4000},
		"daily_tokens = 20000":                        {4000, 2000, 4000, 4000},
	} {
		cfg := chosen(t, "[model]\nname = 'm'\n"+file, Choice{})
		fix := cfg.FixModel()
		assert.Equal(t, want, [4]int{cfg.Model.PromptTokens, cfg.Model.AnswerTokens, fix.PromptTokens, fix.AnswerTokens}, file)
	}
}

func TestInputAndOutputArePricedApart(t *testing.T) {
	m := chosen(t, "model = {name = 'm', input_price = 0.5, output_price = 10}", Choice{}).Model
	assert.InDelta(t, 0.002+0.003, m.Cost(4000, 300), 1e-12)
}

func TestMistakesAboutAProvider(t *testing.T) {
	for text, want := range map[string]string{
		"model.provider = 'claude'":         `:1: model.provider: "claude" is not one of`,
		"fix.model.provider = 'llamacpp'":   `did you mean "llama.cpp"?`,
		"model.temperature = 3":             `:1: model.temperature: must be a number from 0 to 2`,
		"model.temperature = nan":           `must be a number from 0 to 2`,
		"model.temperature = true":          `must be a number`,
		"model.input_price = '$3'":          `:1: model.input_price: must be a number`,
		"model.output_price = inf":          `the price of a million tokens`,
		"model.context_tokens = 512":        `512 is too low`,
		"model.api_version = 'v1'":          `a dated version`,
		"temperature = 1":                   `under [model]`,
		"fix.model.daily_calls = 1":         `under [model]`,
		"model.provider = 'ollama'":         `no model is named`,
		"fix.model.url = 'http://box.test'": `set name under [fix.model]`,

		"model = {name = 'm', provider = 'azure'}":                        `has no usual URL`,
		"model = {name = 'm', api_version = '2024-10-21'}":                `is only for Azure`,
		"model = {provider = 'openai', url = 'https://openrouter.ai/v1'}": `would get the other's key`,
		"fix.sandbox.setup_env = ['ANTHROPIC_API_KEY']":                   `no install script may see`,
	} {
		cfg, _, err := load(t, text)
		if err == nil {
			err = cfg.Validate()
		}
		require.ErrorIs(t, err, ErrInvalid, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryModelsKeyIsMaskedAndKeptFromCommands(t *testing.T) {
	cfg := chosen(t, "fix.model.key_env = 'MINE'\n[[command]]\nname = 'a'\nargs = ['a']", Choice{})
	r, err := cfg.Redactor(env{"MINE": "open-sesame-please", "GEMINI_API_KEY": "more-sesame-seeds"}.get)
	require.NoError(t, err)
	assert.NotContains(t, r.Text("sent open-sesame-please and more-sesame-seeds").String(), "sesame")
	assert.Equal(t, []string{"TZ=UTC"}, cfg.Tables(".", []string{"MINE=a", "GEMINI_API_KEY=b", "TZ=UTC"}).Commands[0].Env)
}
