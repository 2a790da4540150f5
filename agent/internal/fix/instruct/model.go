package instruct

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/snagwatch/snagwatch/agent/internal/fix/change"
	"github.com/snagwatch/snagwatch/agent/internal/fix/propose"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
	"github.com/snagwatch/snagwatch/prompts"
)

// maxChoices bounds the commands or paths that the model may advise.
const maxChoices = 60

// Preview returns the prompt that [Propose] would send. If rules write the line, it declines and gives that.
func Preview(request propose.Request) (prompts.Prompt, error) {
	j, err := newJob(request)
	if err != nil {
		return prompts.Prompt{}, err
	}
	if d, ok := j.plain(); ok {
		return prompts.Prompt{}, decline(redact.Sprintf("no model is needed for its line: %s", d.line))
	}
	question, err := j.question()
	if err != nil {
		return prompts.Prompt{}, err
	}
	return question.Prompt, nil
}

func (j *job) ask(ctx context.Context) (draft, error) {
	question, err := j.question()
	if err != nil {
		return draft{}, err
	}
	content, err := j.Ask(ctx, question.Prompt)
	if err != nil {
		return draft{}, err
	}
	answer, err := question.Check(content)
	switch {
	case err != nil:
		return draft{}, decline(redact.Sprintf("the model's answer was thrown away because %s", j.Redactor.Text(err.Error())))
	case answer.Line.IsZero():
		return draft{}, decline(redact.Sprintf("the model declined: %s", answer.Why))
	}
	return draft{line: answer.Line, right: answer.Advised, why: answer.Why, byModel: true}, nil
}

func (j *job) question() (*prompts.InstructionQuestion, error) {
	about := prompts.Instruction{Fault: j.Finding.Title, Lesson: j.lesson, Choices: j.choices(), Wanted: j.Revises.Revision.Words}
	for _, file := range j.files {
		if text, err := change.Read(j.Base, file); err == nil {
			about.Present = append(about.Present, redact.Sprintf("%s:\n%s", j.Redactor.Text(file), j.Redactor.Text(text)))
		}
	}
	for _, p := range j.Rejected {
		if p.Change.IsInstruction() {
			about.TurnedDown = append(about.TurnedDown, redact.Join([]redact.Text{j.Redactor.Text(p.Change.Fix[0].Replace), p.Reason}, " Reason: "))
		}
	}
	return prompts.Instruct(j.Redactor, about, j.Config.PromptTokens)
}

// choices returns what may be advised: the sessions' workarounds, and the repository's commands or the missing file's
// neighbours.
func (j *job) choices() (choices []redact.Text) {
	var texts []string
	for _, way := range j.trusted() {
		texts = append(texts, way.Right.String())
	}
	if j.lesson.Obstacle == finding.MissingFile {
		dir := path.Dir(j.lesson.Subject.String())
		entries, _ := fs.ReadDir(j.Base, dir) // the folder may be missing too
		for _, entry := range entries {
			texts = append(texts, path.Join(dir, entry.Name()))
		}
	} else {
		texts = append(texts, defined(j.Base)...)
	}
	for _, text := range texts {
		choice := j.Redactor.Text(text)
		if finding.Advisable(choice.String()) && !slices.Contains(choices, choice) && len(choices) < maxChoices {
			choices = append(choices, choice)
		}
	}
	return choices
}
