package gemini

import (
	"cmp"
	"hash/fnv"
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

const (
	// maxRecent bounds the messages whose rewrites are recognised. Only the newest is rewritten, unless a second
	// process has moved on meanwhile, so one with a call in flight is the last to be forgotten.
	maxRecent = 32
	// maxOpen bounds the calls in flight. Beyond it the oldest is no longer followed.
	maxOpen = 64
)

type reader struct {
	Recent []seen     `json:"recent,omitempty"`
	Open   []openCall `json:"open,omitempty"`
	// Forgotten is the time of the newest message that has left Recent.
	Forgotten time.Time `json:"forgotten,omitzero"`
	// CopiedUntil ends the history that another file also holds.
	CopiedUntil time.Time `json:"copied_until,omitzero"`
	// Placed says that the working folder has been looked for.
	Placed   bool `json:"placed,omitempty"`
	Subagent bool `json:"subagent,omitempty"`
	// Schedules says that this version records a call when it starts.
	Schedules bool `json:"schedules,omitempty"`
	// Busy says that the turn is open, and Prompted that its last step was a prompt.
	Busy     bool `json:"busy,omitempty"`
	Prompted bool `json:"prompted,omitempty"`
	// Reopened says that the id was set again. The next record tells whether that was a resume or a compaction.
	Reopened bool `json:"reopened,omitempty"`
	// Replaying says that a compaction is writing the messages that it keeps again, under new ids. Compacted lasts from
	// its summary to the next reply, so that the notice of it does not count as another.
	Replaying bool `json:"replaying,omitempty"`
	Compacted bool `json:"compacted,omitempty"`
	// Warning is the key of an unanswered warning about a loop. The CLI removes that message when it gives up.
	Warning uint64 `json:"warning,omitempty"`

	path string
	emit func(transcript.Event)
	// at is the time of the record being read.
	at time.Time
}

// seen is what has been taken from one message.
type seen struct {
	Key     uint64   `json:"key"`
	Time    int64    `json:"time,omitempty"`
	Replied bool     `json:"replied,omitempty"`
	Calls   int      `json:"calls,omitempty"`
	Tokens  [3]int64 `json:"tokens,omitzero"`
}

// fields are those of a record that are read.
type fields struct {
	id, kind, model               string
	at                            time.Time
	content, typed, tokens, calls jsonview.Value
	set, patch, messages          jsonview.Value
	header, rewinds, thought      bool
}

func parse(record jsonview.Value) (f fields) {
	record.ForEach(func(key string, value jsonview.Value) bool {
		switch key {
		case "id":
			f.id = value.Str()
		case "type":
			f.kind = value.Str()
		case "model":
			f.model = value.Str()
		case "timestamp":
			f.at = transcript.Time(value)
		case "content":
			f.content = value
		case "displayContent":
			f.typed = value
		case "tokens":
			f.tokens = value
		case "thoughts":
			f.thought = value.Get("0").Exists()
		case "toolCalls":
			f.calls = value
		case "$set":
			f.set = value
		case "$patch":
			f.patch = value
		case "$rewindTo":
			f.rewinds = true
		case "messages":
			f.messages = value
		case "sessionId":
			f.header = true
		}
		return true
	})
	return f
}

// Read implements transcript.Reader.
func (r *reader) Read(record jsonview.Value, emit func(transcript.Event)) bool {
	f := parse(record)
	r.emit, r.at = emit, time.Time{}
	defer r.forget()
	if f.header && f.kind == "" {
		r.header(record)
		r.history(f.messages)
		return true
	}
	if !r.Placed {
		r.place(transcript.Info{})
	}
	switch {
	case f.set.IsObject():
		r.set(f.set)
	case f.patch.IsObject():
		r.patch(f.patch)
	case f.rewinds:
		r.rewind()
	default:
		return r.message(&f)
	}
	return true
}

func (r *reader) say(event transcript.Event) {
	if event.Time.IsZero() {
		event.Time = r.at
	}
	event.Copied = !r.at.IsZero() && !r.at.After(r.CopiedUntil)
	switch event.Type {
	case transcript.Prompt, transcript.Reply, transcript.CallStart:
		r.Busy, r.Prompted = true, event.Type == transcript.Prompt
	case transcript.TurnEnd, transcript.Abort, transcript.Failure, transcript.Resume:
		r.Busy = false
	}
	r.emit(event)
}

// rewind reads the taking back of messages. The CLI takes back a prompt whose request has failed, and outside its
// terminal UI records nothing else of the error. A person's cancelling has a notice of its own.
func (r *reader) rewind() {
	switch {
	case r.Busy && r.Prompted:
		r.say(transcript.Event{Type: transcript.Failure})
	case r.Busy:
		r.say(transcript.Event{Type: transcript.Abort})
	}
}

func (r *reader) header(record jsonview.Value) {
	r.at, r.Subagent = transcript.Time(record.Get("startTime")), record.Get("kind").Str() == "subagent"
	r.CopiedUntil = copiedUntil(r.path, record.Get("projectHash").Str())
	r.place(transcript.Info{ID: record.Get("sessionId").Str(), Folder: record.Get("directories.0").Str(), Title: r.title(record)})
}

func (r *reader) place(info transcript.Info) {
	r.Placed, info.Folder = true, cmp.Or(workingFolder(r.path), info.Folder)
	if info = info.Located(); info != (transcript.Info{}) {
		r.say(transcript.Event{Type: transcript.Meta, Info: info})
	}
}

// title returns the summary, unless that is a sub-agent's result.
func (r *reader) title(metadata jsonview.Value) string {
	if r.Subagent {
		return ""
	}
	return metadata.Get("summary").Str()
}

func (r *reader) set(changes jsonview.Value) {
	if title := r.title(changes); title != "" {
		r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Title: title}})
	}
	r.Reopened = r.Reopened || changes.Get("sessionId").Exists()
	if messages := changes.Get("messages"); messages.IsArray() {
		r.history(messages)
		r.at = transcript.Time(changes.Get("lastUpdated"))
		r.resumed()
	}
}

