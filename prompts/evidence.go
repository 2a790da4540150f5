package prompts

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snagwatch/snagwatch/diagnostics"
	"github.com/snagwatch/snagwatch/diagnostics/finding"
	"github.com/snagwatch/snagwatch/diagnostics/lazy"
	"github.com/snagwatch/snagwatch/diagnostics/redact"
)

const (
	// maxLabelBytes bounds a title, name or remedy in a prompt. So does one labelShare'th of the budget, so that labels
	// cannot crowd out the evidence.
	maxLabelBytes = 200
	labelShare    = 32
	// lineBytes bounds a step, a line of source or a log's line of trouble, and routineBytes any other line of a log.
	lineBytes, routineBytes = 200, 120
	// fullLineBytes bounds any of those in the full form.
	fullLineBytes = 500
)

// searched is the origin of a line that a search of the logs found.
const searched = "log search"

// The ranks of evidence, the most useful first. Within a list, each further line ranks one lower.
const (
	rankAsked  = -100
	rankLinked = 0
	rankNear   = 1
	rankFar    = 4
)

// portion is how much of a part of the context is shown: at first, once the model has asked for its topic, and in
// the full form.
type portion struct {
	topic              Topic
	first, asked, full int
	// tokens also bounds the first portion of a list of lines, beyond its most useful. Lines full of ids are dear.
	tokens int
}

var (
	beforePortion  = portion{moreLines, 6, 25, 120, 150}
	afterPortion   = portion{moreLines, 2, 8, 15, 40}
	stepsPortion   = portion{moreSteps, 5, 20, 40, 300}
	framesPortion  = portion{topic: moreSource, first: 2, asked: 3, full: 5}
	radiusPortion  = portion{topic: moreSource, first: 5, asked: 25, full: 25}
	foundPortion   = portion{full: 40}
	commitsPortion = portion{topic: moreCommits, first: 2, asked: 8, full: 8}

	// varying matches what differs between repeats of one line.
	varying       = lazy.MustCompile(`[0-9a-f-]{8,}|\d+`)
	failureStatus = lazy.MustCompile(`^[45]\d\d$`)
)

// evidenceList chooses and orders what a prompt would show of a subject if there were room.
type evidenceList struct {
	Subject
	redactor   *redact.Redactor
	labelBytes int
	// full is false for the small form. summaries tell what came of the look-ups.
	full      bool
	summaries redact.Text
	// start is the time of e1.
	start  time.Time
	pieces []piece
	// further holds the topics of which there is more than the pieces show.
	further []Topic
}

func newEvidenceList(r *redact.Redactor, subject Subject, budget int) *evidenceList {
	d := &evidenceList{Subject: subject, redactor: r, labelBytes: min(maxLabelBytes, budget/labelShare), full: budget > SmallBudget}
	if len(subject.Findings) == 0 {
		return d
	}
	if d.addFault(0, subject.Findings[0].Numbered().Evidence); len(d.pieces) == 0 {
		return d
	}
	d.addTrace()
	for i, f := range subject.Findings[1:] {
		var lines []finding.Evidence
		for _, moment := range subject.Timeline {
			if moment.Finding == f.ID {
				lines = append(lines, moment.Evidence)
			}
		}
		d.addFault(i+1, lines)
	}
	c := subject.Context
	d.addLines(piece{Origin: Origin{0, "before e1"}, heading: redact.Const("Log before e1:"), rank: rankNear, sort: "log lines"}, c.Before, beforePortion, true)
	d.addLines(piece{Origin: Origin{0, "after e1"}, heading: redact.Const("Log after e1:"), rank: rankFar, sort: "log lines"}, c.After, afterPortion, false)
	d.addLines(piece{Origin: Origin{-1, "session step"}, heading: redact.Const("Last steps of the session:"), rank: rankNear, sort: "steps"}, c.Steps, stepsPortion, true)
	d.addCode()
	d.addFound()
	return d
}

