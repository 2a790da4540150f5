package model

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

// Format is how an answer's shape is asked for. Each asks less of the server than the one before.
type Format int

const (
	wholeSchema Format = iota
	// bareSchema lacks the keywords that bound a value.
	bareSchema
	jsonObject
	plainText
)

// Dialect is how one server is asked. It starts as the provider's, and yields to what the server refuses, as far as the
// config leaves it free. It may be stored.
type Dialect struct {
	Format Format `json:"format"`
	// Ignored is true once an answer has shown that the server takes a schema but does not enforce it.
	Ignored bool `json:"ignored"`
	// NewerLimit is max_completion_tokens in place of max_tokens.
	NewerLimit  bool `json:"newer_limit"`
	Temperature bool `json:"temperature"`
}

var (
	// openAIReasoner matches the models that refuse max_tokens and a temperature, also behind a gateway's prefix.
	openAIReasoner = lazy.MustCompile(`(?i)(^|/)(o\d|gpt-[5-9])`)
	// otherReasoner matches models that take a temperature, but may loop at a low one.
	otherReasoner = lazy.MustCompile(`(?i)gemini-[3-9]|gpt-oss|deepseek-r|qwq|reason|think`)

	unsupported  = lazy.MustCompile(`(?i)support|unknown|unrecognized|not (permitted|allowed)|deprecated|extra.forbidden`)
	namesFormat  = lazy.MustCompile(`(?i)response.?format|schema|json.(object|mode)|structured.output|grammar`)
	faultsSchema = lazy.MustCompile(`(?i)(min|max).?(length|items)|keyword|invalid (json )?schema|grammar|too many states`)
	// noRoute is OpenRouter's answer when none of a model's hosts takes every field of the request.
	noRoute = lazy.MustCompile(`(?i)no endpoints found that|routing requirements`)
)

func firstDialect(cfg config.Model) Dialect {
	server, reasons := cfg.Server(), openAIReasoner.MatchString(cfg.Name)
	var d Dialect
	switch {
	case cfg.ResponseFormat == "json_object":
		d.Format = jsonObject
	case cfg.ResponseFormat == "none", server == config.Anthropic && isAuto(cfg.ResponseFormat):
		d.Format = plainText
	case server == config.Azure:
		d.Format = bareSchema
	}
	// Ollama ignores the newer field, and OpenRouter routes by the older one.
	newer := server == config.OpenAI || server == config.Azure || server == config.Generic && reasons
	d.NewerLimit = cfg.LimitField == "max_completion_tokens" || isAuto(cfg.LimitField) && newer
	_, number := cfg.Temperature.Number()
	d.Temperature = number || isAuto(string(cfg.Temperature)) && !reasons && !otherReasoner.MatchString(cfg.Name)
	return d
}

func isAuto(setting string) bool { return setting == "" || setting == "auto" }

// after returns the dialect that avoids what a server refused, which is d if there is none.
func (d Dialect) after(r *rejection, cfg config.Model) Dialect {
	words := r.words()
	unroutable := noRoute.MatchString(words)
	// Local servers give a 500 for a schema that they cannot compile.
	invalid := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity || r.status == http.StatusInternalServerError
	refuses := func(field string) bool { return strings.Contains(words, field) && unsupported.MatchString(words) }
	switch {
	case !invalid && !unroutable:
	case refuses(d.limitField()) && isAuto(cfg.LimitField):
		d.NewerLimit = !d.NewerLimit
	case refuses("temperature") && d.Temperature && isAuto(string(cfg.Temperature)):
		d.Temperature = false
	case d.Format == wholeSchema && faultsSchema.MatchString(words):
		d.Format = bareSchema
	case d.Format < plainText && isAuto(cfg.ResponseFormat) && (unroutable || namesFormat.MatchString(words)):
		d.Format = max(d.Format+1, jsonObject)
	}
	return d
}

func (d Dialect) limitField() string {
	if d.NewerLimit {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// statesSchema reports whether the model would not otherwise learn the whole schema.
func (d Dialect) statesSchema() bool { return d.Ignored || d.Format != wholeSchema }

// bounding matches the keywords that some servers refuse.
var bounding = lazy.MustCompile(`^((min|max)(Length|Items|imum)|pattern|format|multipleOf|uniqueItems)$`)

// bare returns a schema without its bounding keywords. It keeps the order of properties, in which a model writes them.
// With names true, the object's keys are those of properties, and no keywords.
func bare(schema gjson.Result, names bool) string {
	if !schema.IsObject() {
		return schema.Raw
	}
	var members []string
	for key, value := range schema.ForEach {
		if names || !bounding.MatchString(key.Str) {
			members = append(members, key.Raw+":"+bare(value, !names && key.Str == "properties"))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}
