package claude

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/bounded"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	maxTips       = 4
	maxTipRecords = 12
	// samePeriod is how close two branches' answers must be for one return to prove two writers.
	samePeriod = 30 * time.Minute
)

// branches finds two processes that write one session. A rewind or a fork leaves its old branch for good. Only a
// second process, which still has that branch in memory, adds an answer to it after the new one has had its own.
type branches struct {
	// Tips are the ends of the newest branches. The last is the one that was written to last.
	Tips []tip `json:"tips,omitempty"`
	// Answers numbers the answers' lines, and Answered is the time of the last.
	Answers  int       `json:"answers,omitempty"`
	Answered time.Time `json:"answered,omitzero"`
	// Returns counts the answers on a branch that had been left.
	Returns int `json:"returns,omitempty"`
}

type tip struct {
	// Records are the branch's last answer and what hangs from it.
	Records []digest `json:"records"`
	// Answer is that answer's number, or 0 if the branch has had none.
	Answer int `json:"answer,omitempty"`
	// Busy says that it waits for an answer or a result, so a prompt here starts another branch.
	Busy bool `json:"busy,omitempty"`
}

func (b *branches) add(rec *record, part role, say func(transcript.Event)) {
	parent := rec.parentID
	i := slices.IndexFunc(b.Tips, func(t tip) bool { return slices.Contains(t.Records, parent) })
	switch {
	case masked(rec.uuid), i < 0 && part == aside && rec.subtype != "compact_boundary":
		return
	case len(b.Tips) == 0, part == prompt && (i < 0 || b.Tips[i].Busy):
		b.Tips = bounded.Append(b.Tips, tip{}, maxTips)
	case i < 0 && part == remark:
		return
	case i >= 0 && i < len(b.Tips)-1:
		moved := b.Tips[i]
		b.Tips = append(slices.Delete(b.Tips, i, i+1), moved)
	}
	at := &b.Tips[len(b.Tips)-1]
	if part == answer || part == call {
		b.answer(at, rec.at, i >= 0, say)
	}
	if part != aside {
		at.Busy = part == prompt || part == call
	}
	at.Records = bounded.Append(at.Records, rec.id, maxTipRecords)
}

// answer is told whether the answer is sure to be on that branch. A resume too can pick an old branch, so a return
// after a long pause counts only when it is not the first.
func (b *branches) answer(at *tip, when time.Time, sure bool, say func(transcript.Event)) {
	if sure && at.Answer != 0 && at.Answer != b.Answers {
		if b.Returns++; b.Returns > 1 || within(when, b.Answered, samePeriod) {
			say(transcript.Event{Type: transcript.SecondWriter, Text: "two branches of the conversation got answers in turn"})
		}
	}
	b.Answers++
	b.Answered, at.Answer, at.Records = when, b.Answers, at.Records[:0]
}
