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
	// Effort is the reasoning_effort, or empty if none is sent.
	Effort string `json:"effort"`
	// Room is one of [thinkingRooms], and RoomRefused is true once the server has refused a larger one.
	Room        int  `json:"room"`
	RoomRefused bool `json:"room_refused"`
}

var (
	unsupported  = lazy.MustCompile(`(?i)support|unknown|unrecognized|not (permitted|allowed)|deprecated|extra.forbidden`)
	namesFormat  = lazy.MustCompile(`(?i)response.?format|schema|json.(object|mode)|structured.output|grammar`)
	faultsSchema = lazy.MustCompile(`(?i)(min|max).?(length|items)|keyword|invalid (json )?schema|grammar|too many states`)
	namesEffort  = lazy.MustCompile(`(?i)reasoning|effort|think`)
	// namesLimit and overLimit together match a limit that is over the model's, the context or a minute's allowance.
	overLimit  = lazy.MustCompile(`(?i)too (large|high)|exceed|maximum|at most|less than|range|[<>]=? \d`)
	namesLimit = lazy.MustCompile(`(?i)max_(completion_|new_)?tokens|maxOutputTokens|(in the|for the) completion|output tokens|request too large`)
	// noRoute is OpenRouter's answer when none of a model's hosts takes every field of the request.
	noRoute = lazy.MustCompile(`(?i)no endpoints found that|routing requirements`)
)

func firstDialect(cfg config.Model) Dialect {
	if cfg.Provider.Program() != "" {
		// A program chooses its own effort, and lets any of its models think.
		return Dialect{Format: plainText, Effort: firstEffort(cfg, family{})}.withMoreRoom()
	}
	server, kin := cfg.Server(), familyOf(cfg.Name)
	d := Dialect{Effort: firstEffort(cfg, kin)}
	if d.Effort != "none" && (kin.thinks || d.Effort != "") {
		d = d.withMoreRoom()
	}
	switch {
	case cfg.ResponseFormat == "json_object":
		d.Format = jsonObject
	case cfg.ResponseFormat == "none", server == config.Anthropic && isAuto(cfg.ResponseFormat):
		d.Format = plainText
	case server == config.Azure:
		d.Format = bareSchema
	}
	// Ollama ignores the newer field, and OpenRouter routes by the older one.
	newer := server == config.OpenAI || server == config.Azure || server == config.Generic && openAIReasoner.MatchString(cfg.Name)
	d.NewerLimit = cfg.LimitField == "max_completion_tokens" || isAuto(cfg.LimitField) && newer
	_, number := cfg.Temperature.Number()
	d.Temperature = number || isAuto(string(cfg.Temperature)) && kin.temperature
	return d
}

func isAuto(setting string) bool { return setting == "" || setting == "auto" }

// after returns the dialect that avoids what a server refused, which is d if there is none.
func (d Dialect) after(r *rejection, cfg config.Model) Dialect {
	words := r.words()
	unroutable := noRoute.MatchString(words)
	// Local servers give a 500 for a schema that they cannot compile.
	invalid := r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity || r.status == http.StatusInternalServerError
	tooLarge := r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusTooManyRequests && overRate.MatchString(words)
	switch {
	case !invalid && !unroutable && !tooLarge:
	case d.Room > 0 && namesLimit.MatchString(words) && overLimit.MatchString(words):
		return d.withLessRoom()
	case tooLarge:
	case strings.Contains(words, d.limitField()) && unsupported.MatchString(words) && !overLimit.MatchString(words) && isAuto(cfg.LimitField):
		d.NewerLimit = !d.NewerLimit
	// With no route, what matters least goes first.
	case d.Temperature && isAuto(string(cfg.Temperature)) && (unroutable || strings.Contains(strings.ToLower(words), "temperature")):
		d.Temperature = false
	case d.Effort != "" && isAuto(cfg.ReasoningEffort) && (unroutable || namesEffort.MatchString(words)):
		d.Effort = ""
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
