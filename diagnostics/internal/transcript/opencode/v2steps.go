package opencode

// This file turns the messages of version 2 into steps. Their data is put in the shapes of version 1.

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
)

var (
	// silentTypes are the messages that give the agent no work. A shell message is a command that the person ran.
	silentTypes  = []string{"system", "skill", "shell", "agent-switched", "model-switched", "location-switched"}
	contentTypes = []string{"text", "reasoning", "tool"}
)

// pendingMessage says what has been taken from a message of version 2.
type pendingMessage struct {
	ID     string `json:"id"`
	Seq    int64  `json:"seq"`
	Author string `json:"author,omitempty"`
	Begun  bool   `json:"begun,omitempty"`
	// Seen counts the items of its content that were looked at, and Waiting holds those that are unfinished.
	Seen    int           `json:"seen,omitempty"`
	Waiting []waitingItem `json:"waiting,omitempty"`
	// Attempt is the last retry that was told. A retry reuses the message.
	Attempt int64 `json:"attempt,omitempty"`
}

type waitingItem struct {
	Place int   `json:"place"`
	Taken stage `json:"taken,omitempty"`
}

// translation puts the new steps of one message on a timeline.
type translation struct {
	*message
	taken *pendingMessage
	line  *timeline
	// unknown sums the bytes that were not understood.
	unknown int64
}

func newTranslation(taken *pendingMessage, created int64, data jsonview.Value, line *timeline) *translation {
	m := &message{id: taken.ID, author: taken.Author, data: data, created: created, latest: created}
	return &translation{message: m, taken: taken, line: line}
}

// object is the data of a step.
type object map[string]any

func raw(value jsonview.Value) json.RawMessage { return json.RawMessage(cmp.Or(value.Peek(), "null")) }

func (t *translation) add(kind string, at int64, data object) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(data) != nil {
		t.line.add(t.step(stepUnreadable, at, at, t.data.Offset(), "{}"))
		return
	}
	t.line.add(t.step(kind, at, at, t.data.Offset(), strings.TrimSpace(text.String())))
}

// take adds the steps of a message of some type, and reports whether it can have no more.
func (t *translation) take(kind string, content jsonview.Value) (done bool) {
	switch {
	case !t.data.IsObject():
		t.add(stepUnreadable, t.created, nil)
	case kind == "assistant":
		return t.round(content)
	case kind == "synthetic" && t.data.Get("metadata.notice").Str() == "restart":
		t.add(stepRestart, t.created, nil)
	case kind == "user" || kind == "synthetic":
		t.add(stepBegin, t.created, object{"role": "user"})
		t.add("text", t.created, object{"text": raw(t.data.Get("text")), "synthetic": kind == "synthetic"})
	case kind == "idle":
		t.add(stepIdle, t.created, object{"outcome": raw(t.data.Get("outcome")), "error": errorOf(t.data.Get("error"))})
	case kind == "compaction":
		if t.data.Get("status").Str() == "running" {
			return false
		}
		t.add(stepCompacted, t.created, object{
			"auto": t.data.Get("reason").Str() == "auto", "text": raw(t.data.Get("summary")),
			"error": errorOf(t.data.Get("error")), "tokens": tokensOf(t.data.Get("tokens")),
		})
	case !slices.Contains(silentTypes, kind):
		t.unknown += int64(len(t.data.Peek()))
	}
	return true
}

func (t *translation) round(content jsonview.Value) (done bool) {
	retry := t.data.Get("retry")
	if !retry.IsObject() {
		t.completed = t.data.Get("time.completed").Int()
	}
	if !t.taken.Begun {
		t.taken.Begun = true
		t.add(stepBegin, t.created, object{"role": "assistant", "modelID": raw(t.data.Get("model.id"))})
	}
	if attempt := retry.Get("attempt").Int(); attempt > t.taken.Attempt {
		t.taken.Attempt = attempt
		t.add("retry", t.created, object{"error": errorOf(retry.Get("error"))})
	}
	t.items(content)
	if t.completed <= 0 {
		return false
	}
	// One with neither was killed, and closed only when the next began.
	if finish, failure := t.data.Get("finish"), t.data.Get("error"); finish.Exists() || failure.Exists() {
		t.add(stepEnd, t.completed, object{"finish": raw(finish), "error": errorOf(failure), "tokens": tokensOf(t.data.Get("tokens"))})
	}
	return true
}