// addFound adds what the look-ups gave, each one's start before any one's end.
func (d *evidenceList) addFound() {
	d.summaries = summaries(d.redactor, d.Found)
	for _, found := range d.Found {
		for i, e := range found.Excerpts {
			d.add(piece{
				Origin: Origin{-1, "source"}, heading: redact.Const("Source that you asked for:"), rank: rankAsked + i, sort: "parts of source that you asked for",
				note: redact.Sprintf("%s, lines %d to %d", d.label(e.File.Path), e.From, e.To), text: redact.Sprintf("\n%s", e.File.Text.Lines(e.From, e.To)),
			})
		}
		like := piece{Origin: Origin{-1, searched}, heading: redact.Const("Log lines that you asked for:"), rank: rankAsked, sort: "log lines that you asked for"}
		d.addLines(like, found.Lines, foundPortion, true)
	}
}

func (d *evidenceList) add(p piece) {
	p.order = len(d.pieces)
	d.pieces = append(d.pieces, p)
}

// take returns how many of so many things are shown, and notes whether there are more to ask for.
func (d *evidenceList) take(p portion, have int) int {
	if d.full {
		return min(have, p.full)
	}
	if slices.Contains(d.Asked, p.topic) {
		return min(have, p.asked)
	}
	if have > p.first {
		d.offer(p.topic)
	}
	return min(have, p.first)
}

func (d *evidenceList) offer(topic Topic) {
	if !slices.Contains(d.further, topic) {
		d.further = append(d.further, topic)
	}
}

func (d *evidenceList) ranked(rank int, topic Topic) int {
	if slices.Contains(d.Asked, topic) {
		return rank + rankAsked
	}
	return rank
}

// addFault adds a finding's lines, each shape of line once. A crash's traces all tell the same, so it gets one.
func (d *evidenceList) addFault(member int, lines []finding.Evidence) {
	if d.Findings[member].Kind == finding.Crash {
		lines = lines[:min(len(lines), 1)]
	}
	var shapes []string
	var heading redact.Text
	for _, e := range lines {
		if e.Text.OneLine().IsZero() || slices.Contains(shapes, shape(e.Text)) {
			continue
		}
		if len(d.pieces) == 0 {
			d.start = e.Time
		}
		p := piece{Origin: Origin{member, e.ID}, text: d.unstamped(e), rank: rankFar + len(shapes), sort: "lines of faults"}
		if len(shapes) == 0 {
			heading, p.rank = d.heading(member, e), rankLinked
		}
		if p.heading = heading; len(d.pieces) > 0 {
			p.note = d.offset(e.Time)
		}
		shapes = append(shapes, shape(e.Text))
		d.add(p)
	}
}

// addLines adds a portion of a list whose last line, or else its first, is nearest to the fault. Of repeats the nearest
// stands for all.
func (d *evidenceList) addLines(like piece, lines []diagnostics.ContextLine, p portion, lastIsNearest bool) {
	lines = slices.Clone(lines)
	if lastIsNearest {
		slices.Reverse(lines)
	}
	repeats := map[string]int{}
	for _, shown := range d.pieces {
		for line := range strings.Lines(shown.text.String()) {
			repeats[shape(d.redactor.Text(line))] = 1
		}
	}
	lines = slices.DeleteFunc(lines, func(line diagnostics.ContextLine) bool {
		key := shape(line.Text)
		repeats[key]++
		return repeats[key] > 1
	})
	chosen, spent, asked := map[int]piece{}, 0, d.full || slices.Contains(d.Asked, p.topic)
	choose := mostUseful
	if d.full && p.topic != moreSteps {
		choose = mostVaried
	}
	for use, i := range choose(lines, d.take(p, len(lines))) {
		next, limit := like, lineBytes
		if d.full {
			limit = fullLineBytes
		} else if p.topic == moreLines && !lines[i].Trouble && !asked {
			limit = routineBytes
		}
		next.text, next.note = d.unstamped(lines[i].Evidence).OneLine().Clip(limit), d.offset(lines[i].Time)
		if like.Evidence == searched {
			next.note = redact.Join([]redact.Text{d.label(baseName(d.redactor, lines[i].Path)), next.note}, ", ")
		}
		if n := repeats[shape(lines[i].Text)]; n > 1 {
			next.note = redact.Join([]redact.Text{next.note, redact.Sprintf("%d alike", n)}, ", ")
		}
		cost := Tokens(next.text.String())
		if use > 0 && !asked && spent+cost > p.tokens {
			d.offer(p.topic)
			continue
		}
		next.rank = d.ranked(like.rank+use, p.topic)
		chosen[i], spent = next, spent+cost
	}
	inTime := slices.Sorted(maps.Keys(chosen))
	if lastIsNearest {
		slices.Reverse(inTime)
	}
	for _, i := range inTime {
		d.add(chosen[i])
	}
}

