package checkpoint

import (
	"slices"
	"strings"

	"github.com/snagwatch/snagwatch/diagnostics/internal/session"
	"github.com/snagwatch/snagwatch/diagnostics/internal/transcript"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

// How many items are kept, and the bytes of each. The first and the latest of a kind get more room.
const (
	maxRequests, firstRequestBytes, requestBytes, lastRequestBytes = 8, 1400, 260, 600
	maxReports, reportBytes, lastReportBytes                       = 6, 340, 1000
	maxCaveats, caveatBytes, proposalBytes                         = 3, 260, 600
	codeBytes, crowdedCodeBytes, refusedCallBytes                  = 240, 60, 80
)

// talk follows what the user and the agent said to each other.
type talk struct {
	scribe
	first    redact.Text
	requests recent[redact.Text]
	reports  recent[report]
	// done holds the finished items of every to-do list so far, and todo the open ones of the newest.
	done recent[redact.Text]
	todo Section
	// overtaken says that a turn has finished and another request has come since the list was written.
	overtaken bool
	decisions decisions
	turn      turn
	// offered is what the previous turn's last reply proposed or asked, which a bare "yes" refers to.
	offered redact.Text
	// pending is what the newest compaction summary listed as still to do, until a turn finishes.
	pending redact.Text
}

// turn is the work on one prompt.
type turn struct {
	prompt redact.Text
	// running is the target of the newest call, raw, until a real result comes.
	running string
	// said is the newest reply with text, raw. closing says that no call has followed it.
	said                             string
	closing                          bool
	called, changed, stopped, failed bool
}

// report is what a finished turn said that it did.
type report struct {
	text    redact.Text
	changed bool
}

func (t *talk) observe(step *session.Step, change session.Change) {
	switch step.Type {
	case transcript.Prompt:
		t.prompt(step)
	case transcript.Reply:
		t.reply(step)
	case transcript.CallStart:
		if step.Tool.Class != transcript.Bookkeeping {
			t.turn.called, t.turn.closing, t.turn.running = true, false, strings.Clone(head(step.Tool.Target))
		}
	case transcript.CallEnd:
		if step.Outcome == transcript.Succeeded || step.Outcome == transcript.Failed {
			t.turn.running = ""
		}
		if words := transcript.Feedback(step.Text); words != "" && change.Finished != nil {
			t.refusal(change.Finished.Settle().Label, words)
		}
	case transcript.Abort:
		t.turn.stopped = !t.turn.closing
	case transcript.Failure:
		t.turn.failed = true
	case transcript.Plan:
		t.plan(step.Tasks)
	case transcript.Compaction:
		if step.Outcome == transcript.Succeeded && step.Text != "" {
			summary := statements(t.read(step.Text))
			t.decisions.gather(summary, bySummary)
			pending := only(summary, underNextSteps)
			if !slices.ContainsFunc(pending, func(s statement) bool { return !s.title }) {
				pending = nil // only headings
			}
			t.pending = t.told(pending, proposalBytes)
		}
	}
}

func (t *talk) reply(step *session.Step) {
	t.turn.stopped, t.turn.failed = false, false
	if strings.TrimSpace(step.Text) == "" {
		return
	}
	if step.More && t.turn.closing {
		t.turn.said = head(t.turn.said + "\n" + head(step.Text))
	} else {
		t.turn.said, t.turn.closing = strings.Clone(head(step.Text)), true
	}
	if mayDecide(head(step.Text)) {
		t.decisions.gather(statements(t.read(step.Text)), byAgent)
	}
}

func (t *talk) prompt(step *session.Step) {
	if step.Origin != transcript.Steering {
		t.overtaken = t.overtaken || t.finished() && step.Origin == transcript.Person
		t.closeTurn()
		t.turn = turn{prompt: t.turn.prompt}
	}
	if step.Origin != transcript.Person && step.Origin != transcript.Steering {
		return
	}
	text := t.read(step.Text)
	said := requested(text)
	request := t.told(said, lastRequestBytes)
	answers := !t.offered.IsZero() && (assent(text) || picks(text))
	if answers {
		request = redact.Sprintf("\"%s\", in answer to: %s", request, t.offered).Clip(lastRequestBytes)
	}
	switch {
	case assent(text):
		if answers || t.turn.prompt.IsZero() {
			t.turn.prompt = request
		}
		return
	case t.first.IsZero():
		t.first = t.told(said, firstRequestBytes)
	case request != t.first:
		t.add(request)
	}
	t.turn.prompt, t.turn.closing = request, false
	t.decisions.gather(said, byUser)
}

// folders matches the start of an absolute path, which would leave no room for the file's name.
var folders = lazy.MustCompile(` [/~]\S*/`)

// refusal takes what the person said when refusing a call as their latest request.
func (t *talk) refusal(call redact.Text, words string) {
	said := requested(t.read(words))
	t.turn.prompt = redact.Sprintf("On refusing %s: %s", t.span(folders.ReplaceAllString(call.String(), " …/"), refusedCallBytes), t.told(said, lastRequestBytes))
	t.turn.running = ""
	t.add(t.turn.prompt)
	t.decisions.gather(said, byUser)
}

func (t *talk) add(request redact.Text) {
	t.requests.remove(func(earlier redact.Text) bool { return earlier == request })
	t.requests.push(request, maxRequests)
}

// requested splits a person's redacted message. Its short code blocks stay, and in a long message only the very short.
func requested(text string) []statement {
	said := statements(withShortCode(text, codeBytes))
	if len(retell(said, len(text)*2)) > firstRequestBytes {
		said = statements(withShortCode(text, crowdedCodeBytes))
	}
	if len(said) == 0 {
		return []statement{{text: text}} // all code, or no words at all
	}
	return said
}

func (t *talk) finished() bool { return t.turn.closing && !t.turn.stopped && !t.turn.failed }

// closeTurn keeps what a finished turn reported, and returns its last reply. A turn that changed nothing makes room
// before one that did.
func (t *talk) closeTurn() []statement {
	if t.offered = (redact.Text{}); !t.finished() {
		return nil
	}
	said := statements(t.read(t.turn.said))
	t.offered, t.pending = t.told(proposals(said), proposalBytes), redact.Text{}
	text := t.told(only(said, func(s statement) bool { return !proposes(s) && !filler.MatchString(s.text) }), lastReportBytes)
	if text.IsZero() {
		return said
	}
	t.reports.remove(func(earlier report) bool { return earlier.text == text })
	idle := slices.IndexFunc(t.reports.entries, func(r report) bool { return !r.changed })
	if len(t.reports.entries) == maxReports && idle >= 0 {
		t.reports.entries, t.reports.dropped = slices.Delete(t.reports.entries, idle, idle+1), t.reports.dropped+1
	}
	t.reports.push(report{text, t.turn.changed}, maxReports)
	return said
}

// finish closes the last turn, and returns the next steps and the troubles that the last reply admits.
func (t *talk) finish(open bool) (next, caveats Section) {
	unsure := open && t.finished() // that reply may be the last, or more calls may have been on their way
	t.turn.closing = t.turn.closing && !unsure
	switch said := t.closeTurn(); {
	case t.finished():
		if !t.offered.IsZero() {
			next.add(redact.Sprintf("The last reply proposed or asked: %s", t.offered))
		}
		for _, s := range only(said, admits) {
			caveats.add(redact.Sprintf("The last reply says: %s", t.line(s.text, caveatBytes)))
		}
	case t.turn.prompt.IsZero():
	case t.turn.stopped:
		next.add(redact.Sprintf("The user stopped the last turn, so ask before going on with it: %s", t.turn.prompt))
		if t.turn.running != "" {
			next.add(redact.Sprintf("It was stopped at %s.", t.span(t.read(t.turn.running), commandBytes)))
		}
	case unsure:
		next.add(redact.Sprintf("The last turn has no recorded end, so see whether this is done: %s", t.turn.prompt))
	case t.turn.called || t.turn.said != "":
		next.add(redact.Sprintf("Finish the last request: %s", t.turn.prompt))
	default:
		next.add(redact.Sprintf("Answer the last request, which got no reply: %s", t.turn.prompt))
	}
	if last := t.told(statements(t.read(t.turn.said)), proposalBytes); !t.finished() && !last.IsZero() {
		next.add(redact.Sprintf("The agent's last words in that turn: %s", last))
	}
	if !t.pending.IsZero() {
		next.add(redact.Sprintf("Still to do at the last compaction: %s", t.pending))
	}
	next.join(t.openTasks())
	return next, newest(caveats.Items, maxCaveats)
}

func (t *talk) goal() Section {
	goal := Section{LeftOut: t.requests.dropped}
	if !t.first.IsZero() {
		goal.add(redact.Sprintf("First request: %s", t.first))
	}
	for i, request := range t.requests.entries {
		if i < len(t.requests.entries)-1 {
			goal.add(redact.Sprintf("Then: %s", t.shorter(request, requestBytes)))
		} else {
			goal.add(redact.Sprintf("Latest request: %s", request))
		}
	}
	return goal
}

// quoted returns all that the goal already says.
func (t *talk) quoted() string { return redact.Join(t.goal().Items, " ").String() }

func (t *talk) completed() Section {
	completed := Section{LeftOut: t.reports.dropped + t.done.dropped}
	for i, r := range t.reports.entries {
		if i < len(t.reports.entries)-1 {
			completed.add(redact.Sprintf("Reported: %s", t.shorter(r.text, reportBytes)))
		} else {
			completed.add(redact.Sprintf("Reported last: %s", r.text))
		}
	}
	if done := newest(t.done.entries, maxTasks); len(done.Items) > 0 {
		completed.join(Section{Items: []redact.Text{redact.Sprintf("To-do items done: %s", redact.Join(done.Items, "; "))}, LeftOut: done.LeftOut})
	}
	return completed
}

// shorter cuts an item between sentences.
func (t *talk) shorter(item redact.Text, limit int) redact.Text {
	var parts []statement
	for _, sentence := range sentences(item.String(), ".?!;") {
		parts = append(parts, statement{text: sentence})
	}
	return t.told(parts, limit)
}

func only(all []statement, keep func(statement) bool) []statement {
	return slices.DeleteFunc(slices.Clone(all), func(s statement) bool { return !keep(s) })
}
