package detect

// Plugins and some hooks prompt an agent in the person's name, and nothing in the record tells them apart. Their pace
// does: the same prompt again, sooner after the answer than a person could have read that.
//
// Look-alikes: a person who says "continue" after reading, says "yes" to one question after another, or retries after an
// error; a script that asks different questions; and copied history, whose records all have one time.

import (
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// A repeated prompt is a machine's if it follows the answer within machinePace. It has until patientPace if that
	// answer used no tool, and either was a repeat too or the prompt is longer than what people send again.
	machinePace, patientPace = 5 * time.Second, time.Minute
	// Prompts up to shortPrompt bytes can be typed at a machine's pace. Those from longPrompt on are boilerplate.
	shortPrompt, longPrompt = 16, 100
	// questionBytes is how much of an answer's end is searched for a question.
	questionBytes = 200
	// shortestTurn is less than any model takes. Prompts that are closer together were copied.
	shortestTurn = 50 * time.Millisecond
)

type paceMemory struct {
	// Prompt and Former stand for the words of the last two prompts. At is the last one's time, and Answered that of its
	// answer's end.
	Prompt   uint64    `json:"prompt,omitempty"`
	Former   uint64    `json:"former,omitempty"`
	At       time.Time `json:"at,omitzero"`
	Answered time.Time `json:"answered,omitzero"`
	// Answer stands for the last text that answered it, and Earlier for that of the prompt before.
	Answer  uint64 `json:"answer,omitempty"`
	Earlier uint64 `json:"earlier,omitempty"`
	// Worked says that the answer used a tool, and Asks that it ended with a question.
	Worked bool `json:"worked,omitempty"`
	Asks   bool `json:"asks,omitempty"`
}

// attribute marks a prompt as automatic if it comes at a machine's pace. It must see each event before the thread does.
func (p *paceMemory) attribute(event *transcript.Event, thread *Thread) {
	switch event.Type {
	case transcript.Reply:
		if event.Text != "" {
			p.Answer = xxhash.Sum64String(event.Text)
			p.Asks = strings.Contains(event.Text[max(len(event.Text)-questionBytes, 0):], "?")
		}
	case transcript.TurnEnd:
		p.Answered = event.Time
	case transcript.CallStart:
		p.Worked = p.Worked || event.Tool.Class != transcript.Bookkeeping
	case transcript.Failure, transcript.Abort:
		*p = paceMemory{}
	case transcript.Prompt:
		if event.Origin == transcript.Steering {
			return
		}
		words := promptWords(event)
		repeated := (words == p.Prompt || words == p.Former) && event.Time.Sub(p.At) >= shortestTurn
		if repeated && !thread.Open && event.Time.Sub(p.Answered) < p.limit(event.Text) {
			event.Origin = transcript.Automatic
		}
		*p = paceMemory{Prompt: words, Former: p.Prompt, At: event.Time, Earlier: p.Answer}
	}
}

// promptWords is equal for prompts that say the same. A plugin may count its rounds, so numbers are left out, except
// where they are the point: in a question, or in the news of a task.
func promptWords(prompt *transcript.Event) uint64 {
	if prompt.Origin == transcript.Notice || strings.HasSuffix(prompt.Text, "?") {
		return xxhash.Sum64String(prompt.ID + prompt.Text)
	}
	return transcript.Gist(prompt.Text)
}

// limit returns the pause after the last answer below which a repeat of a prompt is taken for a machine's.
func (p *paceMemory) limit(prompt string) time.Duration {
	sameAnswer := p.Answer != 0 && p.Answer == p.Earlier
	switch {
	case !p.Worked && (sameAnswer || len(prompt) >= longPrompt):
		return patientPace
	case p.Asks && !sameAnswer && len(prompt) <= shortPrompt:
		return time.Second
	}
	return machinePace
}
