package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/snagwatch/snagwatch/agent/internal/config"
	"github.com/snagwatch/snagwatch/agent/internal/explain/model"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// greeting holds nothing from this machine. It has a schema, so that a server which takes none is found out.
var greeting = prompts.Prompt{
	System: redact.Const("This is a connection test. Answer with one JSON object."),
	User:   redact.Const("Set its one field, ready, to true."),
	Schema: json.RawMessage(`{"type":"object","properties":{"ready":{"type":"boolean"}},"required":["ready"],"additionalProperties":false}`),
}

// unmetered leaves the daily caps out, since their count is in the state.
type unmetered struct{}

func (unmetered) Reserve(context.Context, model.Usage) error       { return nil }
func (unmetered) Settle(context.Context, model.Usage, model.Usage) {}

func (e *exam) models(ctx context.Context) {
	if e.cfg.Model.Name == "" {
		e.note(Model, "", Skipped, "off; set name under [model] to have findings explained", "")
	} else {
		e.ask(ctx, Model, e.cfg.Model, "[model]")
	}
	switch m := e.cfg.FixModel(); {
	case !e.cfg.FixesOn():
	case m.Name == "":
		e.note(FixModel, "", Warning, "the fix lane is on, but no model can write fixes", "Set name under [model] or [fix.model].")
	case e.cfg.Fix.Model == config.Choice{}:
		e.note(FixModel, m.Name, Skipped, "the same as the model", "")
	default:
		e.ask(ctx, FixModel, m, "[fix.model]")
	}
}

func (e *exam) ask(ctx context.Context, area Area, m config.Model, section string) {
	key := e.Getenv(m.KeyVariable())
	client := model.New(m, key, e.redactor)
	defer client.Close()
	start := time.Now()
	answer, err := client.Ask(ctx, greeting, unmetered{})
	var parsed struct{ Ready *bool }
	switch {
	case err != nil && m.Provider.Program() != "":
		e.note(area, m.Name, Failed, err.Error(), "Its settings are under "+section+".")
	case err != nil:
		mend := "Its settings are under " + section + ", and its key is read from " + m.KeyVariable()
		if key == "" {
			mend += ", which is not set"
		}
		e.note(area, m.Name, Failed, err.Error(), mend+".")
	case json.Unmarshal([]byte(answer), &parsed) != nil || parsed.Ready == nil:
		e.note(area, m.Name, Warning, "it answered, but not with the JSON that was asked for, so its explanations may be dropped",
			"Try another model, or another response_format under "+section+".")
	default:
		e.note(area, m.Name, OK, fmt.Sprintf("answered in %.1fs", time.Since(start).Seconds()), "")
	}
}
