package opencode

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
)

// The kinds of step, beside those that are named after a part's type.
const (
	stepSession    = "session"
	stepBegin      = "begin"
	stepEnd        = "end"
	stepCallStart  = "call-start"
	stepCallEnd    = "call-end"
	stepUnreadable = "unreadable"
	// Only version 2 has these.
	stepIdle      = "idle"
	stepRestart   = "restart"
	stepCompacted = "compacted"
)

// partTypes lists the parts of version 1. Those that yield no step say nothing about how the session goes.
var partTypes = []string{
	"tool", "text", "reasoning", "step-finish", "retry", "compaction", "subtask", "step-start", "patch", "file", "snapshot", "agent",
}

// unknownBytes returns the size of a part or message if its type is none of the known ones.
func unknownBytes(data jsonview.Value, known []string) int64 {
	if slices.Contains(known, data.Get("type").PeekStr()) {
		return 0
	}
	return int64(len(data.Peek()))
}

// about is what a session's own row tells.
type about struct {
	ID         string `json:"id"`
	Parent     string `json:"parent,omitempty"`
	Version    string `json:"version,omitempty"`
	Folder     string `json:"folder,omitempty"`
	Repository string `json:"repository,omitempty"`
	Title      string `json:"title,omitempty"`
	Created    int64  `json:"-"`
}

func (a about) record() string {
	data, _ := json.Marshal(a) // strings cannot fail
	return `{"step":"` + stepSession + `","at":` + strconv.FormatInt(a.Created, 10) + `,"data":` + string(data) + "}"
}

// step is a record, with when it came about and its offset in an export.
type step struct {
	record string
	order  int64
	offset int
}

// maxHeldBytes bounds the steps that wait for their turn. Beyond it they are yielded early.
const maxHeldBytes = 16 << 20

// timeline merges the steps of messages that overlap, as a prompt does with the round that it was typed into.
type timeline struct {
	yield func(record string, offset int)
	held  []step
	bytes int
}

func (t *timeline) add(steps ...step) {
	for _, s := range steps {
		t.held, t.bytes = append(t.held, s), t.bytes+len(s.record)
	}
	if t.bytes > maxHeldBytes {
		t.flush()
	}
}

func (t *timeline) flush() { t.flushUntil(math.MaxInt64) }

func (t *timeline) flushUntil(order int64) {
	slices.SortStableFunc(t.held, func(a, b step) int { return cmp.Compare(a.order, b.order) })
	n := 0
	for ; n < len(t.held) && t.held[n].order <= order; n++ {
		t.yield(t.held[n].record, t.held[n].offset)
		t.bytes -= len(t.held[n].record)
	}
	t.held = slices.Delete(t.held, 0, n)
}

// stage is how much has been taken from a part.
type stage uint8

const (
	unseen stage = iota
	started
	finished
)

// message makes the steps of one message and its parts. Times are epoch milliseconds.
type message struct {
	id                 string
	data               jsonview.Value
	created, completed int64
	assistant          bool
	// author is the session that a fork copied it from.
	author string
	// latest is the order of its newest step so far.
	latest int64
}

func newMessage(id string, created int64, data jsonview.Value) *message {
	m := &message{id: id, data: data, created: created, latest: created, assistant: data.Get("role").Str() == "assistant"}
	if m.assistant {
		m.completed = data.Get("time.completed").Int()
	}
	return m
}

// step keeps the order within the message's own time, which the rows that a fork makes are not.
func (m *message) step(kind string, at, order int64, offset int, data string) step {
	order = max(order, m.created)
	if m.completed > 0 {
		at, order = min(at, m.completed), min(order, max(m.completed, m.created))
	}
	m.latest = max(m.latest, order)
	record := make([]byte, 0, len(data)+160)
	record = gjson.AppendJSONString(append(record, `{"step":`...), kind)
	record = strconv.AppendInt(append(record, `,"at":`...), at, 10)
	record = gjson.AppendJSONString(append(record, `,"message":`...), m.id)
	if m.author != "" {
		record = gjson.AppendJSONString(append(record, `,"author":`...), m.author)
	}
	record = append(append(append(record, `,"data":`...), data...), '}')
	return step{record: string(record), order: order, offset: offset}
}

func (m *message) begin() step {
	if !m.data.IsObject() {
		return m.step(stepUnreadable, m.created, m.created, 0, "{}")
	}
	fixed := "{role}" // a prompt's summary is a list of diffs that keeps changing
	if m.assistant {
		fixed = "{role,modelID,summary}"
	}
	return m.step(stepBegin, m.created, m.created, m.data.Offset(), m.data.Query(fixed).Raw())
}

func (m *message) end() []step {
	if m.completed <= 0 {
		return nil
	}
	return []step{m.step(stepEnd, m.completed, m.completed, m.data.Offset(), m.data.Query("{finish,error,tokens}").Raw())}
}

// part returns the steps that a part adds to what was taken before. Created is its row's time, or 0 in an export.
func (m *message) part(data jsonview.Value, created int64, taken stage) ([]step, stage) {
	kind, at := data.Get("type").Str(), cmp.Or(created, m.latest)
	switch kind {
	case "":
		return []step{m.step(stepUnreadable, at, at, data.Offset(), "{}")}, finished
	case "tool":
		return m.call(data, created, taken)
	case "text", "reasoning":
		times := data.Get("time")
		if end := times.Get("end").Int(); end > 0 {
			at = end
		} else if m.assistant && times.Exists() { // still streaming, or cut off
			if m.completed <= 0 {
				return nil, unseen
			}
			at = m.completed
		}
	case "step-finish", "retry", "compaction", "subtask":
	default:
		return nil, finished
	}
	if !m.assistant {
		at = m.created
	}
	return []step{m.step(kind, at, at, data.Offset(), data.Raw())}, finished
}

// call prefers the row's time for the start, because some versions move state.time.start while the tool runs.
func (m *message) call(data jsonview.Value, created int64, taken stage) (steps []step, _ stage) {
	state := data.Get("state")
	status, times := state.Get("status").Str(), state.Get("time")
	if status == "pending" { // the model is still writing the arguments
		return nil, taken
	}
	start := cmp.Or(times.Get("start").Int(), created, m.latest)
	if taken == unseen {
		steps = append(steps, m.step(stepCallStart, cmp.Or(created, start), start, data.Offset(), data.Query("{tool,callID,state.input}").Raw()))
	}
	if status != "completed" && status != "error" {
		return steps, started
	}
	end := max(times.Get("end").Int(), start)
	return append(steps, m.step(stepCallEnd, end, end, data.Offset(), data.Raw())), finished
}
