package mcp

import (
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/snagwatch/snagwatch/agent/internal/render"
	"github.com/snagwatch/snagwatch/agent/internal/view/checkpoint"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

var healthTool = sdk.Tool{
	Name: "session_health", Title: "Health of this session",
	Description: "How fit your session is to go on, as of the last scan: a score, its risks, how full its context is, and whether to hand over.",
}

var checkpointTool = sdk.Tool{
	Name: "session_checkpoint", Title: "Hand-over note of a session",
	Description: "A note from which a fresh session can go on: goal, completed work, changed files, decisions, known issues, open calls " +
		"and next steps. It is made from the transcript as it is now, and is not saved.",
}

type health struct {
	preamble
	Session          string         `json:"session"`
	Agent            string         `json:"agent"`
	State            string         `json:"state" jsonschema:"working, waiting (for a person), idle, stalled, died or ended"`
	LastActive       time.Time      `json:"last_active"`
	Score            int            `json:"score" jsonschema:"From 0 to 100."`
	Status           string         `json:"status" jsonschema:"healthy, warning or degraded"`
	ShouldCheckpoint bool           `json:"should_checkpoint"`
	ContextFill      float64        `json:"context_fill" jsonschema:"The share of the context in use, from 0 to 1. It is 0 if unknown."`
	Partial          bool           `json:"partial" jsonschema:"The transcript was read from the middle, so the counts are too low."`
	Work             finding.Work   `json:"work"`
	Tokens           finding.Tokens `json:"tokens"`
	SubAgents        finding.Below  `json:"sub_agents"`
	Untrusted        healthText     `json:"untrusted"`
}

type healthText struct {
	Title    redact.Text   `json:"title"`
	Folder   redact.Text   `json:"folder"`
	Branch   redact.Text   `json:"branch"`
	OpenCall redact.Text   `json:"open_call"`
	Risks    []redact.Text `json:"risks"`
	Unread   []redact.Text `json:"unread" jsonschema:"Why the last scan could not read all of the transcript."`
}

func (c call) health(in subject) (health, error) {
	s, start, err := c.session(in)
	if err != nil {
		return health{}, err
	}
	return health{
		preamble: start, Session: s.ID, Agent: s.Agent, State: string(s.State), LastActive: s.LastActive, Partial: s.Partial,
		Score: s.Health.Score, Status: string(s.Health.Status), ShouldCheckpoint: s.Health.ShouldCheckpoint, ContextFill: s.Health.ContextFill,
		Work: s.Health.Work, Tokens: s.Tokens, SubAgents: s.Below,
		Untrusted: healthText{
			Title: brief(s.Title), Folder: brief(s.Folder), Branch: brief(s.Branch), OpenCall: brief(s.Activity),
			Risks: briefs(s.Health.Risks), Unread: briefs(c.public.Unread(s)),
		},
	}, nil
}

func briefs(texts []redact.Text) []redact.Text {
	list := make([]redact.Text, len(texts))
	for i, text := range texts {
		list[i] = brief(text)
	}
	return list
}

type checkpointAnswer struct {
	preamble
	Session   string         `json:"session"`
	Cut       bool           `json:"cut" jsonschema:"The note was over 24 KiB, and its end is missing."`
	Untrusted checkpointText `json:"untrusted"`
}

type checkpointText struct {
	Note redact.Text `json:"note" jsonschema:"Markdown."`
}

func (c call) checkpoint(in subject) (checkpointAnswer, error) {
	s, start, err := c.session(in)
	if err != nil {
		return checkpointAnswer{}, err
	}
	note, err := c.public.Checkpoint(c.ctx, s)
	if err != nil {
		return checkpointAnswer{}, err
	}
	var markdown strings.Builder
	if err := render.Markdown(&markdown, checkpoint.Document(note.Get())); err != nil {
		return checkpointAnswer{}, err
	}
	whole := c.redactor.Text(markdown.String())
	kept := whole.Clip(maxBodyBytes)
	start.Freshness.Remark = "The note was read from the transcript just now. Only the choice of session rests on the last scan."
	return checkpointAnswer{preamble: start, Session: s.ID, Cut: kept != whole, Untrusted: checkpointText{kept}}, nil
}
