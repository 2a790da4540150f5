package model

import (
	"context"
	"errors"

	openai "github.com/sashabaranov/go-openai"

	"github.com/snagwatch/snagwatch/agent/internal/explain/model/agentcli"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// The programs share no codes for these either.
var (
	notLoggedIn   = lazy.MustCompile(`(?i)not logged in|/login|\b40[13]\b|unauthori[sz]ed|authenticat|sign in again|refresh token`)
	limitReached  = lazy.MustCompile(`(?i)\b(402|429)\b|(usage|rate|session|weekly|your).limit|limiting requests|quota|credit`)
	unknownSwitch = lazy.MustCompile(`(?i)unknown (option|(configuration )?field|feature)|unexpected argument`)
	passingFault  = lazy.MustCompile(`(?i)\b5\d\d\b|overloaded|connection error|unable to connect`)
)

// runProgram is [Client.send] for a coding agent's program. Its reply meets the same checks as a server's.
func (c *Client) runProgram(ctx context.Context, prompt prompts.Prompt, most Usage) (string, Usage, error) {
	timed, cancel := context.WithTimeout(ctx, c.cfg.Timeout.Duration)
	defer cancel()
	c.Last = Turn{Sent: c.Worded(prompt)}
	reply, err := agentcli.Ask(timed, agentcli.Request{
		Provider: c.cfg.Provider, Model: c.cfg.Name, Key: c.key, Effort: c.Dialect.Effort,
		System: c.Last.Sent.System.String(), User: c.Last.Sent.User.String(), Limit: c.limit(c.Dialect, prompt),
	})
	name := c.redactor.Text(c.cfg.Provider.Program())
	switch {
	case ctx.Err() != nil:
		return "", most, ctx.Err()
	case errors.Is(err, agentcli.ErrNotStarted):
		return "", Usage{}, &Error{General: true, Reason: redact.Sprintf("%s; check that %s runs in a terminal", c.quoted(err.Error()), name)}
	case errors.Is(err, context.DeadlineExceeded):
		return "", most, &Error{General: true, Reason: redact.Sprintf("%s did not answer within %s; raise model.timeout", name, c.cfg.Timeout.Duration)}
	case err != nil:
		return "", most, &Error{General: true, Reason: c.quoted(err.Error())}
	case reply.Failure != "":
		failure, refused := c.diagnoseProgram(name, reply.Failure)
		if refused {
			return "", Usage{Calls: 1}, failure
		}
		return "", most, failure
	}
	choice := openai.ChatCompletionChoice{Message: openai.ChatCompletionMessage{Content: reply.Text}}
	switch {
	case reply.CalledTool:
		choice.FinishReason = openai.FinishReasonToolCalls
	case reply.CutOff:
		choice.FinishReason = openai.FinishReasonLength
	}
	answer, err := c.answer(openai.ChatCompletionResponse{Choices: []openai.ChatCompletionChoice{choice}}, prompt)
	return answer, usageOf(openai.Usage{PromptTokens: reply.PromptTokens, CompletionTokens: reply.AnswerTokens}, answer, most), err
}

// diagnoseProgram puts a program's failure in the user's terms. refused is true if the model cannot have run.
func (c *Client) diagnoseProgram(name redact.Text, words string) (failure *Error, refused bool) {
	failure, refused = &Error{General: true}, true
	var advice redact.Text
	switch searched := words[:min(len(words), maxSearchedBytes)]; {
	case unknownSwitch.MatchString(searched):
		advice = redact.Const("this version lacks a switch that keeps its tools off, so install the one that docs/reference/providers.md names")
	case limitReached.MatchString(searched):
		advice = redact.Const("wait for the plan's limit to reset")
	case notLoggedIn.MatchString(searched):
		advice = redact.Sprintf("log in to %s as the user that runs snagwatch, or set %s", name, c.redactor.Text(c.cfg.KeyVariable()))
	case promptTooLong.MatchString(searched):
		failure.TooLong = true
		failure.General, advice = false, redact.Const("lower model.prompt_tokens")
	case passingFault.MatchString(searched):
		failure.transient, advice = true, redact.Const("if this lasts, check the network and the service's status page")
	default:
		refused, advice = false, redact.Sprintf("check model.name and model.reasoning_effort, and that %s answers in a terminal", name)
	}
	failure.Reason = redact.Sprintf("%s gave an error (%s); %s", name, c.quoted(words), advice)
	return failure, refused
}