// history takes what is new from a list of all the messages.
func (r *reader) history(messages jsonview.Value) {
	messages.ForEach(func(_ string, message jsonview.Value) bool {
		if f := parse(message); r.Forgotten.IsZero() || f.at.After(r.Forgotten) {
			r.message(&f)
		}
		return true
	})
	r.Replaying = false
}

func (r *reader) patch(patch jsonview.Value) {
	r.resumed()
	r.Replaying = false
	if r.Warning == 0 {
		return
	}
	for id := range patch.Get("removeIds").Elements {
		if hash(id.Str()) == r.Warning {
			r.Warning = 0
			r.say(transcript.Event{Type: transcript.TurnEnd})
			return
		}
	}
}

func (r *reader) resumed() {
	if r.Reopened {
		r.Reopened = false
		r.say(transcript.Event{Type: transcript.Resume})
	}
}

func (r *reader) message(f *fields) bool {
	r.at = f.at
	switch f.kind {
	case "gemini":
		message, _ := r.recall(f)
		r.reply(f, message)
	case "user":
		if message, known := r.recall(f); !known {
			r.user(f, message.Key)
		}
	case "info", "warning", "error":
		if _, known := r.recall(f); !known {
			r.notice(f.kind, text(f.content))
		}
	default:
		return false
	}
	return true
}

// recall returns what has been taken from a message, and whether it was seen before.
func (r *reader) recall(f *fields) (*seen, bool) {
	key := hash(f.id)
	if f.id == "" || f.id == "REDACTED" { // a rewrite keeps the time, which must stand in for a masked id
		key = hash(f.kind + f.at.String() + f.content.Peek())
	}
	if i := slices.IndexFunc(r.Recent, func(s seen) bool { return s.Key == key }); i >= 0 {
		return &r.Recent[i], true
	}
	r.Recent = append(r.Recent, seen{Key: key, Time: max(f.at.UnixMilli(), 0)})
	return &r.Recent[len(r.Recent)-1], false
}

// forget trims Recent. It waits for a record's end, since the rest of a list may hold the messages that it drops.
func (r *reader) forget() {
	for len(r.Recent) > maxRecent {
		i := max(slices.IndexFunc(r.Recent[:maxRecent/2], func(s seen) bool { return !r.awaits(s.Key) }), 0)
		if at := time.UnixMilli(r.Recent[i].Time).UTC(); at.After(r.Forgotten) {
			r.Forgotten = at
		}
		r.Recent = slices.Delete(r.Recent, i, i+1)
	}
}

func hash(text string) uint64 {
	sum := fnv.New64a()
	sum.Write([]byte(text))
	return sum.Sum64()
}
