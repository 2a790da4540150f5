package detect

// transcript.damaged: a run of zero bytes; a torn, joined, split or broken record; or a raw U+2028 or U+2029 where the
// agent may refuse one. Key: the agent and the sort of damage.
//
// Look-alikes: a last line that is still being written, a whole last record with no newline, and escaped forms.

import (
	"bytes"
	"strconv"

	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// damages names each sort of damage. The name is a part of the finding's id.
var damages = map[transcript.Damage]redact.Text{
	transcript.NULs:      redact.Const("a run of zero bytes"),
	transcript.Joined:    redact.Const("two records on one line"),
	transcript.Torn:      redact.Const("a torn record before a whole one"),
	transcript.Broken:    redact.Const("a line that is no whole record"),
	transcript.Split:     redact.Const("a record split over several lines"),
	transcript.Separator: redact.Const("a raw line separator (U+2028 or U+2029)"),
}

// maxDamagedLines bounds the lines of a file that are counted under keys of their own, each of which is a stored row.
const maxDamagedLines = 1000

type damageMemory struct {
	// Keyed counts those lines. Later ones share a key for each sort of damage, and More has their numbers.
	Keyed int                             `json:"keyed,omitempty"`
	More  [transcript.Separator + 1]int64 `json:"more,omitzero"`
	// Broken is the last broken line, which may turn out to start a split record.
	Broken *finding.Evidence `json:"broken,omitempty"`
	// Start and End are the offsets of the last line. One that counted before its newline came may yet go on.
	Start     int64 `json:"start,omitempty"`
	End       int64 `json:"end,omitempty"`
	LastWhole bool  `json:"last_whole,omitempty"`
}

func (d *damageMemory) watch(t *Transcript, damage transcript.Damage) {
	line := t.step.Line
	text := line.Text
	if goesOn := d.End > 0 && line.Offset == d.End; !goesOn {
		d.Start = line.Offset
	} else if damage == transcript.Sound && d.LastWhole {
		damage = transcript.Joined
	}
	d.End, d.LastWhole = line.Offset+int64(len(text)), damage == transcript.Sound
	if damage == transcript.Sound && t.format.RefusesSeparators && transcript.HasSeparator(text) {
		damage = transcript.Separator
	}
	if damage != transcript.Piece && damage != transcript.Split {
		d.passBroken(t)
	}
	if damage == transcript.Sound || damage == transcript.Piece {
		return
	}
	excerpt := t.step.Env.Redactor.Head(bytes.Trim(text, "\x00"), 160)
	evidence := t.here(redact.Join([]redact.Text{damages[damage], excerpt}, ": "))
	if evidence.Offset = d.Start; damage == transcript.Split && d.Broken != nil {
		evidence.Offset, evidence.Line, evidence.Text = d.Broken.Offset, d.Broken.Line, damages[damage]
	}
	key := t.Main().key(strconv.FormatInt(evidence.Offset, 10))
	if damage == transcript.Split && d.More[transcript.Broken] == 0 {
		t.step.Env.Retract(damageID(t, transcript.Broken), key)
	} else if damage == transcript.Split && d.Broken != nil {
		d.countMore(t, transcript.Broken, -1, *d.Broken)
	}
	if d.Broken = nil; damage == transcript.Broken {
		d.Broken = &evidence
	}
	if d.Keyed < maxDamagedLines {
		d.Keyed++
		t.step.Env.Put(key, damageFinding(t, damage, evidence))
	} else {
		d.countMore(t, damage, 1, evidence)
	}
}

// passBroken words a broken line again once another follows it, since only as a file's last line is it harmless to all.
func (d *damageMemory) passBroken(t *Transcript) {
	broken := d.Broken
	d.Broken = nil
	if broken != nil && d.More[transcript.Broken] == 0 {
		t.step.Env.Put(t.Main().key(strconv.FormatInt(broken.Offset, 10)), damageFinding(t, transcript.Broken, *broken))
	}
}

func (d *damageMemory) countMore(t *Transcript, damage transcript.Damage, change int64, evidence finding.Evidence) {
	f, key := damageFinding(t, damage, evidence), t.Main().key("more")
	d.More[damage] += change
	if f.Count = d.More[damage]; f.Count == 0 {
		t.step.Env.Retract(f.ID, key)
	} else {
		t.step.Env.Put(key, f)
	}
}

func damageID(t *Transcript, damage transcript.Damage) string {
	return finding.ID(finding.TranscriptDamaged, t.format.Agent, damages[damage].String())
}

func damageFinding(t *Transcript, damage transcript.Damage, evidence finding.Evidence) finding.Finding {
	words := wording{title: redact.Sprintf("Damaged transcript: %s", damages[damage])}
	command := repairCommand(t.step.Env.Redactor, t.format, &t.Main().Summary, t.step.Line.Path)
	lastLine := damage == transcript.Broken && t.Damage.Broken != nil
	switch {
	case command.IsZero():
		words.remedy = redact.Const("What stood there may be missing if this session is taken up again. Check that the disk is sound and has room.")
	case !lastLine && t.format.Repair.Mends(damage):
		words.remedy = redact.Const("The agent may refuse the session or drop part of it on resume. Exit the agent, and resume a repaired copy.")
		words.command = command
	case damage == transcript.Broken:
		words.remedy = redact.Const("That record is lost, and the agent resumes without it. Check that the disk is sound and has room.")
	default:
		words.remedy = redact.Const("The agent reads past this, so the session needs no repair. Check that only one process has it open.")
	}
	return newFinding(damageID(t, damage), finding.TranscriptDamaged, t.Main().ID, words, evidence)
}
