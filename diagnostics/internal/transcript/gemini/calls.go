package gemini

import (
	"slices"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
)

// openCall is a call with no real result yet. A message's calls only grow, so the place tells them apart even where
// ids are masked.
type openCall struct {
	Message uint64 `json:"message"`
	Place   int    `json:"place"`
	ID      string `json:"id"`
	// Interrupted says that a resume made up a result. The first process may still bring the real one.
	Interrupted bool `json:"interrupted,omitempty"`
}

// call is an entry of a message's toolCalls. Its time is that of its start, and later that of its end.
type call struct {
	id, name, status  string
	at                time.Time
	arguments, result jsonview.Value
}

func parseCall(entry jsonview.Value) (c call) {
	entry.ForEach(func(key string, value jsonview.Value) bool {
		switch key {
		case "id":
			c.id = value.Str()
		case "name":
			c.name = value.Str()
		case "status":
			c.status = value.Str()
		case "timestamp":
			c.at = transcript.Time(value)
		case "args":
			c.arguments = value
		case "result":
			c.result = value
		}
		return true
	})
	return c
}

func (c *call) ended() bool {
	return c.status == "success" || c.status == "error" || c.status == "cancelled"
}

func (r *reader) awaits(message uint64) bool {
	return slices.ContainsFunc(r.Open, func(open openCall) bool { return open.Message == message })
}

func (r *reader) running() bool {
	return slices.ContainsFunc(r.Open, func(open openCall) bool { return !open.Interrupted })
}

// calls reports the starts and ends that a write of a message adds.
func (r *reader) calls(entries jsonview.Value, message *seen) {
	var last call
	place := -1
	for entry := range entries.Elements {
		place++
		i := slices.IndexFunc(r.Open, func(open openCall) bool { return open.Message == message.Key && open.Place == place })
		if i < 0 && place < message.Calls || !entry.IsObject() {
			continue
		}
		c := parseCall(entry)
		if i < 0 {
			r.start(&c, message.Key, place)
		} else if c.ended() {
			r.Open = slices.Delete(r.Open, i, i+1)
		}
		if c.ended() {
			r.end(&c)
			last = c
		}
	}
	message.Calls = max(message.Calls, place+1)
	switch {
	case r.awaits(message.Key):
	case last.status == "cancelled": // if other calls ran, the model is asked again, and its reply reopens the turn
		r.say(transcript.Event{Type: transcript.Abort, Time: last.at})
	case last.status == "success" && last.name == "complete_task":
		r.say(transcript.Event{Type: transcript.TurnEnd, Time: last.at})
		r.say(transcript.Event{Type: transcript.Shutdown, Time: last.at})
	}
}

func (r *reader) start(c *call, message uint64, place int) {
	event := transcript.Event{Type: transcript.CallStart, ID: c.id, Tool: tool(c.name, c.arguments)}
	if !c.ended() {
		event.Time, r.Schedules = c.at, true
		r.Open = append(r.Open[max(len(r.Open)+1-maxOpen, 0):], openCall{Message: message, Place: place, ID: transcript.SafeID(c.id)})
	}
	r.say(event)
}

func (r *reader) end(c *call) {
	event := result(c.id, c.name, c.result.Get("0.functionResponse.response"))
	switch event.Time = c.at; c.status {
	case "error":
		event.Outcome = transcript.Failed
	case "cancelled":
		event.Outcome = transcript.Refused
	}
	r.say(event)
	if c.name == "write_todos" && event.Outcome == transcript.Succeeded {
		r.say(transcript.Event{Type: transcript.Plan, Time: c.at, Tasks: transcript.Todos(c.arguments.Get("todos"), "description")})
	}
}

// responses reads the results that were sent to the model. They are news only for a call that is still open.
func (r *reader) responses(responses []jsonview.Value, madeUp bool) {
	for _, response := range responses {
		id := response.Get("id").Str()
		i := slices.IndexFunc(r.Open, func(open openCall) bool { return !open.Interrupted && open.ID == transcript.SafeID(id) })
		if i < 0 {
			continue
		}
		event := result(id, response.Get("name").Str(), response.Get("response"))
		if madeUp {
			event.Outcome, r.Open[i].Interrupted = transcript.Interrupted, true
		} else {
			r.Open = slices.Delete(r.Open, i, i+1)
		}
		r.say(event)
	}
}
