package prompts

import (
	"errors"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// minSaidBytes keeps a word or two, which many sentences share, from passing as a quote.
const minSaidBytes = 12

var instructForm = mustForm("instruct")

// Instruction is what a model is told in order to word one line of a project's agent instructions.
type Instruction struct {
	Fault  redact.Text
	Lesson *finding.Lesson
	// Choices are the only commands or paths that the line may advise.
	Choices []redact.Text
	// Present holds the files of instructions as they are, and TurnedDown the lines that a person did not want.
	Present, TurnedDown []redact.Text
	// Wanted is what an approver has asked to have changed.
	Wanted redact.Text
}

// InstructionQuestion is the prompt that asks for the line.
type InstructionQuestion struct {
	Prompt
	Instruction
	redactor *redact.Redactor
}

// InstructionAnswer is a line that passed the checks. Line is zero if the model declined.
type InstructionAnswer struct{ Line, Advised, Why redact.Text }

// Instruct words the prompt. It fails unless the present instructions fit whole, since the line must agree with them all.
func Instruct(r *redact.Redactor, about Instruction, budget int) (*InstructionQuestion, error) {
	var attempts []redact.Text
	for _, a := range about.Lesson.Attempts {
		if a.Said.IsZero() {
			attempts = append(attempts, redact.Join([]redact.Text{redact.Sprintf("failed: %s", a.Failed), a.Worked}, "; then worked: "))
		} else {
			attempts = append(attempts, redact.Sprintf("refused: %s; the person said: %s", a.Failed, a.Said))
		}
	}
	parts := []redact.Text{redact.Sprintf("Fault: %s", about.Fault)}
	add := func(heading redact.Text, lines ...redact.Text) {
		if text := redact.Join(lines, "\n"); !text.IsZero() {
			parts = append(parts, redact.Sprintf("%s:\n%s", heading, text))
		}
	}
	add(redact.Const("Sessions"), attempts...)
	add(redact.Const("Choices"), about.Choices...)
	add(redact.Const("Lines that were turned down"), about.TurnedDown...)
	add(redact.Const("What the reviewer wants changed"), about.Wanted)
	add(redact.Const("Present instructions"), about.Present...)
	prompt, err := instructForm.fill(r, frame{}, redact.Join(parts, "\n\n"), nil, nil)
	if err == nil && prompt.Tokens() > budget {
		err = overBudget(budget, prompt)
	}
	return &InstructionQuestion{Prompt: prompt, Instruction: about, redactor: r}, err
}

// Check returns the model's line, or the reason to drop it. An error repeats nothing that the model wrote.
func (q *InstructionQuestion) Check(content string) (InstructionAnswer, error) {
	var got struct {
		Line   string   `json:"line"`
		Quotes []string `json:"quotes"`
		Why    string   `json:"why"`
	}
	if err := decode(content, &got); err != nil {
		return InstructionAnswer{}, err
	}
	answer := InstructionAnswer{Line: q.redactor.Text(got.Line), Why: kept(q.redactor, got.Why, maxWhyBytes)}
	if got.Line == "" {
		return answer, nil
	}
	if err := finding.CheckAdvice(answer.Line.String()); err != nil {
		return InstructionAnswer{}, err
	}
	for _, quoted := range finding.Quoted(answer.Line.String()) {
		choice := q.redactor.Text(quoted)
		switch {
		case q.isMistake(quoted), choice == answer.Advised:
		case !slices.Contains(q.Choices, choice):
			return InstructionAnswer{}, errors.New("it names a command or path that was not among the choices")
		case !answer.Advised.IsZero():
			return InstructionAnswer{}, errors.New("it advises more than one command or path")
		default:
			answer.Advised = choice
		}
	}
	if q.Lesson.Obstacle != finding.Refusal {
		return answer, nil
	}
	quotes, err := q.checkQuotes(got.Quotes)
	answer.Why = redact.Sprintf("%s People said: %s", answer.Why, quotes)
	return answer, err
}

// isMistake reports whether text is what the sessions got wrong, or the start of a command that has it.
func (q *InstructionQuestion) isMistake(text string) bool {
	subject := q.Lesson.Subject.Fields()
	return text == q.Lesson.Subject.String() || slices.ContainsFunc(q.Lesson.Attempts, func(a finding.Attempt) bool {
		return strings.HasPrefix(a.Failed.String()+" ", text+" ") && strings.Contains(text, subject[len(subject)-1].String())
	})
}

// checkQuotes requires that each was said, and that they come from several sessions.
func (q *InstructionQuestion) checkQuotes(quotes []string) (redact.Text, error) {
	sessions := map[int]bool{}
	var shown []redact.Text
	for _, quote := range quotes {
		found := false
		for i, a := range q.Lesson.Attempts {
			if len(quote) >= minSaidBytes && strings.Contains(a.Said.String(), quote) {
				sessions[i], found = true, true
			}
		}
		if !found {
			return redact.Text{}, errors.New("it has a quote that is too short, or that nobody said")
		}
		shown = append(shown, redact.Sprintf(`"%s"`, kept(q.redactor, quote, maxQuoteBytes)))
	}
	if len(sessions) < finding.AgreeingSessions {
		return redact.Text{}, errors.New("it does not quote what was said in several sessions")
	}
	return redact.Join(shown[:min(len(shown), maxQuotes)], ", "), nil
}
