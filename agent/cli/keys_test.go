package cli

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/snagwatch/snagwatch/agent/internal/config"
)

// effect is something that can be seen from outside, and only when a key has this value.
type effect struct {
	value string
	seen  func(w *world) bool
}

var effects = map[string]effect{
	"schedule":        {`"@every 20m"`, func(w *world) bool { return w.datedReportsAfterWatching() == 2 }},
	"reports.keep":    {`1`, func(w *world) bool { return w.datedReportsAfterWatching() == 1 }},
	"cycle_timeout":   {`"1ns"`, func(w *world) bool { return !strings.Contains(w.scan(), "disk full") }},
	"sources.paths":   {`["other.log"]`, reports("queue lost")},
	"sources.agents":  {`true`, reports(".copilot")},
	"sources.exclude": {`["app.log"]`, func(w *world) bool { return !strings.Contains(w.scan(), "disk full") }},
	"sources.private": {`["app.log"]`, func(w *world) bool { return strings.Contains(w.scan(), "disk full") && len(w.requests) == 0 }},
	"redact.patterns": {`['CUST-\d+']`, func(w *world) bool { return !strings.Contains(w.scan(), "CUST-123") }},
	"redact.keep":     {`['ada@\S+']`, reports("ada@corp.example.org")},

	"digest.schedule": {`"nightly"`, func(w *world) bool { w.scanOn(1); return strings.Contains(w.scanOn(3), "digest saved") }},

	"findings.quiet_period": {`"1d"`, func(w *world) bool { w.scanOn(1); return !strings.Contains(w.scanOn(3), "disk full") }},
	"findings.retention": {`"10d"`, func(w *world) bool {
		w.scanOn(1)
		w.scanOn(9)
		w.append("app.log", "2026-12-21T10:01:00Z ERROR mail bounced")
		return strings.Contains(w.scanOn(20), `"status": "new"`)
	}},

	"model.name":          {`"other"`, sends(`"model":"other"`)},
	"model.url":           {`"SERVER/other"`, sends("/other/chat/completions")},
	"model.key_env":       {`"OTHER_KEY"`, sends("Bearer the-other-one")},
	"model.answer_tokens": {`777`, sends(`"max_tokens":777`)},
	"model.limit_field":   {`"max_completion_tokens"`, sends(`"max_completion_tokens"`)},
	"model.prompt_tokens": {`1000`, func(w *world) bool {
		w.append("app.log", "2026-12-21T12:00:00Z ERROR bad rows "+strings.Repeat("1,", 300))
		return sends("(no room)")(w)
	}},
	"model.provider": {`"openrouter"`, sends("require_parameters")},
	"model.api_version": {`"2024-10-21"`, func(w *world) bool {
		w.append("c.toml", `model.provider = "azure"`)
		return sends("/openai/deployments/m/")(w)
	}},
	"model.response_format":  {`"json_object"`, sends(`"type":"json_object"`)},
	"model.reasoning_effort": {`"high"`, sends(`"reasoning_effort":"high"`)},
	"model.temperature":      {`0.25`, sends(`"temperature":0.25`)},
	"model.context_tokens":   {`4000`, sends(`"max_tokens":1000`)},
	"model.input_price":      {`2`, func(w *world) bool { return !reports(`"cost": 0,`)(w) }},
	"model.output_price":     {`2.5`, func(w *world) bool { return !reports(`"cost": 0,`)(w) }},
	"model.language":         {`"German"`, sends("in German")},
	"model.daily_reviews": {`0`, func(w *world) bool {
		w.scan()
		w.append("app.log", "2026-12-21T11:00:01Z WARN certificate expires soon")
		return !sends("certificate expires")(w)
	}},
	"model.more_rounds": {`0`, func(w *world) bool {
		return sends("Nothing more can be looked up")(w)
	}},
	"model.daily_calls":  {`1`, func(w *world) bool { w.scan(); return len(w.requests) == 1 }},
	"model.daily_tokens": {`10`, func(w *world) bool { w.scan(); return len(w.requests) == 0 }},
	"model.timeout":      {`"1ns"`, reports("did not answer within")},
	"model.retries":      {`0`, func(w *world) bool { w.busy.Store(true); w.scan(); return len(w.requests) == 1 }},
}

// fixModelEffects are those of the keys that [fix.model] shares with [model].
var fixModelEffects = map[string]laneEffect{
	"fix.model.name":             {`"large"`, "overheard", `"model":"large"`, ""},
	"fix.model.provider":         {`"openrouter"`, "overheard", "require_parameters", ""},
	"fix.model.url":              {`"MODELS/other"`, "overheard", "/other/chat/completions", ""},
	"fix.model.key_env":          {`"MARK"`, "overheard", "Bearer inherited", ""},
	"fix.model.api_version":      {`"2024-10-21"`, "overheard", "api-version=2024-10-21", `fix.model.provider = "azure"`},
	"fix.model.timeout":          {`"1ns"`, "overheard", `did\s+not\s+answer`, ""},
	"fix.model.limit_field":      {`"max_completion_tokens"`, "overheard", `"max_completion_tokens"`, ""},
	"fix.model.response_format":  {`"json_object"`, "overheard", `"json_object"`, ""},
	"fix.model.reasoning_effort": {`"high"`, "overheard", `"reasoning_effort":"high"`, ""},
	"fix.model.temperature":      {`0.25`, "overheard", `"temperature":0.25`, ""},
	"fix.model.context_tokens":   {`8000`, "overheard", `"max_tokens":2000`, ""},
	"fix.model.input_price":      {`3`, "overheard", `"cost": 0.003,`, ""},
	"fix.model.output_price":     {`5`, "overheard", `"cost": 0.0005,`, ""},
}

func reports(text string) func(*world) bool {
	return func(w *world) bool { return strings.Contains(w.scan(), text) }
}

func sends(text string) func(*world) bool {
	return func(w *world) bool {
		w.scan()
		return strings.Contains(strings.Join(w.requests, "\n"), text)
	}
}

func keysOf(prefix string, section reflect.Type) (keys []string) {
	for field := range section.Fields() {
		key := prefix + field.Tag.Get("toml")
		if field.Type.Kind() == reflect.Struct && field.Type != reflect.TypeFor[config.Duration]() {
			keys = append(keys, keysOf(key+".", field.Type)...)
		} else if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
			keys = append(keys, keysOf(key+".", field.Type.Elem())...)
		} else if key != prefix+"-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestEveryConfigKeyChangesBehaviour(t *testing.T) {
	keys := keysOf("", reflect.TypeFor[config.Config]())
	covered := slices.Concat(slices.Collect(maps.Keys(effects)), slices.Collect(maps.Keys(tableEffects)), slices.Collect(maps.Keys(laneEffects)))
	covered = slices.AppendSeq(slices.AppendSeq(covered, maps.Keys(notifyEffects)), maps.Keys(fleetEffects))
	covered = slices.AppendSeq(covered, maps.Keys(fixModelEffects))
	covered = slices.AppendSeq(covered, maps.Keys(repositoryEffects()))
	require.ElementsMatch(t, keys, covered, "every key needs an effect")
	for key := range effects {
		t.Run(key, func(t *testing.T) {
			assert.False(t, effects[key].seen(newWorld(t, nil)), "without the key")
			assert.True(t, effects[key].seen(newWorld(t, map[string]string{key: effects[key].value})), "with the key")
		})
	}
}