// mostUseful returns the indexes of so many of the lines, which come nearest first. Up to half go to lines of trouble,
// however far off.
func mostUseful(lines []diagnostics.ContextLine, room int) (chosen []int) {
	for i, line := range lines {
		if line.Trouble && 2*len(chosen) < room {
			chosen = append(chosen, i)
		}
	}
	for i := 0; len(chosen) < room; i++ {
		if !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	return chosen
}

// mostVaried is mostUseful for many lines. After the most useful few, it takes in turn one line of each family that
// starts with the same words, so that a rare line far back is not crowded out by common ones.
func mostVaried(lines []diagnostics.ContextLine, room int) []int {
	const leading, familyWords, maxOfFamily = 16, 3, 10
	chosen := mostUseful(lines, min(room, leading))
	var turns [maxOfFamily][]int
	seen := map[string]int{}
	for i, line := range lines {
		words := strings.Fields(varying.ReplaceAllString(shape(line.Text), "0"))
		family := strings.Join(words[:min(len(words), familyWords)], " ")
		if turn := seen[family]; turn < maxOfFamily && !slices.Contains(chosen, i) {
			turns[turn] = append(turns[turn], i)
		}
		seen[family]++
	}
	chosen = append(chosen, slices.Concat(turns[:]...)...)
	return chosen[:min(len(chosen), room)]
}

func (d *evidenceList) addCode() {
	c := d.Context
	for i, code := range c.Code[:d.take(framesPortion, len(c.Code))] {
		radius := d.take(radiusPortion, max(code.At, len(code.Lines)-code.At-1))
		var lines []redact.Text
		for at := max(code.At-radius, 0); at < min(code.At+radius/2+1, len(code.Lines)); at++ {
			line := code.Lines[at].Clip(lineBytes)
			if at == code.At {
				line = redact.Sprintf("%s  <-- line %d", line, code.Line)
			}
			lines = append(lines, line)
		}
		d.add(piece{
			Origin: Origin{-1, "source"}, heading: redact.Const("Source at the top frames:"), note: redact.Join([]redact.Text{d.label(code.Path), code.Note}, "; "),
			text: redact.Sprintf("\n%s", redact.Join(lines, "\n")), rank: d.ranked(rankNear+i*rankFar, moreSource), sort: "source excerpts",
		})
	}
	for i, commit := range c.Commits[:d.take(commitsPortion, len(c.Commits))] {
		d.add(piece{
			Origin: Origin{-1, "commit"}, heading: redact.Const("Recent commits to that source:"),
			text: commit.OneLine().Clip(lineBytes), rank: d.ranked(rankFar+i, moreCommits), sort: "commits",
		})
	}
}

// unstamped returns a line without its opening time, if that is known and so can be told more briefly.
func (d *evidenceList) unstamped(e finding.Evidence) redact.Text {
	rest := stamp.ReplaceAllString(e.Text.String(), "")
	if e.Time.IsZero() || d.start.IsZero() || rest == e.Text.String() || strings.TrimSpace(rest) == "" {
		return e.Text
	}
	return d.redactor.Text(rest)
}

func (d *evidenceList) offset(at time.Time) redact.Text {
	switch {
	case at.IsZero() || d.start.IsZero():
		return redact.Text{}
	case at.Before(d.start):
		return redact.Sprintf("-%s", span(d.start.Sub(at)))
	}
	return redact.Sprintf("+%s", span(at.Sub(d.start)))
}

func (d *evidenceList) label(text redact.Text) redact.Text { return text.OneLine().Clip(d.labelBytes) }

// shape is equal for lines that differ only in their time, numbers and ids. A number that may be the status of a
// failed request stays, or that request would pass for one that succeeded.
func shape(text redact.Text) string {
	return varying.ReplaceAllStringFunc(stamp.ReplaceAllString(text.OneLine().String(), ""), func(value string) string {
		if failureStatus.MatchString(value) {
			return value
		}
		return "0"
	})
}
