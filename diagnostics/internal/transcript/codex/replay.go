package codex

import (
	"cmp"
	"strconv"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// replay finds the history that a fork or a sub-agent copies from its original, straight after its own header. The
// copy is stamped with the time of the fork. Its end is the ordinal that the header names; or else the first turn whose
// id was made after the thread's own; or else the first pause.
type replay struct {
	Active bool `json:"active,omitempty"`
	// Over says that the thread's own work has begun.
	Over bool `json:"over,omitempty"`
	// Original is the thread that was copied, and Kept says that its file exists, so that its tokens are counted there.
	Original string `json:"original,omitempty"`
	Kept     bool   `json:"kept,omitempty"`
	Until    int64  `json:"until,omitempty"`
	// Latest is the newest time so far.
	Latest time.Time `json:"latest,omitzero"`
	// Unfinished says that the copy so far ends inside a turn.
	Unfinished bool `json:"unfinished,omitempty"`
}

// replayPause is longer than any gap within a copy, which is written in one go.
const replayPause = 2 * time.Second

func (r *reader) expectReplay(header jsonview.Value, parent string) {
	forkedFrom := header.Get("forked_from_id").Str()
	r.Replay = replay{
		Original: transcript.SafeID(cmp.Or(forkedFrom, parent)),
		Until:    header.Get("subagent_history_start_ordinal").Int(),
		Latest:   r.at,
	}
	if forkedFrom != "" || r.Replay.Until > 0 {
		r.beginReplay()
	}
}

// foreignHeader reads another thread's header, which opens a copy even where the fork's own did not announce one.
func (r *reader) foreignHeader(id string) {
	if !r.Replay.Over && !r.Replay.Active {
		r.Replay.Original = id
		r.beginReplay()
	}
}

func (r *reader) beginReplay() {
	r.Replay.Active, r.Replay.Kept = true, findRollout(r.path, r.Replay.Original) != ""
	if r.Replay.Kept {
		r.emit(transcript.Event{Type: transcript.Meta, Time: r.at, Info: transcript.Info{Author: r.Replay.Original}})
	}
}

// followReplay decides, before a record is read, whether it is part of the copy.
func (r *reader) followReplay(record jsonview.Value, kind string, payload jsonview.Value) {
	if r.Replay.Over || r.ID == "" {
		return
	}
	paused := !r.Replay.Latest.IsZero() && r.at.Sub(r.Replay.Latest) > replayPause
	if r.at.After(r.Replay.Latest) {
		r.Replay.Latest = r.at
	}
	var turnMade int64
	startsTurn := kind == "task_started" || kind == "turn_started"
	if startsTurn || kind == "turn_context" {
		turnMade = madeAt(payload.Get("turn_id").Str())
	}
	own := paused
	if threadMade := madeAt(r.ID); r.Replay.Until > 0 && record.Get("ordinal").Exists() {
		own = record.Get("ordinal").Int() >= r.Replay.Until
	} else if turnMade > 0 && threadMade > 0 {
		own = turnMade >= threadMade
		if !own && !r.Replay.Active && r.Replay.Original != "" {
			r.beginReplay()
		}
	}
	if own {
		r.endReplay(startsTurn)
	}
}

func (r *reader) endReplay(atNewTurn bool) {
	ended := r.Replay
	r.Replay = replay{Over: true, Original: ended.Original}
	if !ended.Active {
		return
	}
	if ended.Unfinished { // the original finishes that turn, so nothing was lost here
		r.say(transcript.Event{Type: transcript.Abort, Copied: ended.Kept})
	}
	r.Turn = turn{Started: r.Turn.Started && !atNewTurn && !ended.Unfinished}
	if ended.Kept {
		r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Author: r.ID}})
	}
}

// copied marks an event of the copy, and reports whether it is to be told. A sub-agent's copy is only its briefing.
// A fork's is its past, but without what would be judged by the false times or what is the original's to answer for.
func (r *reader) copied(event *transcript.Event) bool {
	event.Copied = r.Replay.Kept
	if r.Child {
		event.Load = transcript.Load{}
		return event.Type == transcript.Usage
	}
	switch event.Type {
	case transcript.Compaction, transcript.Retry, transcript.ChildStart, transcript.ChildEnd:
		return false
	case transcript.Prompt, transcript.Reply:
		r.Replay.Unfinished = true
	case transcript.Failure, transcript.Resume, transcript.Abort:
		*event = transcript.Event{Type: transcript.Abort, Time: event.Time, Copied: event.Copied}
		r.Replay.Unfinished = false
	case transcript.TurnEnd:
		r.Replay.Unfinished = false
	}
	return true
}

// madeAt returns the epoch milliseconds that open a UUID of version 7, or 0 for any other id.
func madeAt(id string) int64 {
	if !uuid.MatchString(id) || id[14] != '7' {
		return 0
	}
	ms, _ := strconv.ParseInt(id[:8]+id[9:13], 16, 64) // twelve hexadecimal digits
	return ms
}
