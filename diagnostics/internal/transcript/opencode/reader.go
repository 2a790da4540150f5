package opencode

import (
	"cmp"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics/internal/jsonview"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
)

type reader struct {
	// Session is the session's id, and Author that of the one whose copied history is being read.
	Session string `json:"session,omitempty"`
	Author  string `json:"author,omitempty"`
	Prompt  prompt `json:"prompt,omitzero"`
	Round   round  `json:"round,omitzero"`

	emit func(transcript.Event)
	// at is the time of the step being read.
	at time.Time
}

// prompt is the newest user message.
type prompt struct {
	ID string `json:"id,omitempty"`
	// Told says that its meaning has been reported. Waiting says that it gave work which no round has taken up.
	Told    bool `json:"told,omitempty"`
	Waiting bool `json:"waiting,omitempty"`
	// Gist stands for its words, if no person typed any.
	Gist uint64 `json:"gist,omitempty"`
	// Escape is a command that the person ran. Manual is a compaction that they asked for.
	Escape bool `json:"escape,omitempty"`
	Manual bool `json:"manual,omitempty"`
}

// Read implements transcript.Reader.
func (r *reader) Read(record jsonview.Value, emit func(transcript.Event)) bool {
	var kind, id, author string
	var data jsonview.Value
	r.emit, r.at = emit, time.Time{}
	record.ForEach(func(key string, value jsonview.Value) bool {
		switch key {
		case "step":
			kind = value.Str()
		case "at":
			r.at = transcript.Time(value)
		case "message":
			id = transcript.SafeID(value.Str())
		case "author":
			author = transcript.SafeID(value.Str())
		case "data":
			data = value
		}
		return true
	})
	switch kind {
	case "", stepUnreadable:
		return false
	case stepSession:
		r.session(data)
		return true
	}
	if author != r.Author {
		r.Author = author
		r.say(transcript.Event{Type: transcript.Meta, Info: transcript.Info{Author: cmp.Or(author, r.Session)}})
	}
	switch {
	case kind == stepBegin:
		return r.begin(id, data)
	case kind == stepIdle:
		r.idle(data)
	case kind == stepRestart:
		r.say(transcript.Event{Type: transcript.Resume})
	case kind == stepCompacted:
		r.compacted(data)
	case id == r.Round.ID && r.Round.Open:
		r.roundStep(kind, data)
	case id == r.Prompt.ID:
		r.promptPart(kind, data)
	default:
		r.overtaken(kind, data)
	}
	return true
}

func (r *reader) say(event transcript.Event) {
	event.Time, event.Copied = r.at, r.Author != ""
	r.emit(event)
}

// defaultTitle stands until the model has named the session.
var defaultTitle = lazy.MustCompile(`^(New|Child) session - \d{4}-`)

func (r *reader) session(data jsonview.Value) {
	info := transcript.Info{
		ID: data.Get("id").Str(), Parent: data.Get("parent").Str(), Version: data.Get("version").Str(),
		Folder: data.Get("folder").Str(), Repository: data.Get("repository").Str(), Title: data.Get("title").Str(),
	}.Located()
	if defaultTitle.MatchString(info.Title) {
		info.Title = ""
	}
	r.Session = transcript.SafeID(info.ID)
	r.say(transcript.Event{Type: transcript.Meta, Info: info})
}

func (r *reader) begin(id string, data jsonview.Value) bool {
	switch data.Get("role").Str() {
	case "user":
		r.Prompt = prompt{ID: id, Waiting: r.Prompt.Waiting}
	case "assistant":
		r.beginRound(id, data)
	default:
		return false
	}
	return true
}

// childNews opens the text that tells a parent how a sub-agent in the background ended.
var childNews = lazy.MustCompile(`^<(?:task id|subagent sessionID)="([^"]+)" state="(?:completed|error|cancelled)"`)

func (r *reader) promptPart(kind string, data jsonview.Value) {
	text := data.Get("text").Str()
	switch {
	case r.Prompt.Told, data.Get("ignored").Bool():
	case kind == "compaction":
		r.Prompt.Told, r.Prompt.Manual = true, !data.Get("auto").Bool()
	case kind == "subtask":
		r.ask(transcript.First(data, "description", "prompt"), transcript.Person)
	case kind != "text":
	case !data.Get("synthetic").Bool():
		r.ask(unquote(text), transcript.Person)
	case text == "The following tool was executed by the user":
		r.Prompt.Told, r.Prompt.Escape = true, true
	case data.Get("metadata.compaction_continue").Bool(), strings.HasPrefix(text, "Continue if you have next steps"):
		r.ask(text, transcript.Automatic)
	default:
		r.Prompt.Gist = transcript.Gist(text)
		if match := childNews.FindStringSubmatch(text); match != nil {
			r.say(transcript.Event{Type: transcript.ChildEnd, ID: match[1]})
		}
	}
}

// ask reports a prompt. One that meets an open round may be queued behind it or come from a new process. Only the
// next round tells which, so for now it loses no call.
func (r *reader) ask(text string, origin transcript.Origin) {
	if r.Round.Open && !r.Round.Escape {
		origin = transcript.Steering
	}
	r.Prompt.Told, r.Prompt.Waiting = true, true
	r.say(transcript.Event{Type: transcript.Prompt, Text: text, Origin: origin})
}

// unquote undoes what "opencode run" does to an argument that holds a space.
func unquote(text string) string {
	if len(text) < 2 || text[0] != '"' || text[len(text)-1] != '"' || !strings.Contains(text, " ") {
		return text
	}
	inner := text[1 : len(text)-1]
	if strings.Count(inner, `"`) != strings.Count(inner, `\"`) {
		return text
	}
	return strings.ReplaceAll(inner, `\"`, `"`)
}
