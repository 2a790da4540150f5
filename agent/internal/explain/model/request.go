package model

import (
	"cmp"
	"encoding/json"
	"net/url"
	"strings"

	openai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// endpoint says where requests go, and how the key goes with them. It is a bearer token for all but Azure's dated API.
func endpoint(cfg config.Model, key string) openai.ClientConfig {
	api := openai.DefaultConfig(key)
	api.BaseURL = cfg.BaseURL()
	address, err := url.Parse(api.BaseURL)
	if cfg.Server() != config.Azure || err != nil {
		return api
	}
	// Azure's portal shows a deployment's whole address, so that is what people paste.
	root, rest, _ := strings.Cut(address.Path+"/", "/openai/")
	version, deployment := cmp.Or(cfg.APIVersion, address.Query().Get("api-version")), cfg.Name
	if named, ok := strings.CutPrefix(rest, "deployments/"); ok {
		deployment, _, _ = strings.Cut(named, "/")
	}
	address.Path, address.RawQuery = strings.TrimRight(root, "/"), ""
	if version == "" || cfg.APIVersion == "" && strings.HasPrefix(rest, "v1/") {
		api.BaseURL = address.JoinPath("openai", "v1").String()
		return api
	}
	api = openai.DefaultAzureConfig(key, address.String())
	api.APIVersion = version
	api.AzureModelMapperFunc = func(string) string { return url.PathEscape(cmp.Or(deployment, cfg.Name)) } // the default drops dots
	return api
}

// Worded returns a prompt as the next request would word it.
func (c *Client) Worded(prompt prompts.Prompt) prompts.Prompt {
	prompt.User = escapeMarkers(prompt.User)
	if c.Dialect.statesSchema() {
		prompt.System = redact.Sprintf("%s\nWrite only JSON, of this schema: %s", prompt.System, c.redactor.Text(string(prompt.Schema)))
	}
	return prompt
}

// extras are the fields of a request that go-openai cannot send. It leaves out a temperature of 0, has no field for
// routing, and refuses max_tokens and some efforts by a model's name, whoever serves it.
type extras struct {
	MaxTokens   int      `json:"max_tokens,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Effort      string   `json:"reasoning_effort,omitempty"`
	Routing     routing  `json:"provider,omitzero"`
}

// routing keeps OpenRouter from choosing a host that ignores response_format.
type routing struct {
	RequireParameters bool `json:"require_parameters"`
}

func (c *Client) request(prompt prompts.Prompt, limit int) (request openai.ChatCompletionRequest, more extras) {
	d := c.Dialect
	request.Model, request.ResponseFormat = c.cfg.Name, responseFormat(d.Format, prompt.Schema)
	request.Messages = []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: prompt.System.String()},
		{Role: openai.ChatMessageRoleUser, Content: prompt.User.String()},
	}
	if d.NewerLimit {
		request.MaxCompletionTokens = limit
	} else {
		more.MaxTokens = limit
	}
	more.Effort = d.Effort
	if d.Temperature {
		number, _ := c.cfg.Temperature.Number() // "auto" is 0
		more.Temperature = &number
	}
	more.Routing.RequireParameters = c.cfg.Server() == config.OpenRouter && d.Format != plainText
	return request, more
}

func responseFormat(format Format, schema json.RawMessage) *openai.ChatCompletionResponseFormat {
	switch format {
	case wholeSchema:
	case bareSchema:
		schema = json.RawMessage(bare(gjson.ParseBytes(schema), false))
	case jsonObject:
		return &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	default:
		return nil
	}
	return &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: schema, Strict: true},
	}
}
