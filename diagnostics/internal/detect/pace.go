package detect

// Plugins and some hooks prompt an agent in the person's name, and nothing in the record tells them apart. Their pace
// does: the same prompt again, sooner after the answer than a person could have read that.
//
// Look-alikes: a person who says "continue" after reading, or retries after an error; a script that asks different
// questions; and copied history, whose records all have one time.

import (
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// A repeated prompt is a machine's if it follows the answer within machinePace, or within patientPace if the answer
	// was a repeat too and used no tool.
	machinePace, patientPace = 5 * time.Second, 20 * time.Second
	// shortestTurn is less than any model takes. Prompts that are closer together were copied.
	shortestTurn = 50 * time.Millisecond
)

type paceMemory struct {
	// Prompt stands for the last prompt's words, and At is its time.
	Prompt uint64    `json:"prompt,omitempty"`
	At     time.Time `json:"at,omitzero"`
	// Answer stands for the last text that answered it, and Earlier for that of the prompt before.
	Answer  uint64 `json:"answer,omitempty"`
	Earlier uint64 `json:"earlier,omitempty"`
}

// attribute marks a prompt as automatic if it comes at a machine's pace. It must see each event before the thread does.
func (p *paceMemory) attribute(event *transcript.Event, thread *Thread) {
	switch event.Type {
	case transcript.Reply:
		if event.Text != "" {
			p.Answer = xxhash.Sum64String(event.Text)
		}
	case transcript.CallStart:
		p.Earlier = 0
	case transcript.Failure, transcript.Abort:
		*p = paceMemory{}
	case transcript.Prompt:
		if event.Origin == transcript.Steering {
			return
		}
		words := transcript.Gist(event.Text)
		if event.Origin == transcript.Notice { // news of different tasks may differ only in a number
			words = xxhash.Sum64String(event.ID + event.Text)
		}
		pace := machinePace
		if p.Answer != 0 && p.Answer == p.Earlier {
			pace = patientPace
		}
		repeated := words == p.Prompt && event.Time.Sub(p.At) >= shortestTurn
		if repeated && !thread.Open && event.Time.Sub(thread.LastActive) <= pace {
			event.Origin = transcript.Automatic
		}
		*p = paceMemory{Prompt: words, At: event.Time, Earlier: p.Answer}
	}
}