func (t *translation) items(content jsonview.Value) {
	var waiting []waitingItem
	place := -1
	for item := range content.Elements {
		place++
		taken := unseen
		if place < t.taken.Seen {
			i := slices.IndexFunc(t.taken.Waiting, func(w waitingItem) bool { return w.Place == place })
			if i < 0 {
				continue
			}
			taken = t.taken.Waiting[i].Taken
		}
		if taken = t.item(item, taken); taken != finished {
			waiting = append(waiting, waitingItem{Place: place, Taken: taken})
		}
	}
	t.taken.Seen = max(t.taken.Seen, place+1)
	t.taken.Waiting = waiting[max(len(waiting)-maxWaiting, 0):]
}

// item adds the steps of one item of a round's content. A text is written when it is whole, and has no time of its own.
func (t *translation) item(item jsonview.Value, taken stage) stage {
	switch kind := item.Get("type").Str(); kind {
	case "tool":
		return t.tool(item, taken)
	case "reasoning":
		t.add(kind, t.created, nil)
	case "text":
		if item.Get("text").PeekStr() == "" && t.completed <= 0 {
			return unseen
		}
		t.add(kind, t.created, object{"text": raw(item.Get("text"))})
	}
	t.unknown += unknownBytes(item, contentTypes)
	return finished
}

func (t *translation) tool(item jsonview.Value, taken stage) stage {
	state, times := item.Get("state"), item.Get("time")
	status := state.Get("status").Str()
	if status == "streaming" || status == "pending" { // the model is still writing the arguments
		return taken
	}
	name, id, input := raw(item.Get("name")), raw(item.Get("id")), raw(state.Get("input"))
	start := cmp.Or(times.Get("ran").Int(), times.Get("created").Int(), t.created)
	if taken == unseen {
		t.add(stepCallStart, start, object{"tool": name, "callID": id, "input": input})
	}
	if status == "running" {
		return started
	}
	t.add(stepCallEnd, max(times.Get("completed").Int(), start), object{"tool": name, "callID": id, "state": resultOf(state)})
	return finished
}

// resultOf returns the state of a call that has ended.
func resultOf(state jsonview.Value) object {
	if failure := state.Get("error"); failure.IsObject() {
		status, text := "error", failure.Get("message").Str()
		switch aborted := failure.Get("type").Str() == "aborted"; {
		case aborted && strings.HasPrefix(text, "Tool execution interrupted: "): // what a restart says of a call that it finds running
			status = statusInterrupted
		case aborted:
			status = statusRefused
		}
		return object{"status": status, "error": text}
	}
	var output []string
	for part := range state.Get("content").Elements {
		output = append(output, cmp.Or(part.Get("text").Str(), part.Get("uri").Str()))
	}
	from := state.Get("metadata")
	metadata := object{"sessionId": raw(from.Get("sessionID")), "background": from.Get("status").Str() == "running"}
	if exit := from.Get("exit"); exit.Exists() || from.Get("timeout").IsTrue() || from.Get("signal").Exists() {
		metadata["exit"] = raw(exit)
	}
	return object{
		"status": "completed", "output": strings.Join(output, "\n"), "metadata": metadata,
		"input": object{"todos": raw(state.Get("input.todos"))},
	}
}

// errorOf returns nil for no error.
func errorOf(failure jsonview.Value) object {
	if !failure.IsObject() {
		return nil
	}
	name := failure.Get("type").Str()
	if name == "aborted" {
		name = abortedError
	}
	return object{"name": name, "data": object{"message": raw(failure.Get("message")), "statusCode": raw(failure.Get("status"))}}
}

// tokensOf adds a total, which says that the output does not include the reasoning.
func tokensOf(tokens jsonview.Value) object {
	counts, total := object{"cache": raw(tokens.Get("cache"))}, tokens.Get("cache.read").Int()+tokens.Get("cache.write").Int()
	for _, field := range []string{"input", "output", "reasoning"} {
		counts[field] = tokens.Get(field).Int()
		total += tokens.Get(field).Int()
	}
	counts["total"] = total
	return counts
}
